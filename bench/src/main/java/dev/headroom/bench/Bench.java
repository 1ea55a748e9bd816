package dev.headroom.bench;

import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command behind {@code bench/run}. Results go to standard output as Markdown, progress to standard error. */
@Command(
        name = "bench/run",
        description = "Measures Headroom beside PgBouncer and a direct connection, on loopback.",
        sortOptions = false,
        showDefaultValues = true)
public final class Bench implements Callable<Integer> {
    private static final List<Report> REPORTS = List.of(
            new StallReport(),
            new UpgradeReport(),
            new LoopsReport(),
            new ReserveReport(),
            new RunningReport("running", PgbenchJobs::headroom, true),
            new RunningReport("jdbc-running", JdbcJobs::headroom, false),
            new ReplicasReport(),
            new TenantsReport(),
            new FootprintReport(),
            new GrowthReport(),
            new CatalogReport(),
            new FleetReport(),
            new FleetLoadReport());

    @Parameters(
            paramLabel = "NAME",
            description = "Workloads and reports, by name or by leading words such as read-128. All, if none is given.")
    List<String> selectors = new ArrayList<>();

    @Mixin
    Options options = new Options();

    @Option(names = "--list", description = "Print the names and exit.")
    boolean list;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Print this help and exit.")
    boolean help;

    public static void main(String[] args) {
        System.exit(new CommandLine(new Bench()).execute(args));
    }

    @Override
    public Integer call() {
        List<String> names = Stream.concat(
                        Workload.ALL.stream().map(Workload::name),
                        REPORTS.stream().map(Report::name))
                .toList();
        for (String selector : selectors) {
            if (names.stream().noneMatch(name -> selects(selector, name))) {
                System.err.println("bench: nothing is named \"" + selector + "\"; see --list");
                return ExitCode.USAGE;
            }
        }
        if (list) {
            names.stream().filter(this::isSelected).forEach(System.out::println);
            return ExitCode.OK;
        }
        try {
            return measure() ? ExitCode.OK : ExitCode.SOFTWARE;
        } catch (IOException | SQLException | InterruptedException e) {
            System.err.println("bench: " + e.getMessage());
            return ExitCode.SOFTWARE;
        }
    }

    /** Whole words only, so that read-1 does not bring read-16 with it. */
    static boolean selects(String selector, String name) {
        return (name + "-").startsWith(selector.endsWith("-") ? selector : selector + "-");
    }

    private boolean isSelected(String name) {
        return selectors.isEmpty() || selectors.stream().anyMatch(selector -> selects(selector, name));
    }

    private boolean measure() throws IOException, SQLException, InterruptedException {
        List<Workload> workloads =
                Workload.ALL.stream().filter(w -> isSelected(w.name())).toList();
        List<Report> reports = new ArrayList<>();
        if (!workloads.isEmpty()) {
            reports.add(new Comparison(workloads));
        }
        REPORTS.stream().filter(report -> isSelected(report.name())).forEach(reports::add);

        // Asking for the versions first finds a missing program before anything slow has begun.
        List<String> programs = Conditions.programs(options);
        try (Rig rig = Rig.start(options)) {
            System.out.println(Conditions.describe(rig, programs));
            boolean passed = true;
            for (Report report : reports) {
                Table table = report.measure(rig);
                System.out.println(table.toMarkdown(report.name()));
                passed &= table.isComplete();
            }
            return passed;
        }
    }
}
