package dev.headroom.contract.faults;

import dev.headroom.contract.faults.ClientLoad.Order;
import dev.headroom.embedded.EmbeddedServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.logging.Level;
import java.util.logging.Logger;

/** The proxy, as the checkout's launcher starts it. Its clients are in this process. */
final class ProxyUnderTest implements FrontEndUnderTest {
    private static final String LAUNCHER =
            Path.of("../headroom").toAbsolutePath().normalize().toString();

    private static final String CONFIGURATION = """
            database.url = "postgres://alice:%1$s@127.0.0.1:%2$d/north"
            tenancy.databases.max_connections = %3$d
            users.bob.password = "%1$s"

            [proxy]
            listen = "127.0.0.1:%4$d"
            threads = 2
            pidfile = "pid"
            admin_users = "alice"
            scram_iterations = 64
            server_tls_sslmode = "%5$s"
            client_tls_sslmode = "allow"
            client_tls_cert_file = "proxy.crt"
            client_tls_key_file = "proxy.key"
            """;

    /** The driver warns of the console's version at each login. */
    private static final Logger DRIVER_LOG = Logger.getLogger("org.postgresql");

    static {
        DRIVER_LOG.setLevel(Level.SEVERE);
    }

    final int port = EmbeddedServer.freePort();
    final Path file;

    private final Setting setting;
    private final ClientLoad load;
    private ChildJvm child;
    private int incarnation;
    private long batchedReads;
    private long sharedReads;

    ProxyUnderTest(Setting setting) throws Exception {
        this.setting = setting;
        file = setting.directory().resolve("headroom.toml");
        Files.writeString(
                file.resolveSibling("proxy.crt"), setting.bank().certificate.getCertificatePEM());
        Files.writeString(
                file.resolveSibling("proxy.key"), setting.bank().certificate.getPrivateKeyPEM());
        configure(ConnectionCapCheck.POOL_SIZE, true);
        ConnectionSource source = profile -> DriverManager.getConnection(profile.url(port));
        load = new ClientLoad(
                ClientProfile.ofProxy(),
                new ClientLoad.Setup(
                        source,
                        false,
                        setting.plan().beat,
                        setting.seed(),
                        0,
                        new ClientReports(setting.history()::accept)));
        start();
    }

    /** Has the launcher build what is missing, which it could not do within a child's limits. */
    static void build() throws IOException {
        ChildJvm.run(LAUNCHER, "--version");
    }

    void configure(int poolSize, boolean serverTls) throws IOException {
        Files.writeString(
                file,
                CONFIGURATION.formatted(
                        ClientProfile.PASSWORD,
                        setting.bank().network.port(),
                        poolSize,
                        port,
                        serverTls ? "require" : "disable"));
    }

    private ChildJvm launch() throws IOException {
        List<String> command = new ArrayList<>(List.of(LAUNCHER, "serve", "--replace", file.toString()));
        setting.plan().settings().forEach(pair -> command.addAll(List.of("--set", pair)));
        return new ChildJvm(command, javaOptions(), file.resolveSibling("log"));
    }

    private void awaitPidfileOf(ChildJvm holder) {
        Await.until(
                "the pidfile names the process",
                () -> Files.readString(file.resolveSibling("pid"))
                        .strip()
                        .equals(String.valueOf(holder.process.pid())));
    }

    @Override
    public List<Fault> replacements() {
        return List.of(new Fault(
                "upgrade", Fault.Harm.NOBODY, length -> setting.capCheck().severing(() -> upgrade(length))));
    }

    /** Each process has its own caps. The old one stays for the clients with TLS, until the load has had a rest. */
    private void upgrade(Duration length) throws Exception {
        countBatches();
        try (ChildJvm old = child) {
            child = launch();
            awaitPidfileOf(child);
            Thread.sleep(length.toMillis());
            order(Order.REST, Duration.ZERO);
            Await.until("the old process has ended", () -> !old.process.isAlive());
            order(Order.WORK, Duration.ZERO);
        }
    }

    /** An open transaction keeps the old process there, to take its sockets back. */
    void killSuccessor(Duration after) throws Exception {
        try (Connection staying =
                DriverManager.getConnection(ClientProfile.ofProxy().get(0).url(port))) {
            staying.createStatement().execute("BEGIN");
            try (ChildJvm next = launch()) {
                awaitPidfileOf(next);
                Thread.sleep(after.toMillis());
            }
            awaitPidfileOf(child);
        }
    }

    private void start() throws IOException {
        child = launch();
        Await.until("the proxy listens", () -> {
            console().close();
            return true;
        });
    }

    /** On a busy machine no read is quick enough to batch, so every other process is made to batch and to use both loops. */
    private String javaOptions() {
        return setting.plan() == RunPlan.SOAK
                ? String.join(" ", ChildJvm.TRACK_MEMORY)
                : BufferLeaks.PARANOID + " -Dheadroom.forcePaths=" + (incarnation++ % 2 == 0);
    }

    Connection console() throws SQLException {
        return DriverManager.getConnection(
                "jdbc:postgresql://127.0.0.1:" + port + "/pgbouncer?preferQueryMode=simple&sslmode=disable",
                "alice",
                ClientProfile.PASSWORD);
    }

    @Override
    public ChildJvm child() {
        return child;
    }

    @Override
    public void order(Order order, Duration duration) throws Exception {
        load.obey(order, duration);
    }

    @Override
    public Map<String, Pool> pools() throws SQLException {
        Map<String, Pool> pools = new HashMap<>();
        try (Connection console = console();
                ResultSet rows = console.createStatement().executeQuery("SHOW TENANTS")) {
            while (rows.next()) {
                long busy = 0;
                for (String column :
                        List.of("opening", "reading", "writing", "closing", "waiting_reads", "waiting_writes")) {
                    busy += rows.getLong(column);
                }
                pools.put(rows.getString("database"), new Pool(rows.getLong("idle"), busy));
            }
        }
        return pools;
    }

    @Override
    public List<Fault> faults() {
        return new ProxyFaults(this, setting).all();
    }

    @Override
    public void killAndRestart() throws Exception {
        countBatches();
        setting.capCheck().severing(child::close);
        start();
    }

    long sumOverThrottles(String column) throws SQLException {
        long sum = 0;
        try (Connection console = console();
                ResultSet rows = console.createStatement().executeQuery("SHOW THROTTLES")) {
            while (rows.next()) {
                sum += rows.getLong(column);
            }
        }
        return sum;
    }

    private void countBatches() throws SQLException {
        try (Connection console = console();
                ResultSet rows = console.createStatement().executeQuery("SHOW BATCHING")) {
            while (rows.next()) {
                batchedReads += rows.getLong("total_batched_reads");
                sharedReads += rows.getLong("total_shared_reads");
            }
        }
    }

    @Override
    public List<String> leaks() throws Exception {
        Await.until(
                "every throttle's places are free",
                () -> sumOverThrottles("holding") + sumOverThrottles("waiting") == 0);
        return BufferLeaks.find(child, () -> console().close());
    }

    @Override
    public List<String> conclude() throws Exception {
        countBatches();
        if (sharedReads == 0) {
            setting.history().violation("no read shared a batch, so the run says nothing about batching");
        }
        if (setting.plan() != RunPlan.SOAK) {
            BufferLeaks.plant(child, setting.directory());
            Await.until(
                    "the detector reports a buffer that was leaked on purpose",
                    () -> !leaks().isEmpty() && child.complaints().toString().contains("LEAK:"));
        }
        return List.of(batchedReads + " batched reads, " + sharedReads + " of them beside another client's");
    }

    @Override
    public void close() {
        child.close();
    }
}
