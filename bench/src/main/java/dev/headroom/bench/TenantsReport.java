package dev.headroom.bench;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What tenants cost Headroom when each has a client connected and one in ten is at work. */
final class TenantsReport implements Report {
    private static final int TENANTS_PER_ACTIVE = 10;

    /** Idle tenants have a database apart, so that the server can tell whose connections it has. */
    private static final String IDLE_DATABASE = "idle";

    private static final String POINT_READ = "SELECT abalance FROM pgbench_accounts WHERE aid = ";

    private record Held(long threads, double megabytes, int forActive, int forIdle) {}

    @Override
    public String name() {
        return "tenants";
    }

    @Override
    public Table measure(Rig rig) throws SQLException, InterruptedException {
        var table = new Table(
                "Every tenant has a client connected that has run a query. One in " + TENANTS_PER_ACTIVE
                        + " goes on to run point reads, and `max_resident` is the number of those.",
                "Tenants",
                "Threads",
                "Resident, MB",
                "Server connections of active tenants",
                "Of idle tenants");
        rig.createDatabase(IDLE_DATABASE, "template1");
        Map<Integer, Series<Held>> bySize = new TreeMap<>();
        for (int tenants : List.of(10, 1000)) {
            bySize.put(tenants, new Series<>(tenants + " tenants", Contender.HEADROOM, s -> hold(rig, tenants, s)));
        }
        List<Series<Held>> all = List.copyOf(bySize.values());
        Series.interleave(all, rig.options().pairs, rig.options().seconds);
        bySize.forEach((tenants, series) -> table.row(
                Table.number(tenants),
                series.cell(held -> (double) held.threads()),
                series.cell(Held::megabytes),
                series.cell(Held::forActive),
                series.cell(Held::forIdle)));
        table.noteFailures(all);
        return table;
    }

    private static Held hold(Rig rig, int tenants, int seconds) throws IOException, SQLException, InterruptedException {
        int activeTenants = tenants / TENANTS_PER_ACTIVE;
        Map<String, String> databases = new HashMap<>();
        for (int tenant = 0; tenant < tenants; tenant++) {
            databases.put(name(tenant), "dbname=" + (tenant < activeTenants ? Rig.DATABASE : IDLE_DATABASE));
        }
        Path ini = PgBouncerLaunch.ini(rig, Login.TRUST, databases, Map.of());
        try (Pooler headroom = new HeadroomLaunch(rig, Login.TRUST)
                        .resident(activeTenants)
                        .start(ini);
                var idle = new Clients(headroom.endpoint());
                var active = new Clients(headroom.endpoint())) {
            for (int tenant = 0; tenant < tenants; tenant++) {
                (tenant < activeTenants ? active : idle).connect(name(tenant), List.of("SELECT 1"));
            }
            active.run(
                    seconds, 1, (client, random) -> Clients.execute(client, POINT_READ + random.nextInt(1, 100_000)));
            return new Held(
                    headroom.threads(),
                    headroom.residentMegabytes(),
                    serverConnections(rig, Rig.DATABASE),
                    serverConnections(rig, IDLE_DATABASE));
        }
    }

    /** The first has the name by which a pooler is found ready. */
    private static String name(int tenant) {
        return tenant == 0 ? Rig.DATABASE : "tenant" + tenant;
    }

    private static int serverConnections(Rig rig, String database) throws SQLException {
        return Integer.parseInt(rig.administer("SELECT count(*) FROM pg_stat_activity"
                + " WHERE backend_type = 'client backend' AND datname = '" + database + "'"));
    }
}
