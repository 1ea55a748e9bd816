package dev.headroom.bench;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.headroom.bench.PgBouncerLaunch.Setting;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Each workload directly, through Headroom, and through PgBouncer at its best settings. */
final class Comparison implements Report {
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
                "Server CPU, us/unit",
                "Peak resident, MB",
                "PgBouncer's setting");
        Map<String, List<Workload>> families =
                workloads.stream().collect(groupingBy(Workload::family, LinkedHashMap::new, toList()));
        for (List<Workload> family : families.values()) {
            addFamily(table, rig, family);
        }
        return table;
    }

    private static void addFamily(Table table, Rig rig, List<Workload> family)
            throws IOException, SQLException, InterruptedException {
        Map<Workload, Setting> best = new LinkedHashMap<>();
        for (Workload workload : family) {
            workload.load().prepare(rig);
        }
        Path program = rig.options().pgbouncer;
        if (program != null) {
            best.putAll(PgBouncerTrials.best(rig, program, family));
        }
        Workload first = family.get(0);
        var launch = new HeadroomLaunch(rig, first.login());
        if (first.load().tenants() > 1) {
            launch.resident(first.load().tenants());
        }
        first.load().headroomSettings().forEach(launch::set);
        try (Pooler headroom = launch.start()) {
            List<Series<Sample>> ours = family.stream()
                    .map(workload -> new Series<>(
                            workload.name(), Contender.HEADROOM, s -> headroom.measure(rig, workload.load(), s)))
                    .toList();
            Series.warmUpTogether(ours, rig.options());
            for (int i = 0; i < family.size(); i++) {
                addWorkload(table, rig, family.get(i), ours.get(i), best.get(family.get(i)));
            }
        }
    }

    /** Each workload has a new PgBouncer, so that one which hangs it does not spoil the next. */
    private static void addWorkload(
            Table table, Rig rig, Workload workload, Series<Sample> ours, @Nullable Setting best)
            throws IOException, SQLException, InterruptedException {
        Load load = workload.load();
        Setting plain = best != null && load instanceof Bulk && !best.equals(PgBouncerTrials.DEFAULT_BUFFER)
                ? PgBouncerTrials.DEFAULT_BUFFER
                : null;
        try (Pooler atBest = pgbouncer(rig, workload, best);
                Pooler atDefault = pgbouncer(rig, workload, plain)) {
            Series<Sample> direct =
                    rig.options().noDirect || workload.login() == Login.TLS || load.clients() > Rig.MAX_DIRECT_CLIENTS
                            ? null
                            : new Series<>(
                                    workload.name(),
                                    Contender.DIRECT,
                                    s -> Sample.direct(load.run(rig, rig.direct(workload.login()), s, Load.Mark.NONE)));
            String plainName = workload.name() + ", default buffer";
            Series<Sample> theirs = atBest == null
                    ? null
                    : new Series<>(workload.name(), Contender.PGBOUNCER, s -> atBest.measure(rig, load, s));
            Series<Sample> theirsPlain = atDefault == null
                    ? null
                    : new Series<>(plainName, Contender.PGBOUNCER, s -> atDefault.measure(rig, load, s));
            for (Series<Sample> series : present(Stream.of(direct, theirs, theirsPlain))) {
                series.warmUp(rig.options());
            }
            // Headroom runs between the two PgBouncers, so that each is its neighbour in time.
            List<Series<Sample>> all = present(Stream.of(direct, theirsPlain, ours, theirs));
            Series.interleave(all, rig.options().pairs, rig.options().seconds);
            String directRate = direct == null ? "skipped" : direct.cell(Sample::perSecond);
            table.row(cells(workload.name(), load, directRate, ours, theirs, best));
            if (theirsPlain != null) {
                table.row(cells(plainName, load, directRate, ours, theirsPlain, plain));
            }
            table.noteFailures(all);
        }
    }

    private static @Nullable Pooler pgbouncer(Rig rig, Workload workload, @Nullable Setting setting)
            throws IOException, SQLException, InterruptedException {
        Path program = rig.options().pgbouncer;
        return program == null || setting == null
                ? null
                : PgBouncerLaunch.start(rig, program, workload.login(), setting);
    }

    private static List<Series<Sample>> present(Stream<@Nullable Series<Sample>> series) {
        return series.flatMap(Stream::ofNullable).toList();
    }

    private static String[] cells(
            String name,
            Load load,
            String directRate,
            Series<Sample> ours,
            @Nullable Series<Sample> theirs,
            @Nullable Setting setting) {
        return new String[] {
            name,
            load.unit(),
            directRate,
            pair(ours, theirs, Sample::perSecond),
            range(ratios(ours, theirs, Sample::perSecond)),
            pair(ours, theirs, Sample::p99Millis),
            pair(ours, theirs, Sample::cpuMicrosPerUnit),
            pair(ours, theirs, Sample::serverMicrosPerUnit),
            pair(ours, theirs, Sample::peakMegabytes),
            setting == null ? Table.ABSENT : "`" + setting + "`"
        };
    }

    static <T> String pair(Series<T> ours, @Nullable Series<T> theirs, ToDoubleFunction<T> figure) {
        if (theirs == null) {
            return ours.cell(figure);
        }
        double ratio = Statistics.median(ratios(ours, theirs, figure));
        String medians = ours.cell(figure) + " / " + theirs.cell(figure);
        return Double.isNaN(ratio) ? medians : medians + " **" + Table.number(ratio) + "x**";
    }

    static <T> double[] ratios(Series<T> ours, @Nullable Series<T> theirs, ToDoubleFunction<T> figure) {
        return theirs == null ? new double[0] : Statistics.pairedRatios(ours.values(figure), theirs.values(figure));
    }

    static String range(double[] ratios) {
        DoubleSummaryStatistics range = Arrays.stream(ratios).summaryStatistics();
        return ratios.length == 0 ? Table.ABSENT : Table.number(range.getMin()) + " to " + Table.number(range.getMax());
    }
}
