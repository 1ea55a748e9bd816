package dev.headroom.bench;

import dev.headroom.embedded.EmbeddedServer;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.logging.Level;
import java.util.logging.Logger;

/** What reading from a replica takes off the primary, and what it adds to a read. */
final class ReplicasReport implements Report {
    private static final int WRITES_PER_SECOND = 200;
    private static final int WRITERS = 2;
    private static final int READERS = 64;

    /** The writers start this long before the readers and end this long after them. */
    private static final int OVERLAP_SECONDS = 1;

    /** The driver would warn of the console's version at each look. */
    private static final Logger DRIVERS_LOG = Logger.getLogger("org.postgresql.jdbc.PgConnection");

    private record Round(Sample sample, double percentOnReplica) {
        double primaryMicrosPerRead() {
            return sample.serverMicros() / sample.tally().units();
        }
    }

    @Override
    public String name() {
        return "replicas";
    }

    @Override
    public Table measure(Rig rig) throws IOException, SQLException, InterruptedException {
        DRIVERS_LOG.setLevel(Level.SEVERE);
        var table = new Table(
                "Reads through Headroom beside " + WRITES_PER_SECOND
                        + " direct writes a second, with one streaming replica on the same"
                        + " machine. Pairs are with `read_from_replicas` / without. The primary's CPU includes the writes.",
                "Load",
                "On the replica, %",
                "Reads/s",
                "Mean, ms",
                "p99, ms",
                "Primary's CPU per read, µs",
                "Ratio of that");
        Path ranges = rig.write("ranges.sql", """
                \\set aid random(1, 100000 * :scale - 1000)
                SELECT sum(abalance) FROM pgbench_accounts WHERE aid BETWEEN :aid AND :aid + 1000;
                """);
        try (EmbeddedServer replica = rig.startReplica();
                Pooler with = start(rig, replica, true);
                Pooler without = start(rig, replica, false)) {
            compare(table, rig, "Point reads, one client", Pgbench.pointReads(1, "simple"), with, without);
            compare(
                    table,
                    rig,
                    "Point reads, " + READERS + " clients",
                    Pgbench.pointReads(READERS, "simple"),
                    with,
                    without);
            Pgbench sums = Pgbench.of(READERS / 4, "--no-vacuum", "--scale=" + rig.options().scale, "--file=" + ranges);
            compare(table, rig, "Sums of 1,000 rows, " + sums.clients() + " clients", sums, with, without);
        }
        return table;
    }

    private static Pooler start(Rig rig, EmbeddedServer replica, boolean on)
            throws IOException, SQLException, InterruptedException {
        String url = "postgres://%1$s:%2$d,%1$s:%3$d/%4$s"
                .formatted(EmbeddedServer.HOST, rig.serverPort(), replica.port(), Rig.DATABASE);
        return new HeadroomLaunch(rig, Login.TRUST)
                .fix("database.url", url)
                .fix("database.read_from_replicas", on)
                .fix("proxy.stats_users", Login.TRUST.role())
                .start();
    }

    private static void compare(Table table, Rig rig, String title, Pgbench readers, Pooler with, Pooler without)
            throws InterruptedException {
        Series<Round> on =
                new Series<>(title + ", with", Contender.HEADROOM, seconds -> round(rig, with, readers, seconds));
        Series<Round> off =
                new Series<>(title + ", without", Contender.HEADROOM, seconds -> round(rig, without, readers, seconds));
        Series.compare(List.of(on, off), rig.options());
        table.row(
                title,
                on.cell(Round::percentOnReplica),
                pair(on, off, round -> round.sample.tally().perSecond()),
                pair(
                        on,
                        off,
                        round -> 1000 * readers.clients() / round.sample.tally().perSecond()),
                pair(on, off, round -> round.sample.tally().p99Millis()),
                pair(on, off, Round::primaryMicrosPerRead),
                on.cell(Statistics.median(Statistics.pairedRatios(
                        on.values(Round::primaryMicrosPerRead), off.values(Round::primaryMicrosPerRead)))));
        table.noteFailures(List.of(on, off));
    }

    private static String pair(Series<Round> on, Series<Round> off, ToDoubleFunction<Round> figure) {
        return on.cell(figure) + " / " + off.cell(figure);
    }

    private static Round round(Rig rig, Pooler pooler, Pgbench readers, int seconds)
            throws IOException, SQLException, InterruptedException {
        Path write = rig.write("write.sql", """
                \\set aid random(1, 100000)
                UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :aid;
                """);
        try (Pgbench.Running writers = Pgbench.of(
                        WRITERS, "--no-vacuum", "--rate=" + WRITES_PER_SECOND, "--file=" + write)
                .start(rig, rig.direct(Login.TRUST), seconds + 2 * OVERLAP_SECONDS)) {
            Thread.sleep(OVERLAP_SECONDS * 1000L);
            long before = readsOnReplica(pooler);
            Sample sample = pooler.measure(rig, readers, seconds);
            long after = readsOnReplica(pooler);
            writers.await();
            return new Round(
                    sample, 100.0 * (double) (after - before) / sample.tally().units());
        }
    }

    private static long readsOnReplica(Pooler pooler) throws SQLException {
        String url = "jdbc:postgresql://%s:%d/pgbouncer?preferQueryMode=simple&assumeMinServerVersion=14"
                .formatted(EmbeddedServer.HOST, pooler.endpoint().port());
        try (Connection console = DriverManager.getConnection(url, Login.TRUST.role(), "");
                Statement statement = console.createStatement();
                ResultSet servers = statement.executeQuery("SHOW REPLICAS")) {
            long onReplica = 0;
            while (servers.next()) {
                onReplica += servers.getString("role").equals("replica") ? servers.getLong("reads") : 0;
            }
            return onReplica;
        }
    }
}
