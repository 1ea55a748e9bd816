package dev.headroom.doctor.rules;

import static dev.headroom.doctor.finding.Finding.NEAR;
import static dev.headroom.doctor.finding.Words.count;
import static dev.headroom.doctor.finding.Words.time;

import dev.headroom.doctor.finding.Change;
import dev.headroom.doctor.finding.Finding;
import dev.headroom.doctor.finding.Finding.Kind;
import dev.headroom.doctor.finding.Finding.Severity;
import dev.headroom.doctor.sample.PoolSample;
import dev.headroom.doctor.sample.PoolSample.SizeSource;
import dev.headroom.doctor.sample.PoolerSample;
import dev.headroom.doctor.sample.PoolerSample.Budget;
import dev.headroom.doctor.sample.PoolerSample.Cap;
import dev.headroom.doctor.sample.PoolerSample.Residency;
import dev.headroom.doctor.sample.ServerSample;
import dev.headroom.doctor.sample.Totals;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The limits that span a pooler's pools: its clients, its tenants and the fleet's budget. */
final class PoolerLimits {

    private static final int RELOADS = 3;

    private final Window window;
    private final PoolerSample pooler;
    private final Vocabulary vocabulary;

    PoolerLimits(Window window, PoolerSample pooler) {
        this.window = window;
        this.pooler = pooler;
        vocabulary = new Vocabulary(pooler.dialect());
    }

    List<Finding> find() {
        return Stream.of(budgetNear(), churn(), clientsNear())
                .flatMap(Optional::stream)
                .toList();
    }

    /** It goes by demand: idle connections fill a budget too, but are given back as soon as they are wanted. */
    private Optional<Finding> budgetNear() {
        List<Budget> tight = window.poolers.stream()
                .map(PoolerSample::budget)
                .filter(Objects::nonNull)
                .filter(budget -> !budget.serving() || budget.wanted() >= NEAR * budget.work())
                .toList();
        if (3 * tight.size() < window.poolers.size()) {
            return Optional.empty();
        }
        return Optional.of(budget(tight.get(tight.size() - 1), window, vocabulary, 0)
                .toFinding(Severity.WARNING, "fleet budget", List.of()));
    }

    /** {@code more} is what this instance's waiters could use. */
    static Cause budget(Budget budget, Window window, Vocabulary vocabulary, int more) {
        List<String> evidence = new ArrayList<>();
        evidence.add("Of the budget of " + budget.limit() + ", " + budget.work() + " are for requests, and the "
                + (budget.instances() == 1 ? "one instance wants " : budget.instances() + " instances want ")
                + budget.wanted() + ". This one's share is " + budget.share() + ".");
        if (budget.strays() > 0) {
            evidence.add(count(budget.strays(), "connection") + " of the fleet's roles belong to no instance, and take"
                    + " places from it. Give other programs roles of their own.");
        }
        int wanted = Math.min(budget.wanted(), 2 * budget.work());
        int adds = Math.max(Math.max(more, budget.instances()), (int) Math.ceil(wanted / 0.8) - budget.work());
        ServerSample server = window.fullestServer();
        int unused = Math.max(0, budget.limit() - budget.connections());
        List<Change> changes = new ArrayList<>();
        changes.add(vocabulary.budget().to(budget.limit() + adds, adds, Growth.effect(adds, "", server, null)));
        if (server != null && server.sessions().size() + unused + adds > server.usable()) {
            changes.add(Ceiling.of(server)
                    .get(0)
                    .raisedFor(server.sessions().size() + unused + adds, 0, Growth.MAKES_ROOM));
        }
        return new Cause(
                Kind.BUDGET_NEAR_LIMIT,
                "The fleet's budget is " + (budget.wanted() >= budget.work() ? "used up." : "nearly used up."),
                evidence,
                "A larger pool would change nothing. Raise the budget on every instance, or, if it is \"auto\", the"
                        + " server's limit by as much:",
                changes);
    }

    /** With more loads than there are tenants in use, some were loaded again. */
    private Optional<Finding> churn() {
        Residency now = pooler.residency();
        Residency before = window.opening().residency();
        if (now == null || before == null || now.evictions() <= before.evictions()) {
            return Optional.empty();
        }
        Set<String> exempt = pooler.pools().stream()
                .filter(pool -> pool.sizeSource() == SizeSource.DEFAULT_TENANT)
                .map(pool -> pool.id().database())
                .collect(Collectors.toSet());
        int poolsOfOneRole = (int) window.poolers.stream()
                .flatMap(sample -> sample.pools().stream().map(PoolSample::id))
                .filter(id -> id.role() != null)
                .distinct()
                .count();
        for (Totals start : List.of(window.opening(), window.totals.get(0))) {
            Residency then = Objects.requireNonNullElse(start.residency(), before);
            long loads = now.loads() - then.loads();
            int databases = (int) pooler.traffic().keySet().stream()
                    .filter(name -> !exempt.contains(name)
                            && window.closing().since(start, name).queries() > 0)
                    .count();
            int active = Math.max(databases, poolsOfOneRole);
            if (loads - active >= RELOADS) {
                Duration span = Duration.between(start.at(), window.closing().at());
                return Optional.of(churn(now, loads, active, span));
            }
        }
        return Optional.empty();
    }

    private Finding churn(Residency residency, long loads, int active, Duration span) {
        // Samples miss the pools of roles that come and go between them.
        int enough = active > residency.limit() ? active : 2 * residency.limit();
        int size = window.poolers.stream()
                .flatMap(sample -> sample.pools().stream())
                .filter(pool -> pool.sizeSource() != SizeSource.DEFAULT_TENANT)
                .mapToInt(PoolSample::size)
                .max()
                .orElse(1);
        int more = enough - residency.limit();
        int adds = pooler.caps().stream()
                .filter(cap -> cap.scope() == Cap.Scope.ALL)
                .mapToInt(cap -> Math.max(0, cap.limit() - cap.used()))
                .reduce(more * size, Math::min);
        String how = adds < more * size ? "" : " (" + size + " for each of " + count(more, "more tenant") + ")";
        String effect = Growth.effect(adds, how, window.fullestServer(), pooler.budget());
        return new Finding(
                Kind.TENANT_CHURN,
                Severity.WARNING,
                "resident tenants",
                "Tenants are being unloaded and loaded again.",
                List.of("In " + time(span) + " there were " + count(loads, "load") + " of " + count(active, "tenant")
                        + ", and " + residency.limit() + " may be loaded at once."),
                "A request that loads a tenant waits for a new connection, which starts with empty caches. Keep all"
                        + " that are in use loaded:",
                List.of(vocabulary.maxResident().to(enough, adds, effect)));
    }

    private Optional<Finding> clientsNear() {
        int peak = window.poolers.stream().mapToInt(PoolerSample::clients).max().orElseThrow();
        int limit = pooler.maxClients();
        if (limit == 0 || peak < NEAR * limit) {
            return Optional.empty();
        }
        return Optional.of(new Finding(
                Kind.CLIENTS_NEAR_LIMIT,
                peak >= limit ? Severity.SHORT : Severity.WARNING,
                "pooler's clients",
                "The pooler is " + (peak >= limit ? "at" : "near") + " its limit of " + count(limit, "client") + ".",
                List.of("At the peak it had " + peak + "."),
                "A client costs a file descriptor and little else. Leave room for a deploy to double them:",
                List.of(vocabulary.maxClients().to(Math.max(limit + 1, peak * 5 / 2), 0, Growth.ADDS_NOTHING))));
    }
}
