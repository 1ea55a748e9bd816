package dev.headroom.contract.fleet;

import dev.headroom.jdbc.Headroom;
import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.config.Configuration;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;

/** One instance of a fleet, a proxy or a JDBC pool, and the clients that keep it busy. */
final class FleetMember implements AutoCloseable {
    enum Kind {
        PROXY,
        JDBC
    }

    /** The load is to fill its pool, and a transaction that opens with a slow read would leave the write reserve free. */
    private static final String AS_WRITE = "/* headroom:write */ ";

    final Queue<Exception> errors = new ConcurrentLinkedQueue<>();
    final AtomicLong served = new AtomicLong();

    private final AutoCloseable frontEnd;
    private final Callable<Connection> connector;
    private final Kind kind;
    private final List<Thread> clients = new ArrayList<>();
    private String statement = AS_WRITE + "select pg_sleep(0.1)";
    private volatile boolean busy;

    FleetMember(Kind kind, int port, String role, String database, String... settings) throws IOException {
        this.kind = kind;
        List<String> all = new ArrayList<>(List.of(
                "database.url=postgres://%s:secret@127.0.0.1:%d/%s".formatted(role, port, database),
                "database.acquire_timeout=60s",
                "tenancy.default_tenant.max_connections=100"));
        all.addAll(List.of(settings));
        if (kind == Kind.JDBC) {
            Headroom.Builder builder = Headroom.builder().environment(Map.of());
            all.stream().map(setting -> setting.split("=", 2)).forEach(pair -> builder.set(pair[0], pair[1]));
            Headroom pools = builder.build();
            frontEnd = pools;
            connector = pools.defaultTenant().writes()::getConnection;
        } else {
            all.addAll(List.of("proxy.listen=127.0.0.1:0", "proxy.threads=1", "proxy.auth_type=trust"));
            Proxy proxy = Proxy.start(Configuration.load(null, Map.of(), all).proxy());
            String url = "jdbc:postgresql://127.0.0.1:%d/%s?loginTimeout=90"
                    .formatted(proxy.addresses().get(0).getPort(), database);
            frontEnd = proxy;
            connector = () -> DriverManager.getConnection(url, role, "secret");
        }
    }

    /** As a process of its own, which ends with its input. The arguments are the constructor's, after the clients'. */
    public static void main(String[] args) throws IOException {
        FleetMember node = new FleetMember(
                Kind.valueOf(args[1]),
                Integer.parseInt(args[2]),
                args[3],
                args[4],
                Arrays.copyOfRange(args, 5, args.length));
        node.statement = AS_WRITE + "select pg_sleep(2)";
        node.load(Integer.parseInt(args[0]));
        System.in.readAllBytes();
        Runtime.getRuntime().halt(0);
    }

    String value(String sql) throws Exception {
        try (Connection connection = connector.call();
                var rows = connection.createStatement().executeQuery(sql)) {
            rows.next();
            return rows.getString(1);
        }
    }

    /** Empty if it serves. */
    String refusal() {
        try {
            value("select 1");
            return "";
        } catch (Exception e) {
            return e + " " + e.getCause();
        }
    }

    FleetMember load(int count) {
        busy = true;
        for (int i = 0; i < count; i++) {
            Thread client = new Thread(this::work);
            clients.add(client);
            client.start();
        }
        return this;
    }

    /** A proxy's client stays connected, and a pool's borrows for each transaction. */
    private void work() {
        while (busy) {
            try (Connection connection = connector.call()) {
                do {
                    transact(connection);
                } while (busy && kind == Kind.PROXY);
            } catch (Exception e) {
                errors.add(e);
            }
        }
    }

    private void transact(Connection connection) throws SQLException {
        connection.setAutoCommit(false);
        connection.createStatement().execute(statement);
        connection.commit();
        served.incrementAndGet();
    }

    void rest() throws InterruptedException {
        busy = false;
        for (Thread client : clients) {
            client.join();
        }
    }

    @Override
    public void close() throws Exception {
        rest();
        frontEnd.close();
    }
}
