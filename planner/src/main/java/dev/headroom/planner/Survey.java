package dev.headroom.planner;

import dev.headroom.core.settings.SettingsException;
import dev.headroom.planner.Programs.Source;
import dev.headroom.planner.apps.Application;
import dev.headroom.planner.apps.Container;
import dev.headroom.planner.apps.Rails;
import dev.headroom.planner.apps.Spring;
import dev.headroom.planner.files.Sources;
import dev.headroom.planner.model.Figure;
import dev.headroom.planner.model.Fleet;
import dev.headroom.planner.model.Instances;
import dev.headroom.planner.model.Unknown;
import dev.headroom.planner.model.Workload;
import dev.headroom.planner.platforms.Heroku;
import dev.headroom.planner.platforms.Kamal;
import dev.headroom.planner.platforms.Kubernetes;
import dev.headroom.planner.platforms.Manifests;
import dev.headroom.planner.platforms.Unit;
import dev.headroom.planner.poolers.PoolerFile;
import dev.headroom.planner.script.Command;
import dev.headroom.planner.script.Environment;
import dev.headroom.planner.script.Shell;
import dev.headroom.planner.script.Value;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;

/** Reads the files that a question names, and puts a fleet together from them. */
final class Survey {
    private final Question question;
    private final Sources sources;
    private final Environment flags;
    private final List<Site> applications;
    private final Map<Site, Source> read = new HashMap<>();
    private final List<Workload> workloads = new ArrayList<>();
    private final Set<String> notes = new LinkedHashSet<>();
    private final Set<Unknown> unread = new LinkedHashSet<>();
    private final Fleet fleet;

    Survey(Question question, List<Site> sites, Sources sources, Function<Path, PoolerFile> poolerFiles) {
        this.question = question;
        this.sources = sources;
        Poolers poolers = new Poolers(question, poolerFiles, unread::add);
        flags = Environment.of(question.variables());
        applications = sites.stream().filter(site -> site.root() != null).toList();
        applications.forEach(site -> read.put(site, source(site)));
        Adjustments adjustments = new Adjustments(question);
        Site loose = sites.get(sites.size() - 1);
        List<Unit> looseUnits = kubernetes(loose, "");
        Programs programs =
                new Programs(sources, applications.stream().map(this::sourceAt).toList(), looseUnits);
        Routing routing = new Routing(question, notes::add);
        List<Poolers.Found> shared = new ArrayList<>();
        for (Site site : applications) {
            if (site.manifests().isEmpty() && programs.runs(sourceAt(site), looseUnits)) {
                shared.addAll(poolers.in(site, 1));
                continue;
            }
            List<Unit> units = units(site);
            Programs own = new Programs(sources, List.of(sourceAt(site)), units);
            workloads.addAll(routing.route(units, own, poolers.in(site, 1)));
        }
        workloads.addAll(routing.route(looseUnits, programs, List.of()));
        shared.addAll(poolers.in(loose, applications.size()));
        if (sites.stream().allMatch(site -> site.poolers().isEmpty())
                && workloads.stream().allMatch(workload -> workload.own() == null)) {
            poolers.described().ifPresent(shared::add);
        }
        boolean sidecar = shared.stream().anyMatch(Poolers.Found::sidecar);
        List<Workload> all =
                routing.finish(adjustments.withDescribed(workloads, routing.poolerNames(), sidecar), shared);
        if (all.isEmpty() && unread.isEmpty()) {
            throw new SettingsException(
                    "There is nothing to plan: no workload is in these files. Describe one with --scale and --pool.");
        }
        if (!applications.isEmpty()) {
            notes.add("A variable that neither a platform's file nor --env sets is taken to be unset.");
        }
        fleet = new Fleet(
                question.server(),
                adjustments.applyTo(all),
                question.count(Flag.OTHER).orElse(Figure.ZERO));
    }

    Fleet fleet() {
        return fleet;
    }

    List<String> notes() {
        return List.copyOf(notes);
    }

    /** What was passed over, and could make any figure larger or smaller. */
    List<Unknown> unread() {
        return List.copyOf(unread);
    }

    private Source sourceAt(Site site) {
        return Objects.requireNonNull(read.get(site));
    }

    private Source source(Site site) {
        Path root = Objects.requireNonNull(site.root());
        Value cpus = question.count(Flag.CPUS)
                .map(count -> Value.of(count.value(), count.source()))
                .orElse(Value.unknown(new Unknown("how many processors each instance sees", "--cpus N")));
        Application application = Rails.isAt(root)
                ? new Rails(sources, root, cpus, notes::add)
                : Spring.isAt(root) ? new Spring(sources, root) : null;
        return new Source(site.name(), root, application);
    }

    private List<Unit> kubernetes(Site site, String prefix) {
        return new Kubernetes(new Manifests(sources, site.manifests(), flags, unread::add), flags)
                .units(prefix, unread::add);
    }

    /** An application runs on one platform, whatever files it has for others. */
    private List<Unit> units(Site site) {
        Path root = Objects.requireNonNull(site.root());
        long twins = applications.stream()
                .filter(other -> other.name().equals(site.name()))
                .count();
        String prefix = applications.size() == 1 ? "" : (twins > 1 ? Sources.name(root) : site.name()) + "/";
        Map<String, Supplier<List<Unit>>> platforms = new LinkedHashMap<>();
        if (!site.manifests().isEmpty()) {
            platforms.put("kubernetes", () -> kubernetes(site, prefix));
        }
        Kamal.file(sources, root)
                .ifPresent(file -> platforms.put("kamal", () -> Kamal.units(sources, file, prefix, flags)));
        Sources.first(root, "Procfile")
                .ifPresent(file -> platforms.put(
                        "heroku", () -> Heroku.units(sources, file, prefix, flags, question.has(Flag.PREBOOT))));
        String wanted = question.last(Flag.PLATFORM).orElse(question.isOnHeroku() ? "heroku" : "");
        if (!wanted.matches("|heroku|kamal|kubernetes")) {
            throw Flag.PLATFORM.refusing(wanted, "heroku, kamal or kubernetes");
        }
        if (platforms.size() > 1 && !platforms.containsKey(wanted)) {
            unread.add(new Unknown(
                    site.name() + " has files for " + String.join(" and ", platforms.keySet())
                            + ", and the first is shown",
                    "--platform " + String.join("|", platforms.keySet())));
        }
        List<Unit> units = Optional.ofNullable(platforms.get(wanted))
                .or(() -> platforms.values().stream().findFirst())
                .map(Supplier::get)
                .orElse(List.of());
        return units.isEmpty() ? usualUnits(site, prefix) : units;
    }

    /** With no platform, an application has its server, and a worker if it has a job runner's file. */
    private List<Unit> usualUnits(Site site, String prefix) {
        Path root = Objects.requireNonNull(site.root());
        List<Unit> units = new ArrayList<>(List.of(unit(prefix, "web", Sources.name(root.resolve(".")), List.of())));
        if (sourceAt(site).application() instanceof Rails rails) {
            rails.jobRunner()
                    .ifPresent(command ->
                            units.add(unit(prefix, "worker", command.source(), Shell.commands(command, flags))));
        }
        return units;
    }

    private Unit unit(String prefix, String type, String place, List<Command> commands) {
        String name = prefix + type;
        Instances instances = Adjustments.unplaced(question, name);
        return new Unit(name, place, instances, List.of(new Container("", place, commands, flags)), List.of());
    }
}
