package dev.headroom.cli;

import static dev.headroom.wire.FrontendMessages.bind;
import static dev.headroom.wire.FrontendMessages.parse;
import static dev.headroom.wire.FrontendMessages.query;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.headroom.wire.FrontendMessages;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each limit on clients, against one process whose JVM sizes itself for 256 MB. A neighbour must notice nothing. */
@Tag("external")
class SmallHeapTest {
    private static final Map<String, String> SMALL =
            Map.of("HEADROOM_JAVA_OPTS", "-XX:MaxRAM=256m -XX:+ExitOnOutOfMemoryError");

    private static final int MB = 1 << 20;
    private static final int MAX_CLIENTS = 1500;
    private static final int POOL_SIZE = 4;
    private static final String MEMORY = "proxy.max_client_memory";

    private static HeadroomProcess headroom;
    private static int port;
    private static Connection neighbour;

    private final List<RawClient> clients = new ArrayList<>();

    private int loggedBefore;

    private interface Step {
        /** Returns the error, or "". */
        String take(int number) throws IOException;
    }

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        Path file = Files.writeString(
                directory.resolve("headroom.toml"), """
                [database]
                url = "%s"
                acquire_timeout = "60s"
                max_waiters = 1200
                [tenancy]
                default_tenant.max_connections = %d
                [proxy]
                listen = "127.0.0.1:0"
                auth_type = "trust"
                max_clients = %d
                [databases."*"]
                dbname = "postgres"
                """.formatted(Postgres.url(), POOL_SIZE, MAX_CLIENTS));
        headroom = new HeadroomProcess(directory, SMALL, "serve", file.toString());
        String address = headroom.address();
        port = Integer.parseInt(address.substring(address.indexOf(':') + 1));
        neighbour = Postgres.connect(address, "postgres", "postgres");
        Postgres.value(neighbour, "SELECT set_config('app.own', 'kept', false)");
    }

    @BeforeEach
    void skipTheLogSoFar() throws IOException {
        loggedBefore = headroom.output().length();
    }

    private String log() throws IOException {
        return headroom.output().substring(loggedBefore);
    }

    private void awaitLog(String text) {
        await().atMost(HeadroomProcess.PATIENCE).until(() -> log().contains(text));
    }

    @AfterEach
    void theNeighbourNoticesNothing() throws Exception {
        for (RawClient client : clients) {
            client.close();
        }
        assertThat(headroom.output()
                        .lines()
                        .filter(line -> line.contains(" ERROR "))
                        .limit(9))
                .isEmpty();
        assertThat(Postgres.value(neighbour, "SHOW app.own")).isEqualTo("kept");
    }

    @AfterAll
    static void stop() throws Exception {
        try (HeadroomProcess process = headroom;
                Connection unused = neighbour) {
            Path status = Path.of("/proc", Long.toString(process.pid()), "status");
            if (Files.exists(status)) {
                String peak = Files.readString(status).replaceFirst("(?s).*VmHWM:\\s*(\\d+).*", "$1");
                System.out.println("Peak resident: " + peak + " kB");
                assertThat(Integer.parseInt(peak)).as("peak resident kB").isLessThan(512 * 1024);
            }
        }
    }

    private RawClient socket() throws IOException {
        clients.add(new RawClient(port));
        return clients.get(clients.size() - 1);
    }

    private RawClient client() throws IOException {
        RawClient client = socket();
        assertThat(client.logIn("postgres", "postgres")).isEmpty();
        return client;
    }

    private List<RawClient> crowd(int size) throws IOException {
        List<RawClient> crowd = new ArrayList<>();
        while (crowd.size() < size) {
            crowd.add(client());
        }
        return crowd;
    }

    private List<RawClient> holdThePool() throws IOException {
        List<RawClient> holders = crowd(POOL_SIZE);
        for (RawClient holder : holders) {
            assertThat(holder.query("BEGIN; SELECT 1")).isEmpty();
        }
        return holders;
    }

    private static String firstError(int steps, Step step) throws IOException {
        String error = "";
        for (int number = 0; number < steps && error.isEmpty(); number++) {
            error = step.take(number);
        }
        return error;
    }

    private static String each(int from, int to, String sql) {
        return IntStream.range(from, to)
                .mapToObj(n -> sql.replace("#", "" + n) + ";")
                .collect(Collectors.joining());
    }

    @Test
    void startupPacket() throws IOException {
        assertThat(socket().logIn("postgres", "x".repeat(10_000))).contains("10000 bytes");
    }

    @Test
    void connectionsThatNeverLogIn() throws IOException {
        RawClient oldest = socket();
        for (int i = 0; i < MAX_CLIENTS; i++) {
            socket().send(out -> out.writeInt(10_000).writeZero(9000));
        }
        assertThat(oldest.answer()).contains("too many connections are waiting to log in");
    }

    @Test
    void clients() throws IOException {
        assertThat(firstError(MAX_CLIENTS, n -> socket().logIn("postgres", "postgres")))
                .contains("max_client_conn");
    }

    @Test
    void queueLength() throws IOException {
        holdThePool();
        for (RawClient waiter : crowd(1210)) {
            waiter.send(out -> query(out, "VACUUM pg_am"));
        }
        awaitLog("pool is saturated");
        assertThat(client().query("VACUUM pg_am")).startsWith("53300");
    }

    @Test
    void tenants() throws IOException {
        assertThat(firstError(300, n -> socket().logIn("postgres", "tenant" + n)))
                .isEmpty();
    }

    @Test
    void oneStatement() throws IOException {
        assertThat(client().query("SELECT length('" + "x".repeat(12 * MB) + "')"))
                .isEmpty();
        assertThat(client().query(" ".repeat(20 * MB))).contains(MEMORY);
        assertThat(client().query(" ".repeat(65 * MB))).contains("proxy.max_statement_size");
    }

    @Test
    void statementsThatNeverEnd() throws IOException {
        List<RawClient> crowd = crowd(40);
        for (RawClient client : crowd) {
            client.send(out -> out.writeByte('Q').writeInt(12 * MB).writeZero(10 * MB));
        }
        awaitLog(MEMORY);
        // Which of them hold most depends on how their bytes arrived.
        int closed = 0;
        for (RawClient client : crowd) {
            if (client.hasInput()) {
                assertThat(client.answer()).contains(MEMORY);
                closed++;
            }
        }
        assertThat(closed).isGreaterThan(crowd.size() / 2);
    }

    @Test
    void parametersOfClientsThatWait() throws IOException {
        holdThePool();
        for (RawClient client : crowd(1100)) {
            client.send(out -> out.writeByte('B').writeInt(100 * MB).writeZero(150_000));
        }
        awaitLog(MEMORY);
    }

    @Test
    void preparedStatementsByCount() throws IOException {
        RawClient client = client();
        assertThat(firstError(
                        101,
                        n -> client.sync(out -> {
                            IntStream.range(0, 1000).forEach(i -> parse(out, n + "_" + i, "SELECT 1"));
                        })))
                .contains("100000 prepared statements");
    }

    @Test
    void preparedStatementsOfManyClients() throws IOException {
        String padding = " ".repeat(MB);
        List<RawClient> crowd = crowd(20);
        assertThat(firstError(400, n -> crowd.get(n % 20).sync(out -> parse(out, "s" + n, "SELECT " + n + padding))))
                .contains(MEMORY);
    }

    @Test
    void preparedStatementsOfClientsThatHaveLeft() throws IOException {
        String padding = " ".repeat(4 * MB);
        assertThat(firstError(40, n -> {
                    try (RawClient client = client()) {
                        return client.sync(out -> parse(out, "s", "SELECT " + n + padding));
                    }
                }))
                .isEmpty();
    }

    @Test
    void parsesThatAreNotYetAnswered() throws IOException {
        RawClient client = client();
        String sql = "SELECT 1" + " ".repeat(MB);
        for (int i = 0; i < 200; i++) {
            client.send(out -> parse(out, "", sql));
        }
        assertThat(client.sync(out -> {})).isEmpty();
    }

    @Test
    void pipelinedRequests() throws IOException {
        assertThat(client().sync(out -> {
                    parse(out, "", "");
                    IntStream.range(0, 120_000).forEach(i -> bind(out, "", ""));
                }))
                .isEmpty();
    }

    @Test
    void settings() throws IOException {
        RawClient many = client();
        assertThat(firstError(12, n -> many.query(each(100 * n, 100 * n + 100, "SET app.s# = 1"))))
                .contains("1000 settings");
        RawClient large = client();
        assertThat(firstError(
                        30,
                        n -> large.query("SELECT length(set_config('app.s" + n + "', repeat('x', 1000000), false))")))
                .containsAnyOf("16 MB together", MEMORY);
        RawClient huge = client();
        assertThat(firstError(2, n -> huge.query("SELECT length(set_config('app.s', repeat('x', 50000000), false))")))
                .contains(MEMORY);
    }

    @Test
    void commandsInOneQuery() throws IOException {
        assertThat(client().query("RESET a.b;".repeat(1_000_000))).contains("100000 statements");
    }

    @Test
    void portals() throws IOException {
        RawClient client = client();
        client.query("BEGIN");
        String sql = "PREPARE p AS SELECT '" + "x".repeat(MB) + "'";
        assertThat(firstError(
                        200,
                        n -> client.sync(out -> {
                            parse(out, "", sql);
                            bind(out, "p" + n, "");
                        })))
                .contains(MEMORY);
    }

    @Test
    void savepointsAndNamesInOneTransaction() throws IOException {
        RawClient client = client();
        client.query("BEGIN");
        assertThat(firstError(6, n -> client.query(each(50_000 * n, 50_000 * n + 50_000, "SAVEPOINT s#; RELEASE s#"))))
                .isEmpty();
    }

    @Test
    void nestingInSql() throws IOException {
        RawClient client = client();
        assertThat(client.query("SELECT " + "(".repeat(5 * MB))).startsWith("42601");
        assertThat(client.query("/* ".repeat(MB) + "*/ ".repeat(MB))).isEmpty();
        String nested = " ".repeat(10 * MB);
        for (int depth = 0; depth < 20; depth++) {
            nested = "DO $d%1$d$ BEGIN RETURN; %2$s END $d%1$d$;".formatted(depth, nested);
        }
        assertThat(client.query(nested)).isEmpty();
    }

    @Test
    void channels() throws IOException {
        RawClient client = client();
        assertThat(client.query(each(0, 10_001, "LISTEN c#"))).isEmpty();
        assertThat(client().query("NOTIFY c10000")).isEmpty();
        assertThat(client.readUntil('A', 1)).isEmpty();
    }

    @Test
    void notificationsThatNobodyReads() throws IOException {
        List<RawClient> deaf = crowd(30);
        for (RawClient client : deaf) {
            assertThat(client.query("LISTEN news")).isEmpty();
        }
        assertThat(client().query("SELECT pg_notify('news', n || repeat('x', 7000)) FROM generate_series(1, 4000) n"))
                .isEmpty();
        awaitLog("16 MB of notifications");
    }

    @Test
    void aBurstOfNotificationsForManyClients() throws IOException {
        List<RawClient> crowd = crowd(400);
        for (RawClient client : crowd) {
            assertThat(client.query("LISTEN burst")).isEmpty();
        }
        assertThat(client().query("SELECT pg_notify('burst', n::text) FROM generate_series(1, 8000) n"))
                .isEmpty();
        for (RawClient client : crowd) {
            assertThat(client.readUntil('A', 8000)).isEmpty();
        }
    }

    @Test
    void aValueLargerThanTheHeap() throws IOException {
        RawClient client = client();
        assertThat(client.sync(out -> {
                    parse(out, "", "SELECT $1::text");
                    bind(out, "", "", "x".repeat(150 * MB));
                    FrontendMessages.execute(out, "");
                }))
                .isEmpty();
    }
}
