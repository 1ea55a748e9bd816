package dev.headroom.bench;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.HdrHistogram.Histogram;

/** How long other clients' reads are held up when one client's usually quick read waits for a lock. */
final class StallReport implements Report {
    private static final int OTHER_CLIENTS = 127;
    private static final int PGBOUNCER_POOL = 16;

    /** The length of a lock, of the shortest pause before it, and of the lead-in in which the clients log in. */
    private static final int PHASE_MILLIS = 1000;

    /** Headroom batches a read that has been slow only after 200 quick runs, so each lock waits for more than that. */
    private static final int RUNS_BETWEEN_LOCKS = 250;

    private record Round(int locks, EventLatencies others, EventLatencies blocked) {
        @Override
        public String toString() {
            return others.toString();
        }
    }

    @Override
    public String name() {
        return "stall";
    }

    @Override
    public Table measure(Rig rig) throws IOException, SQLException, InterruptedException {
        var table = new Table(
                "Point reads of " + OTHER_CLIENTS + " clients, while one more reads a table that is locked for a second"
                        + " at a time. Times are in ms, over all runs together. The target is 50 ms at worst.",
                "Pooler",
                "Locks",
                "Reads during locks",
                "Worst during",
                "p99.9 during",
                "Worst outside",
                "p99.9 outside",
                "Worst of the blocked client");
        Path program = rig.options().pgbouncer;
        try (Connection locker = rig.direct(Login.TRUST).connect(Rig.DATABASE);
                Pooler headroom = new HeadroomLaunch(rig, Login.TRUST).start();
                Pooler pgbouncer = program == null
                        ? null
                        : PgBouncerLaunch.start(rig, program, Login.TRUST, PgBouncerLaunch.pool(PGBOUNCER_POOL))) {
            Clients.execute(locker, "CREATE TABLE contended (id int PRIMARY KEY); INSERT INTO contended VALUES (1)");
            List<Series<Round>> all = new ArrayList<>();
            all.add(new Series<>(name(), Contender.HEADROOM, seconds -> round(locker, headroom, seconds)));
            if (pgbouncer != null) {
                all.add(new Series<>(name(), Contender.PGBOUNCER, seconds -> round(locker, pgbouncer, seconds)));
            }
            Series.compare(all, rig.options());
            all.forEach(series -> addRow(table, series));
            table.noteFailures(all);
        }
        return table;
    }

    private static void addRow(Table table, Series<Round> series) {
        Histogram during = merge(series, round -> round.others().during);
        Histogram outside = merge(series, round -> round.others().outside);
        table.row(
                series.contender().toString(),
                series.cell(series.results().stream().mapToInt(Round::locks).sum()),
                series.cell((double) during.getTotalCount()),
                series.cell(Statistics.millisAt(100, during)),
                series.cell(Statistics.millisAt(99.9, during)),
                series.cell(Statistics.millisAt(100, outside)),
                series.cell(Statistics.millisAt(99.9, outside)),
                series.cell(Statistics.millisAt(100, merge(series, round -> round.blocked().during))));
    }

    /** A median of runs would hide the one bad stall that this report is looking for. */
    private static Histogram merge(Series<Round> series, Function<Round, Histogram> part) {
        Histogram all = Statistics.histogram();
        series.results().stream().map(part).forEach(all::add);
        return all;
    }

    /** The blocked client logs in just as the others do, since only such clients share a batch. */
    private static Round round(Connection locker, Pooler pooler, int seconds)
            throws IOException, SQLException, InterruptedException {
        long startsAt = System.nanoTime() + MILLISECONDS.toNanos(PHASE_MILLIS);
        var round = new Round((seconds + 1) / 2, new EventLatencies(startsAt), new EventLatencies(startsAt));
        List<EventLatencies> both = List.of(round.others(), round.blocked());
        var quickRuns = new Semaphore(0);
        try (var clients = new WireClients(pooler.endpoint(), 1)) {
            clients.add(1, "SELECT id FROM contended WHERE id = 1", sent -> {
                round.blocked().answered(sent, System.nanoTime());
                quickRuns.release();
            });
            clients.add(
                    OTHER_CLIENTS,
                    WireClients.POINT_READ,
                    sent -> round.others().answered(sent, System.nanoTime()));
            NANOSECONDS.sleep(startsAt - System.nanoTime());
            for (int lock = 0; lock < round.locks(); lock++) {
                Thread.sleep(PHASE_MILLIS);
                if (!quickRuns.tryAcquire(RUNS_BETWEEN_LOCKS, pooler.endpoint().timeoutSeconds(), SECONDS)) {
                    clients.stop();
                    throw new IOException(
                            "the blocked client did not complete " + RUNS_BETWEEN_LOCKS + " reads between locks");
                }
                both.forEach(EventLatencies::begin);
                Clients.execute(locker, "BEGIN; LOCK TABLE contended");
                Thread.sleep(PHASE_MILLIS);
                Clients.execute(locker, "ROLLBACK");
                both.forEach(latencies -> latencies.end(System.nanoTime()));
                quickRuns.drainPermits();
            }
            clients.stop();
        }
        return round;
    }
}
