package dev.headroom.bench;

import dev.headroom.embedded.EmbeddedServer;
import dev.headroom.jdbc.Headroom;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** What coordination costs the server. The instances are idle JDBC pools in this process, with two connections each. */
final class FleetLoadReport implements Report {
    private static final String OURS = " FROM pg_stat_activity WHERE usename = '" + Login.TRUST.role() + "'";
    private static final String ROUNDS =
            "SELECT xact_commit FROM pg_stat_database WHERE datname = '" + Rig.DATABASE + "'";
    private static final int SETTLING_SECONDS = 120;

    @Override
    public String name() {
        return "fleet-load";
    }

    @Override
    public Table measure(Rig rig) throws IOException, SQLException, InterruptedException {
        var table = new Table(
                "The server's CPU time in the control connections of a fleet at rest.",
                "Instances",
                "Connections",
                "Rounds/s",
                "CPU for a round, ms",
                "% of a core");
        List<Headroom> fleet = new ArrayList<>();
        try (EmbeddedServer server = FleetReport.startServer(rig, 500);
                Connection admin = server.connect("postgres")) {
            try {
                for (int size : List.of(10, 50, 100)) {
                    while (fleet.size() < size) {
                        fleet.add(start(server));
                        TimeUnit.MILLISECONDS.sleep(20);
                    }
                    table.row(atRest(admin, size, rig.options().seconds));
                }
            } finally {
                fleet.parallelStream().forEach(Headroom::close);
            }
        }
        return table;
    }

    private static Headroom start(EmbeddedServer server) {
        return Headroom.builder()
                .environment(Map.of())
                .url(FleetReport.url(server))
                .set("fleet.budget", "auto")
                .set("tenancy.default_tenant.min_connections", 2)
                .build();
    }

    private static String[] atRest(Connection admin, int size, int seconds)
            throws SQLException, InterruptedException, IOException {
        for (int waited = 0; numbers(admin, "SELECT count(*)" + OURS).get(0) < 3L * size; waited++) {
            if (waited == SETTLING_SECONDS) {
                throw new IOException("a fleet of " + size + " did not get its connections");
            }
            TimeUnit.SECONDS.sleep(1);
        }
        TimeUnit.SECONDS.sleep(4);
        List<Long> pids = numbers(admin, "SELECT pid" + OURS + " AND application_name ~ '^fleet-'");
        long roundsBefore = numbers(admin, ROUNDS).get(0);
        Duration cpuBefore = cpuTime(pids);
        long began = System.nanoTime();
        TimeUnit.SECONDS.sleep(seconds);
        long rounds = numbers(admin, ROUNDS).get(0) - roundsBefore;
        double cpuMillis = cpuTime(pids).minus(cpuBefore).toNanos() / 1e6;
        double elapsed = (System.nanoTime() - began) / 1e9;
        return new String[] {
            Table.number(size),
            Table.number(3.0 * size),
            Table.number(rounds / elapsed),
            Table.number(cpuMillis / rounds),
            Table.number(cpuMillis / elapsed / 10)
        };
    }

    private static Duration cpuTime(List<Long> pids) throws IOException {
        Duration total = Duration.ZERO;
        for (long pid : pids) {
            total = total.plus(ProcessHandle.of(pid)
                    .flatMap(process -> process.info().totalCpuDuration())
                    .orElseThrow(() -> new IOException("a control connection ended during the run")));
        }
        return total;
    }

    private static List<Long> numbers(Connection admin, String sql) throws SQLException {
        List<Long> numbers = new ArrayList<>();
        try (Statement statement = admin.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            while (rows.next()) {
                numbers.add(rows.getLong(1));
            }
        }
        return numbers;
    }
}
