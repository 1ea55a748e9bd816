package dev.headroom.proxy.rig;

import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.core.admission.PoolStats;
import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.config.Configuration;
import dev.headroom.proxy.config.Tuning;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.ToIntFunction;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** One test's proxy and clients. Afterwards it closes them all, and fails the test if a buffer has leaked. */
public final class Stage implements BeforeEachCallback, AfterEachCallback {
    public static final String POOL_SIZE = "tenancy.default_tenant.max_connections=";

    /** For a test of the fixed rules. The running limit goes by the clock, and on a busy machine takes any read for a slow one. */
    public static final String NO_RUNNING_LIMIT = "database.limit_running=false";

    private static final String PATIENT = "database.acquire_timeout=20s";

    private final String database;
    private final Deque<AutoCloseable> owned = new ArrayDeque<>();
    private final List<String> settings = new ArrayList<>(List.of(PATIENT));
    private Proxy proxy;

    /** The database is the default tenant. */
    public Stage(String database) {
        this.database = database;
    }

    public static void eventually(ThrowingRunnable assertion) {
        Awaitility.await()
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(3))
                .atMost(Duration.ofSeconds(20))
                .untilAsserted(assertion);
    }

    /** The first column of the first row. */
    public static String value(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            assertThat(rows.next()).isTrue();
            return rows.getString(1);
        }
    }

    public Proxy start(String... overrides) {
        return start(Tuning.ADAPTIVE, overrides);
    }

    public Proxy start(Tuning tuning, String... overrides) {
        settings.addAll(List.of(overrides));
        proxy = own(Proxies.start(tuning, database, settings.toArray(String[]::new)));
        return proxy;
    }

    /** Starts from a pgbouncer.ini, in which SERVER stands for the shared server's host and port. */
    public Proxy startIni(Path directory, String ini, String authFile, String... overrides) throws IOException {
        Path users = Files.writeString(directory.resolve("userlist.txt"), authFile);
        Path file = Files.writeString(
                directory.resolve("pgbouncer.ini"), ini.replace("SERVER", "host=127.0.0.1 port=" + Postgres.port()));
        List<String> all = new ArrayList<>(List.of(overrides));
        all.addAll(List.of(
                "proxy.listen=127.0.0.1:0", "proxy.unix_socket_dir=", "proxy.threads=2", "proxy.auth_file=" + users));
        proxy = own(Proxy.start(Configuration.load(file, Map.of(), all).proxy()));
        return proxy;
    }

    /** Reloads with these settings over the earlier ones. */
    public void reload(String... overrides) {
        settings.addAll(List.of(overrides));
        proxy.reload(Proxies.config(database, settings.toArray(String[]::new)));
    }

    public int port() {
        return Proxies.port(proxy);
    }

    /** Connected to the proxy, with nothing sent. */
    public WireClient socket() {
        return own(new WireClient(port()));
    }

    public WireClient client() {
        return client(database);
    }

    public WireClient client(String tenant) {
        return own(Proxies.connect(proxy, tenant));
    }

    public WireClient clientAs(String user) {
        return own(WireClient.connect(port(), database, Map.of("user", user)));
    }

    /** A client that holds a backend in the write lane until it ends its transaction. */
    public WireClient holder() {
        WireClient holder = client();
        holder.execute("BEGIN");
        holder.execute("SELECT 1");
        return holder;
    }

    public WireClient direct() {
        return own(Postgres.connect(database));
    }

    public String jdbcUrl(String tenant) {
        return "jdbc:postgresql://127.0.0.1:" + port() + "/" + tenant;
    }

    public Connection jdbc() throws SQLException {
        return jdbc(database, "postgres", null);
    }

    public Connection jdbc(String tenant, String user, String password) throws SQLException {
        return own(DriverManager.getConnection(jdbcUrl(tenant), user, password));
    }

    public PoolStats pool() {
        return proxy.pools().get(database);
    }

    /** Waits until a count of the default tenant's pool has a value. */
    public void awaitPool(ToIntFunction<PoolStats> count, int expected) {
        eventually(() -> assertThat(pool()).matches(pool -> pool != null && count.applyAsInt(pool) == expected));
    }

    public void awaitNothingHeld() {
        eventually(() -> {
            assertThat(proxy.pins()).isEmpty();
            assertThat(proxy.pools().values()).allMatch(pool -> pool.leased() + pool.waiting() == 0);
        });
    }

    /** Waits until the server has no process of this id. */
    public void awaitGone(String pid) {
        WireClient direct = direct();
        eventually(() ->
                assertThat(direct.execute("SELECT pid FROM pg_stat_activity")).doesNotContain(pid));
    }

    public <T> Future<T> inBackground(Callable<T> task) {
        ExecutorService thread = Executors.newSingleThreadExecutor();
        Future<T> result = thread.submit(task);
        thread.shutdown();
        return result;
    }

    public synchronized <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        Buffers.watch();
    }

    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        try {
            while (!owned.isEmpty()) {
                owned.pop().close();
            }
            assertThat(Buffers.live()).as("leaked buffers").isEmpty();
        } finally {
            Buffers.stopWatching();
        }
    }
}
