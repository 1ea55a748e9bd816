package dev.headroom.bench;

import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** Two event loops against one, with clients and a server so cheap that Headroom is the largest cost. */
final class LoopsReport implements Report {
    private static final int CLIENTS = 128;
    private static final String WRITE = "UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = #";

    /** A tenant goes back to one loop while the other process has its turn, and needs a moment to spread again. */
    private static final int LEAD_IN_MILLIS = 1000;

    private record Counters(
            long nanos, long queries, long arrivals, Duration pooler, Map<String, Duration> loops, Duration own) {}

    /** A share is a percentage of one core. Those of the loops are in falling order. */
    private record Round(double perSecond, double cpuMicros, double batch, List<Double> loopShares, double ownShare) {
        double loopShare(int rank) {
            return rank < loopShares.size() ? loopShares.get(rank) : 0;
        }

        @Override
        public String toString() {
            return Table.number(perSecond) + "/s, " + Table.number(cpuMicros) + " us of CPU each, loops at "
                    + loopShares.stream().map(Table::number).toList() + "%";
        }
    }

    @Override
    public String name() {
        return "loops";
    }

    @Override
    public Table measure(Rig rig) throws IOException, SQLException, InterruptedException {
        var table = new Table(
                CLIENTS + " clients of one tenant, and a stub for a server. Pairs of medians are two loops / one loop."
                        + " In bold, the median of their ratios, run by run.",
                "Work",
                "Queries/s",
                "Range of that ratio",
                "Pooler CPU, us/query",
                "Each of two loops, % of a core",
                "One loop, % of a core",
                "Clients and stub, % of a core",
                "Queries for each read by the stub");
        try (var stub = new StubServer(threads(rig));
                Pooler two = start(rig, stub, 2);
                Pooler one = start(rig, stub, 1)) {
            List<Series<Round>> onTwo = series(rig, stub, two, "two loops");
            List<Series<Round>> onOne = series(rig, stub, one, "one loop");
            Series.warmUpTogether(onTwo, rig.options());
            Series.warmUpTogether(onOne, rig.options());
            addRow(table, rig, "Reads", onTwo.get(0), onOne.get(0));
            addRow(table, rig, "Writes", onTwo.get(1), onOne.get(1));
        }
        return table;
    }

    /** For the clients, and as many again for the stub. */
    private static int threads(Rig rig) {
        return Math.max(1, rig.options().jobs / 2);
    }

    private static Pooler start(Rig rig, StubServer stub, int loops)
            throws IOException, SQLException, InterruptedException {
        return new HeadroomLaunch(rig, Login.TRUST)
                .serverPort(stub.port())
                .fix("proxy.threads", loops)
                .start();
    }

    private static List<Series<Round>> series(Rig rig, StubServer stub, Pooler pooler, String label) {
        return List.of(
                new Series<>(
                        "reads, " + label,
                        Contender.HEADROOM,
                        s -> round(rig, stub, pooler, WireClients.POINT_READ, s)),
                new Series<>("writes, " + label, Contender.HEADROOM, s -> round(rig, stub, pooler, WRITE, s)));
    }

    private static void addRow(Table table, Rig rig, String work, Series<Round> two, Series<Round> one)
            throws InterruptedException {
        Series.interleave(List.of(two, one), rig.options().pairs, rig.options().seconds);
        table.row(
                work,
                Comparison.pair(two, one, Round::perSecond),
                Comparison.range(Comparison.ratios(two, one, Round::perSecond)),
                Comparison.pair(two, one, Round::cpuMicros),
                two.cell(round -> round.loopShare(0)) + " and " + two.cell(round -> round.loopShare(1)),
                one.cell(round -> round.loopShare(0)),
                two.cell(Round::ownShare) + " / " + one.cell(Round::ownShare),
                two.cell(Round::batch) + " / " + one.cell(Round::batch));
        table.noteFailures(List.of(two, one));
    }

    private static Round round(Rig rig, StubServer stub, Pooler pooler, String sql, int seconds)
            throws IOException, InterruptedException {
        var queries = new LongAdder();
        try (var clients = new WireClients(pooler.endpoint(), threads(rig))) {
            clients.add(CLIENTS, sql, sentAt -> queries.increment());
            Thread.sleep(LEAD_IN_MILLIS);
            Counters before = read(queries, stub, pooler);
            Thread.sleep(seconds * 1000L);
            Counters after = read(queries, stub, pooler);
            clients.stop();
            return between(before, after);
        }
    }

    private static Counters read(LongAdder queries, StubServer stub, Pooler pooler) throws IOException {
        Map<String, Duration> loops = pooler.loopTimes();
        if (loops.isEmpty()) {
            throw new IOException("Headroom has no thread named headroom-loop");
        }
        Duration own = ProcessHandle.current().info().totalCpuDuration().orElseThrow();
        return new Counters(System.nanoTime(), queries.sum(), stub.arrivals(), pooler.cpuTime(), loops, own);
    }

    private static Round between(Counters before, Counters after) {
        double nanos = (double) (after.nanos() - before.nanos());
        double queries = (double) (after.queries() - before.queries());
        List<Double> loopShares = after.loops().entrySet().stream()
                .map(loop -> loop.getValue().minus(before.loops().getOrDefault(loop.getKey(), Duration.ZERO)))
                .map(time -> 100 * time.toNanos() / nanos)
                .sorted(Comparator.reverseOrder())
                .toList();
        return new Round(
                queries / nanos * 1e9,
                after.pooler().minus(before.pooler()).toNanos() / 1e3 / queries,
                queries / (after.arrivals() - before.arrivals()),
                loopShares,
                100 * after.own().minus(before.own()).toNanos() / nanos);
    }
}
