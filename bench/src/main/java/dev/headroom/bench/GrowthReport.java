package dev.headroom.bench;

import dev.headroom.embedded.EmbeddedServer;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Whether processor time and memory grow faster than the job: each job at its usual size and at ten times that. */
final class GrowthReport implements Report {
    /** How many clients or tenants arrive together. */
    static final int AT_ONCE = 32;

    private static final int FACTOR = 10;
    private static final int CROWD = 1000;
    private static final int VALUE_MEGABYTES = 50;
    private static final int STATEMENTS = 10;
    private static final int LIMIT_SECONDS = 600;
    private static final String SMALL_HEAP = "-Xmx32m";

    /** Of one process, from its launch. */
    record Cost(double cpuSeconds, double peakMegabytes) {
        static Cost of(Pooler headroom) throws IOException {
            return new Cost(headroom.cpuTime().toMillis() / 1e3, headroom.peakMegabytes());
        }
    }

    private interface Job {
        Cost run(int size) throws IOException, SQLException, InterruptedException;
    }

    private record Row(String label, Series<Cost> usual, Series<Cost> large) {
        Row(String label, int size, Job job) {
            this(label, series(label, size, job), series(label, FACTOR * size, job));
        }

        private static Series<Cost> series(String label, int size, Job job) {
            return new Series<>(label + " (" + size + ")", Contender.HEADROOM, seconds -> job.run(size));
        }
    }

    @Override
    public String name() {
        return "growth";
    }

    @Override
    public Table measure(Rig rig) throws InterruptedException {
        List<Row> rows = new ArrayList<>(List.of(
                new Row("Proxy: 1,000 clients", CROWD, count -> clients(rig, count)),
                new Row("Proxy: 1,000 tenants, a tenth resident", CROWD, count -> tenants(rig, count, count / FACTOR)),
                new Row("Proxy: 1,000 tenants, all resident", CROWD, count -> tenants(rig, count, count)),
                new Row("JDBC: 1,000 threads", CROWD, count -> jdbc(rig, "threads", count)),
                new Row("JDBC: 1,000 tenants, a twentieth resident", CROWD, count -> jdbc(rig, "tenants", count))));
        for (LargeValue way : LargeValue.values()) {
            rows.add(new Row("Proxy: 50 MB " + way, VALUE_MEGABYTES, megabytes -> value(rig, way, megabytes)));
        }
        List<Series<Cost>> all =
                rows.stream().flatMap(row -> Stream.of(row.usual, row.large)).toList();
        Series.interleave(all, rig.options().pairs, rig.options().seconds);

        var table = new Table(
                "A new process for each run, counted from its launch. Values that stream cross a proxy with `"
                        + SMALL_HEAP + "`.",
                "Job",
                "CPU, s",
                "At 10×",
                "Peak resident, MB",
                "At 10×");
        rows.forEach(row -> table.row(
                row.label,
                row.usual.cell(Cost::cpuSeconds),
                row.large.cell(Cost::cpuSeconds),
                row.usual.cell(Cost::peakMegabytes),
                row.large.cell(Cost::peakMegabytes)));
        table.noteFailures(all);
        return table;
    }

    /** All stay connected, each with a setting of its own and some prepared statements. */
    private static Cost clients(Rig rig, int count) throws IOException, SQLException, InterruptedException {
        try (Pooler headroom = new HeadroomLaunch(rig, Login.TRUST)
                        .set("proxy.max_clients", 2 * count)
                        .set("database.acquire_timeout", "5m")
                        .start();
                var clients = new Clients(headroom.endpoint())) {
            String statements = IntStream.range(0, STATEMENTS)
                    .mapToObj(n -> "PREPARE s" + n + " AS SELECT " + n)
                    .collect(Collectors.joining(";"));
            Parallel.run(
                    count,
                    AT_ONCE,
                    client -> clients.connect(
                            Rig.DATABASE, List.of("SET bench.client = " + client, statements, "EXECUTE s1")));
            return Cost.of(headroom);
        }
    }

    /** Each is listed, and has one client that runs a query. No real server would take a connection for each. */
    private static Cost tenants(Rig rig, int count, int resident)
            throws IOException, SQLException, InterruptedException {
        try (var server = new StubServer(1)) {
            Map<String, String> databases = new HashMap<>();
            for (int tenant = 0; tenant < count; tenant++) {
                databases.put(tenant == 0 ? Rig.DATABASE : "tenant" + tenant, "port=" + server.port());
            }
            Path ini = PgBouncerLaunch.ini(rig, Login.TRUST, databases, Map.of());
            try (Pooler headroom = new HeadroomLaunch(rig, Login.TRUST)
                    .serverPort(server.port())
                    .resident(resident)
                    .start(ini)) {
                List<String> names = List.copyOf(databases.keySet());
                Parallel.run(count, AT_ONCE, tenant -> {
                    try (Connection client = headroom.endpoint().connect(names.get(tenant))) {
                        Clients.execute(client, "UPDATE accounts SET balance = 0");
                    }
                });
                return Cost.of(headroom);
            }
        }
    }

    private static Cost jdbc(Rig rig, String job, int count) throws IOException, InterruptedException {
        String url = "postgres://" + Login.TRUST.role() + "@" + EmbeddedServer.HOST + ":" + rig.serverPort() + "/"
                + Rig.DATABASE;
        List<String> command = List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseSerialGC",
                "-Xms24m",
                "-Xmx256m",
                "-cp",
                System.getProperty("java.class.path"),
                JdbcGrowth.class.getName(),
                url,
                job,
                Integer.toString(count));
        List<String> lines = Child.run(command, Map.of(), LIMIT_SECONDS).lines().toList();
        return new Cost(
                Double.parseDouble(lines.get(lines.size() - 2)), Double.parseDouble(lines.get(lines.size() - 1)));
    }

    private static Cost value(Rig rig, LargeValue way, int megabytes)
            throws IOException, SQLException, InterruptedException {
        try (Pooler headroom = new HeadroomLaunch(rig, Login.TRUST)
                        .set("proxy.max_statement_size", "1GB")
                        .javaOption(way == LargeValue.QUERY_TEXT ? "-Xmx4500m" : SMALL_HEAP)
                        .start();
                Connection client =
                        new Endpoint(headroom.endpoint().port(), Login.TRUST, LIMIT_SECONDS).connect(Rig.DATABASE)) {
            way.transfer(client, megabytes * 1_000_000);
            return Cost.of(headroom);
        }
    }
}
