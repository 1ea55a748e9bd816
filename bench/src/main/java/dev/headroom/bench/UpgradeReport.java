package dev.headroom.bench;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.function.LongConsumer;

/** How long requests take while {@code serve --replace} moves their clients to a new process. */
final class UpgradeReport implements Report {
    private static final int READERS = 900;
    private static final int WRITERS = 100;
    private static final String WRITE = "UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = #";
    private static final List<Duration> PAUSES = List.of(Duration.ofMillis(200), Duration.ZERO);
    private static final long TARGET_MICROS = 100_000;

    @Override
    public String name() {
        return "upgrade";
    }

    @Override
    public Table measure(Rig rig) throws IOException, SQLException, InterruptedException {
        var table = new Table(
                ("Requests of %d clients that read a row and %d that update one, from the start of a new process until the"
                                + " old one has ended. Times are in ms, over all upgrades together. The target is no error, and no"
                                + " request that is delayed by more than 100 ms.")
                        .formatted(READERS, WRITERS),
                "Mean pause between requests",
                "Upgrades",
                "Seconds each",
                "Requests a second during",
                "Over 100 ms during",
                "Worst during",
                "p99.9 during",
                "Worst outside",
                "p99.9 outside");
        for (Duration pause : PAUSES) {
            measure(rig, pause, table);
        }
        return table;
    }

    /** Any error or closed connection ends the report. */
    private static void measure(Rig rig, Duration pause, Table table)
            throws IOException, SQLException, InterruptedException {
        Options options = rig.options();
        try (Pooler headroom = new HeadroomLaunch(rig, Login.TRUST)
                        .fix("proxy.pidfile", rig.file("headroom.pid"))
                        .start();
                var clients = new WireClients(headroom.endpoint(), 1)) {
            long startsAt = System.nanoTime() + SECONDS.toNanos(options.warmupSeconds);
            var latencies = new EventLatencies(startsAt);
            LongConsumer answered = sent -> latencies.answered(sent, System.nanoTime());
            clients.add(READERS, WireClients.POINT_READ, pause, answered);
            clients.add(WRITERS, WRITE, pause, answered);
            NANOSECONDS.sleep(startsAt - System.nanoTime());
            double seconds = 0;
            for (int round = 1; round <= options.pairs; round++) {
                SECONDS.sleep(options.seconds);
                long begunAt = System.nanoTime();
                latencies.begin();
                headroom.upgrade();
                latencies.end(System.nanoTime());
                seconds += (System.nanoTime() - begunAt) / 1e9;
                System.err.println("upgrade, pauses of " + pause.toMillis() + " ms, after " + round + ": " + latencies);
            }
            clients.stop();
            table.row(
                    Table.number((double) pause.toMillis()),
                    Table.number(options.pairs),
                    Table.number(seconds / options.pairs),
                    Table.number(latencies.during.getTotalCount() / seconds),
                    Table.number((double) latencies.during.getTotalCount()
                            - latencies.during.getCountBetweenValues(0, TARGET_MICROS)),
                    Table.number(Statistics.millisAt(100, latencies.during)),
                    Table.number(Statistics.millisAt(99.9, latencies.during)),
                    Table.number(Statistics.millisAt(100, latencies.outside)),
                    Table.number(Statistics.millisAt(99.9, latencies.outside)));
        }
    }
}
