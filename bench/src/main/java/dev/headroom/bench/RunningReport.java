package dev.headroom.bench;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToDoubleFunction;

/** What the limit on running work does for quick requests, and what it costs the work that it should leave alone. */
final class RunningReport implements Report {
    private static final int POOL_SIZE = 32;
    private static final List<Integer> FIXED_SIZES = List.of(4, 8, 16);
    private static final int QUICK_CLIENTS = 8;
    private static final int REPORT_CLIENTS = 32;
    private static final int TPCB_CLIENTS = 64;
    private static final int SETTLING_SECONDS = 2;

    private record Group(Job job, int clients) {}

    private final String name;
    private final JobRunner.Factory factory;
    private final boolean besidePgBouncer;

    RunningReport(String name, JobRunner.Factory factory, boolean besidePgBouncer) {
        this.name = name;
        this.factory = factory;
        this.besidePgBouncer = besidePgBouncer;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public Table measure(Rig rig) throws IOException, SQLException, InterruptedException {
        createQuietTenant(rig);
        var table = new Table(
                "Pairs of medians are with the other load or the limit / without. In bold, the median of their ratios.",
                "Load",
                "Figure",
                "Measured",
                "Range of that ratio");
        try (JobRunner limited = factory.start(rig, POOL_SIZE, true);
                JobRunner unlimited = factory.start(rig, POOL_SIZE, false)) {
            for (JobRunner runner : List.of(limited, unlimited)) {
                run(
                        runner,
                        0,
                        rig.options().warmupSeconds / 2,
                        new Group(Job.WRITE, 4),
                        new Group(Job.POINT_READ, 4),
                        new Group(Job.TPCB, 4));
            }
            besideReports(table, rig, limited, unlimited);
            besideWriters(table, rig, limited, unlimited);
            tpcb(table, rig, limited, unlimited);
        }
        Path program = rig.options().pgbouncer;
        if (program != null && besidePgBouncer) {
            try (JobRunner peer = new PgbenchJobs(
                    rig, PgBouncerLaunch.start(rig, program, Login.TRUST, PgBouncerLaunch.pool(POOL_SIZE)))) {
                Group writers = new Group(Job.WRITE, QUICK_CLIENTS);
                var alone = series(peer, 0, writers);
                var beside = series(peer, 1, writers, new Group(Job.REPORT, REPORT_CLIENTS));
                interleave(table, rig, List.of(alone, beside));
                row(table, "Through PgBouncer: WRITE beside REPORT", "WRITE/s", beside, 0, alone, 0, Tally::perSecond);
            }
        }
        return table;
    }

    private static void createQuietTenant(Rig rig) throws SQLException {
        rig.administer("DROP DATABASE IF EXISTS " + Job.QUIET_DATABASE + " WITH (FORCE)");
        rig.createDatabase(Job.QUIET_DATABASE, "template1");
        try (Connection connection = rig.direct(Login.TRUST).connect(Job.QUIET_DATABASE)) {
            Clients.execute(
                    connection,
                    "CREATE TABLE quiet (n int PRIMARY KEY); INSERT INTO quiet SELECT generate_series(1, 1000)");
        }
    }

    private void besideReports(Table table, Rig rig, JobRunner limited, JobRunner unlimited)
            throws InterruptedException {
        Group reports = new Group(Job.REPORT, REPORT_CLIENTS);
        List<Group> quick = List.of(
                new Group(Job.WRITE, QUICK_CLIENTS),
                new Group(Job.POINT_READ, QUICK_CLIENTS),
                new Group(Job.QUIET_READ, 2));
        var reportsAlone = series(limited, 1, reports);
        var reportsUnlimited = series(unlimited, 1, reports);
        List<Series<List<Tally>>> all = new ArrayList<>(List.of(reportsUnlimited, reportsAlone));
        List<Runnable> rows = new ArrayList<>();
        for (Group group : quick) {
            var alone = series(limited, 0, group);
            all.add(alone);
            boolean quiet = group.job == Job.QUIET_READ;
            for (Job job : quiet ? List.of(Job.REPORT) : List.of(Job.REPORT, Job.REPORT_IN_TRANSACTION)) {
                var beside = series(limited, SETTLING_SECONDS, group, new Group(job, REPORT_CLIENTS));
                all.add(beside);
                String load = group.job + " beside " + job;
                rows.add(() -> row(
                        table,
                        load,
                        quiet ? "p99, ms" : group.job + "/s",
                        beside,
                        0,
                        alone,
                        0,
                        quiet ? Tally::p99Millis : Tally::perSecond));
                rows.add(() -> row(table, load, job + "/s", beside, 1, reportsAlone, 0, Tally::perSecond));
            }
            if (quiet) {
                // One slow read may always run, so no limit can do better than this.
                var besideOne = series(unlimited, 0, group, new Group(Job.REPORT, 1));
                all.add(besideOne);
                String load = group.job + " beside a single REPORT, with no limit";
                rows.add(() -> row(table, load, "p99, ms", besideOne, 0, alone, 0, Tally::p99Millis));
            }
        }
        interleave(table, rig, all);
        rows.forEach(Runnable::run);
        row(table, "REPORT alone", "REPORT/s", reportsAlone, 0, reportsUnlimited, 0, Tally::perSecond);
    }

    private void besideWriters(Table table, Rig rig, JobRunner limited, JobRunner unlimited)
            throws InterruptedException {
        Group[] groups = {new Group(Job.SLEEP, 8), new Group(Job.CONVOY, 8), new Group(Job.WRITE, 16)};
        var with = series(limited, 1, groups);
        var without = series(unlimited, 1, groups);
        interleave(table, rig, List.of(with, without));
        for (int i = 0; i < groups.length; i++) {
            row(table, "SLEEP and CONVOY beside WRITE", groups[i].job + "/s", with, i, without, i, Tally::perSecond);
        }
    }

    private void tpcb(Table table, Rig rig, JobRunner limited, JobRunner unlimited)
            throws IOException, SQLException, InterruptedException {
        Group clients = new Group(Job.TPCB, TPCB_CLIENTS);
        List<JobRunner> started = new ArrayList<>();
        try {
            var ours = series(limited, SETTLING_SECONDS, clients);
            List<Series<List<Tally>>> fixed = new ArrayList<>();
            for (int size : FIXED_SIZES) {
                started.add(factory.start(rig, size, false));
                fixed.add(series(started.get(started.size() - 1), 0, clients));
            }
            fixed.add(series(unlimited, 0, clients));
            List<Series<List<Tally>>> all = new ArrayList<>(fixed);
            all.add(2, ours);
            for (Series<List<Tally>> series : all) {
                series.warmUp(rig.options());
            }
            interleave(table, rig, all);
            var best = fixed.stream()
                    .max(Comparator.comparingDouble(
                            series -> series.median(runs -> runs.get(0).perSecond())))
                    .orElseThrow();
            int size = fixed.indexOf(best) < FIXED_SIZES.size() ? FIXED_SIZES.get(fixed.indexOf(best)) : POOL_SIZE;
            row(table, "TPCB, to the best fixed pool, of " + size, "TPCB/s", ours, 0, best, 0, Tally::perSecond);
            row(
                    table,
                    "TPCB, to the same pool without the limit",
                    "TPCB/s",
                    ours,
                    0,
                    fixed.get(fixed.size() - 1),
                    0,
                    Tally::perSecond);
        } finally {
            started.forEach(JobRunner::close);
        }
    }

    private Series<List<Tally>> series(JobRunner runner, int settlingSeconds, Group... groups) {
        return new Series<>(
                name + " " + List.of(groups),
                Contender.HEADROOM,
                seconds -> run(runner, settlingSeconds, seconds, groups));
    }

    /** All start together, so the limit has to find its level under overload. */
    private static List<Tally> run(JobRunner runner, int settlingSeconds, int seconds, Group... groups)
            throws IOException, InterruptedException {
        List<JobRunner.Started> started = new ArrayList<>();
        try {
            for (Group group : groups) {
                started.add(runner.start(group.job, group.clients, settlingSeconds, seconds));
            }
            List<Tally> tallies = new ArrayList<>();
            for (JobRunner.Started clients : started) {
                tallies.add(clients.await());
            }
            return tallies;
        } finally {
            for (JobRunner.Started clients : started) {
                clients.close();
            }
        }
    }

    private static void interleave(Table table, Rig rig, List<Series<List<Tally>>> all) throws InterruptedException {
        Series.interleave(all, rig.options().pairs, rig.options().seconds);
        table.noteFailures(all);
    }

    private static void row(
            Table table,
            String load,
            String figure,
            Series<List<Tally>> with,
            int withGroup,
            Series<List<Tally>> without,
            int withoutGroup,
            ToDoubleFunction<Tally> value) {
        double[] ours = with.values(runs -> value.applyAsDouble(runs.get(withGroup)));
        double[] reference = without.values(runs -> value.applyAsDouble(runs.get(withoutGroup)));
        double[] ratios = Statistics.pairedRatios(ours, reference);
        table.row(
                load,
                figure,
                with.cell(Statistics.median(ours)) + " / " + without.cell(Statistics.median(reference)) + " **"
                        + Table.number(Statistics.median(ratios)) + "x**",
                Comparison.range(ratios));
    }
}
