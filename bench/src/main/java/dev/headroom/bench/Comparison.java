package dev.headroom.bench;

import static java.util.Comparator.comparingDouble;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Each workload directly, through Headroom, and through PgBouncer at its best pool size. */
final class Comparison implements Report {
    private static final List<Integer> POOL_SIZES = List.of(4, 8, 16, 32);
    private static final int TRIAL_ROUNDS = 2;

    private final List<Workload> workloads;

    Comparison(List<Workload> workloads) {
        this.workloads = workloads;
    }

    @Override
    public String name() {
        return "workloads";
    }

    @Override
    public Table measure(Rig rig) throws IOException, SQLException, InterruptedException {
        var table = new Table(
                "Pairs of medians are Headroom / PgBouncer. In bold, the median of their ratios, run by run.",
                "Workload",
                "Unit",
                "Direct, units/s",
                "Units/s",
                "Range of that ratio",
                "p99, ms",
                "Pooler CPU, us/unit",
                "Peak resident, MB",
                "PgBouncer's pool");
        for (Workload workload : workloads) {
            workload.load().prepare(rig);
            addRow(table, rig, workload);
        }
        return table;
    }

    private static void addRow(Table table, Rig rig, Workload workload)
            throws IOException, SQLException, InterruptedException {
        Load load = workload.load();
        Path program = rig.options().pgbouncer;
        int poolSize = program == null ? 0 : bestPoolSize(rig, program, workload);
        var launch = new HeadroomLaunch(rig, workload.login());
        if (load.tenants() > 1) {
            launch.resident(load.tenants());
        }
        try (Pooler headroom = launch.start();
                Pooler pgbouncer =
                        program == null ? null : PgBouncerLaunch.start(rig, program, workload.login(), poolSize)) {
            Series<Sample> direct = load.clients() > Rig.MAX_DIRECT_CLIENTS
                    ? null
                    : new Series<>(
                            workload.name(),
                            Contender.DIRECT,
                            seconds -> Sample.direct(load.run(rig, rig.direct(workload.login()), seconds)));
            var ours = new Series<>(workload.name(), Contender.HEADROOM, s -> headroom.measure(rig, load, s));
            Series<Sample> theirs = pgbouncer == null
                    ? null
                    : new Series<>(workload.name(), Contender.PGBOUNCER, s -> pgbouncer.measure(rig, load, s));
            List<Series<Sample>> all =
                    Stream.of(direct, ours, theirs).flatMap(Stream::ofNullable).toList();
            Series.compare(all, rig.options());
            table.row(
                    workload.name(),
                    load.unit(),
                    direct == null ? "skipped" : direct.cell(Sample::perSecond),
                    pair(ours, theirs, Sample::perSecond),
                    range(ratios(ours, theirs, Sample::perSecond)),
                    pair(ours, theirs, Sample::p99Millis),
                    pair(ours, theirs, Sample::cpuMicrosPerUnit),
                    pair(ours, theirs, Sample::peakMegabytes),
                    theirs == null ? Table.ABSENT : Integer.toString(poolSize));
            table.noteFailures(all);
        }
    }

    /** If every size fails, the largest goes on to fail in the table, where the reason is shown. */
    private static int bestPoolSize(Rig rig, Path program, Workload workload) throws InterruptedException {
        List<Integer> sizes =
                poolSizes(workload.load().clients() / workload.load().tenants());
        Map<Integer, Series<Tally>> trials = new TreeMap<>();
        for (int size : sizes) {
            trials.put(size, new Series<>(workload.name() + ", pool of " + size, Contender.PGBOUNCER, seconds -> {
                try (Pooler pooler = PgBouncerLaunch.start(rig, program, workload.login(), size)) {
                    // Opening cold backends would count against the larger pools.
                    workload.load().run(rig, pooler.endpoint(), seconds);
                    return workload.load().run(rig, pooler.endpoint(), seconds);
                }
            }));
        }
        if (sizes.size() > 1) {
            Series.interleave(List.copyOf(trials.values()), TRIAL_ROUNDS, rig.options().trialSeconds);
        }
        return trials.entrySet().stream()
                .filter(trial -> trial.getValue().failure().isEmpty())
                .max(comparingDouble(trial -> trial.getValue().median(Tally::perSecond)))
                .map(Map.Entry::getKey)
                .orElse(sizes.get(sizes.size() - 1));
    }

    /** Pools that have a connection for every client are all alike, so only the first is tried. */
    static List<Integer> poolSizes(int clientsPerPool) {
        List<Integer> sizes = new ArrayList<>();
        for (int size : POOL_SIZES) {
            sizes.add(size);
            if (size >= clientsPerPool) {
                break;
            }
        }
        return sizes;
    }

    static <T> String pair(Series<T> ours, @Nullable Series<T> theirs, ToDoubleFunction<T> figure) {
        if (theirs == null) {
            return ours.cell(figure);
        }
        double ratio = Statistics.median(ratios(ours, theirs, figure));
        String medians = ours.cell(figure) + " / " + theirs.cell(figure);
        return Double.isNaN(ratio) ? medians : medians + " **" + Table.number(ratio) + "x**";
    }

    private static <T> double[] ratios(Series<T> ours, @Nullable Series<T> theirs, ToDoubleFunction<T> figure) {
        return theirs == null ? new double[0] : Statistics.pairedRatios(ours.values(figure), theirs.values(figure));
    }

    private static String range(double[] ratios) {
        DoubleSummaryStatistics range = Arrays.stream(ratios).summaryStatistics();
        return ratios.length == 0 ? Table.ABSENT : Table.number(range.getMin()) + " to " + Table.number(range.getMax());
    }
}
