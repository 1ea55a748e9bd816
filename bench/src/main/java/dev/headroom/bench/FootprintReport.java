package dev.headroom.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongPredicate;
import org.HdrHistogram.Histogram;

/** What Headroom's JVM costs: time to start, memory and pauses. Each run has a fresh process. */
final class FootprintReport implements Report {
    private static final int BUSY_CLIENTS = 1000;
    private static final int BASE_IDLE_CLIENTS = 1000;
    private static final int IDLE_CLIENTS = 10_000;

    private record Busy(double peakMegabytes, Histogram working, Histogram turnover) {}

    private record Idle(double megabytes, double kilobytesEach) {}

    @Override
    public String name() {
        return "footprint";
    }

    @Override
    public Table measure(Rig rig) throws InterruptedException {
        var launch = new Series<>("launch", Contender.HEADROOM, seconds -> millisToFirstLogin(rig));
        var busy = new Series<>("busy clients", Contender.HEADROOM, seconds -> busy(rig, seconds));
        var idle = new Series<>("idle clients", Contender.HEADROOM, seconds -> idle(rig));
        List<Series<?>> all = List.of(launch, busy, idle);
        Series.interleave(all, rig.options().pairs, rig.options().seconds);

        var table = new Table("Headroom alone, with a new process for each run.", "Figure", "Median");
        table.row("From launch to the first SCRAM login, ms", launch.cell(Long::doubleValue));
        table.row(
                "Peak resident with " + Table.number(BUSY_CLIENTS) + " busy clients, MB",
                busy.cell(Busy::peakMegabytes));
        table.row("Collector pauses while they work", busy.cell(run -> run.working.getTotalCount()));
        table.row("The longest of those, ms", busy.cell(run -> run.working.getMaxValue() / 1e3));
        table.row(
                "The wait for the collector at p99.9 of that time, ms",
                busy.cell(run -> GcLog.delayAt(99.9, run.working, rig.options().seconds)));
        table.row(
                "Pauses while they log in and out: median, ms",
                busy.cell(run -> Statistics.millisAt(50, run.turnover)));
        table.row("The longest of those, ms", busy.cell(run -> run.turnover.getMaxValue() / 1e3));
        table.row("Resident with " + Table.number(IDLE_CLIENTS) + " idle clients, MB", idle.cell(Idle::megabytes));
        table.row(
                "Growth for each idle client past " + Table.number(BASE_IDLE_CLIENTS) + ", kB",
                idle.cell(Idle::kilobytesEach));
        table.noteFailures(all);
        return table;
    }

    private static long millisToFirstLogin(Rig rig) throws IOException, SQLException, InterruptedException {
        // The driver's own first SCRAM login is slow, and is not Headroom's doing.
        rig.direct(Login.SCRAM).connect(Rig.DATABASE).close();
        try (Pooler headroom = new HeadroomLaunch(rig, Login.SCRAM).start()) {
            return headroom.timeToFirstLogin().toMillis();
        }
    }

    private static Busy busy(Rig rig, int seconds) throws IOException, SQLException, InterruptedException {
        Path log = rig.file("gc.log");
        Files.deleteIfExists(log);
        Load load = Pgbench.pointReads(BUSY_CLIENTS, "prepared");
        try (Pooler headroom = new HeadroomLaunch(rig, Login.TRUST)
                .javaOption(GcLog.OPTION.formatted(log))
                .start()) {
            headroom.measure(rig, load, rig.options().warmupSeconds);
            long start = System.currentTimeMillis();
            var settled = new AtomicLong();
            load.run(rig, headroom.endpoint(), seconds + 1, () -> settled.set(System.currentTimeMillis() + 1000));
            LongPredicate working = at -> at >= settled.get() && at < settled.get() + seconds * 1000L;
            List<String> lines = Files.readAllLines(log);
            return new Busy(
                    headroom.peakMegabytes(),
                    GcLog.pauses(lines, working),
                    GcLog.pauses(lines, working.negate().and(at -> at >= start)));
        }
    }

    /** The first clients also pay for loading classes and compiling them, so growth is counted from there. */
    private static Idle idle(Rig rig) throws IOException, SQLException, InterruptedException {
        try (Pooler headroom = new HeadroomLaunch(rig, Login.TRUST).start();
                var clients = new Clients(headroom.endpoint())) {
            connect(clients, BASE_IDLE_CLIENTS);
            double base = headroom.residentMegabytes();
            connect(clients, IDLE_CLIENTS - BASE_IDLE_CLIENTS);
            double full = headroom.residentMegabytes();
            return new Idle(full, (full - base) * 1e3 / (IDLE_CLIENTS - BASE_IDLE_CLIENTS));
        }
    }

    private static void connect(Clients clients, int count) throws SQLException {
        for (int i = 0; i < count; i++) {
            clients.connect(Rig.DATABASE, List.of("SELECT 1"));
        }
    }
}
