package dev.headroom.cli;

import static dev.headroom.cli.HeadroomProcess.PATIENCE;
import static dev.headroom.cli.Postgres.PASSWORD;
import static dev.headroom.cli.Postgres.value;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assumptions.assumeThat;
import static org.awaitility.Awaitility.await;

import dev.headroom.embedded.EmbeddedServer;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A shared proxy is restarted under load, with real processes. */
@Tag("external")
class ReplaceTest {
    private static final int BUDGET = 16;
    private static final int CLIENTS = 24;
    private static final String CONNECTIONS = "select count(*) from pg_stat_activity where usename = 'shared'";

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final AtomicInteger commits = new AtomicInteger();
    private final AtomicInteger reconnects = new AtomicInteger();
    private final List<HeadroomProcess> started = new ArrayList<>();
    private volatile boolean running = true;
    private int port;

    @TempDir
    Path directory;

    @AfterEach
    void stopThreads() {
        running = false;
        threads.shutdownNow();
        started.forEach(HeadroomProcess::close);
    }

    private String configure(String user, String... more) throws Exception {
        port = port == 0 ? EmbeddedServer.freePort() : port;
        return Files.writeString(
                        directory.resolve("headroom.toml"),
                        """
                database.url = '%s'
                database.acquire_timeout = '60s'
                [proxy]
                listen = %d
                unix_socket_dir = '%s'
                pidfile = 'pid'
                """.formatted(Postgres.url(user, "postgres"), port, directory) + String.join("\n", more))
                .toString();
    }

    private HeadroomProcess start(String file) throws Exception {
        HeadroomProcess process = new HeadroomProcess(directory, Map.of(), "serve", "--replace", file);
        started.add(process);
        return process;
    }

    private HeadroomProcess serving(String file) throws Exception {
        HeadroomProcess process = start(file);
        process.address();
        return process;
    }

    private static long descriptorsOf(HeadroomProcess process) throws IOException {
        try (Stream<Path> open = Files.list(Path.of("/proc/" + process.pid() + "/fd"))) {
            return open.filter(descriptor -> !Files.isRegularFile(descriptor)).count();
        }
    }

    private Connection connect(String user) throws SQLException {
        return Postgres.connect("127.0.0.1:" + port, "postgres", user);
    }

    @Test
    void noClientNoticesAndTheBudgetHolds() throws Exception {
        Postgres.execute(
                "create role shared login password '" + PASSWORD + "'",
                "create table halves (half int)",
                "grant all on halves to shared");
        String file = configure("shared", "[fleet]", "budget = " + BUDGET);
        try (var old = start(file);
                Connection direct = Postgres.direct("postgres")) {
            old.address();
            Future<Integer> peak = threads.submit(this::sampleConnections);
            List<Future<?>> clients = new ArrayList<>();
            for (int i = 0; i < CLIENTS; i++) {
                clients.add(threads.submit(this::transact));
            }
            await().atMost(PATIENCE).until(() -> Integer.parseInt(value(direct, CONNECTIONS)) > BUDGET / 2);
            awaitMoreCommits();

            try (var next = start(file)) {
                next.address();
                assertThat(old.exitCode()).isZero();
                awaitMoreCommits();
                running = false;
                for (Future<?> client : clients) {
                    client.get();
                }

                assertThat(directory.resolve("pid")).hasContent(Long.toString(next.pid()));
                SocketChannel.open(UnixDomainSocketAddress.of(directory.resolve(".s.PGSQL." + port)))
                        .close();
            }
            assertThat(reconnects).hasValue(0);
            assertThat(value(direct, "select count(*) from halves")).isEqualTo(Integer.toString(2 * commits.get()));
            assertThat(peak.get()).isBetween(1, BUDGET);
        }
    }

    @Test
    void aTransactionThatNeverEndsIsClosedAtTheDeadline() throws Exception {
        String file = configure("late", "handover_timeout = '1s'", "shutdown_timeout = '1s'");
        try (var old = start(file)) {
            old.address();
            try (Connection stuck = connect("late")) {
                stuck.setAutoCommit(false);
                value(stuck, "select 1");
                try (var next = start(file)) {
                    next.address();

                    assertThat(old.exitCode()).isZero();
                    assertThatThrownBy(stuck::commit).isInstanceOf(SQLException.class);
                    connect("late").close();
                }
            }
        }
    }

    /** As when systemd stops the service. */
    @Test
    void aSignalToBothProcessesLetsATransactionInTheOldOneFinish() throws Exception {
        String file = configure("late", "shutdown_timeout = '60s'");
        HeadroomProcess old = serving(file);
        try (Connection client = connect("late")) {
            client.setAutoCommit(false);
            value(client, "select 1");

            serving(file).signal("INT");
            old.awaitOutput("the process that replaced this one is stopping");
            old.signal("INT");

            assertThat(old.awaitOutput("stopping on SIGINT, (.*)").group(1))
                    .isEqualTo("closing clients between transactions");
            client.commit();
            assertThat(old.exitCode()).isZero();
        }
    }

    @Test
    void tenUpgradesInARowLeakNoDescriptor() throws Exception {
        String file = configure("late", "[tenancy.default_tenant]", "max_connections = 1");
        HeadroomProcess current = serving(file);
        List<Long> counts = new ArrayList<>();
        try (Connection client = connect("late")) {
            client.createStatement().execute("SET work_mem = '3MB'");
            for (int i = 0; i < 10; i++) {
                HeadroomProcess old = current;
                current = serving(file);
                assertThat(old.exitCode()).isZero();
                assertThat(value(client, "SHOW work_mem")).isEqualTo("3MB");
                counts.add(descriptorsOf(current));
            }
            HeadroomProcess last = current;
            await().atMost(PATIENCE)
                    .untilAsserted(() -> assertThat(descriptorsOf(last)).isLessThanOrEqualTo(Collections.min(counts)));
        }
    }

    @Test
    void whicheverProcessDiesTheOtherServesWithEveryAcknowledgedWrite() throws Exception {
        Postgres.execute("create table acknowledged (n int)", "grant all on acknowledged to late");
        String file = configure("late");
        HeadroomProcess old = serving(file);
        Future<List<Integer>> writer = threads.submit(this::writeThroughDeaths);
        try (Connection staying = connect("late");
                Connection direct = Postgres.direct("postgres")) {
            staying.setAutoCommit(false);
            value(staying, "select 1");

            serving(file).close();
            await().atMost(PATIENCE)
                    .untilAsserted(() -> assertThat(directory.resolve("pid")).hasContent(Long.toString(old.pid())));
            connect("late").close();
            awaitMoreCommits();
            assertThat(value(staying, "select 2")).isEqualTo("2");

            serving(file);
            old.close();
            old.exitCode();
            connect("late").close();
            awaitMoreCommits();

            running = false;
            List<Integer> acknowledged = writer.get();
            List<Integer> written = Stream.of(value(direct, "select string_agg(n::text, ',') from acknowledged")
                            .split(","))
                    .map(Integer::valueOf)
                    .toList();
            assertThat(new HashSet<>(written)).hasSameSizeAs(written).containsAll(acknowledged);
        }
    }

    private List<Integer> writeThroughDeaths() {
        List<Integer> acknowledged = new ArrayList<>();
        for (int n = 0; running; n++) {
            try (Connection client = connect("late")) {
                for (; running; n++) {
                    value(client, "insert into acknowledged values (" + n + ") returning pg_sleep(0.001)");
                    acknowledged.add(n);
                    commits.incrementAndGet();
                }
            } catch (SQLException disconnected) {
                reconnects.incrementAndGet();
            }
        }
        return acknowledged;
    }

    /** The unit's ExecReload, with the variables that systemd gives it, and a socket in the place of systemd's. */
    @Test
    void underSystemdTheOldProcessNamesTheNewOneAsMain() throws Exception {
        String file = configure("late");
        Files.writeString(Path.of(file), Files.readString(Path.of(file)).replace("pidfile = 'pid'", ""));
        String socket = directory.resolve("notify").toString();
        Path script = Files.copy(
                Path.of("src/main/sh/reload.sh"),
                Files.createDirectory(directory.resolve("lib")).resolve("reload.sh"));
        HeadroomProcess.install(Files.createDirectory(directory.resolve("bin")).resolve("headroom"));
        try (Datagrams systemd = new Datagrams(socket, directory);
                var old = new HeadroomProcess(directory, Map.of("NOTIFY_SOCKET", socket), "serve", file)) {
            assertThat(systemd.next()).isEqualTo("READY=1");
            ProcessBuilder reload = new ProcessBuilder("sh", script.toString())
                    .redirectErrorStream(true)
                    .redirectOutput(directory.resolve("journal").toFile());
            reload.environment()
                    .putAll(Map.of(
                            "NOTIFY_SOCKET",
                            socket,
                            "MAINPID",
                            Long.toString(old.pid()),
                            "CONFIG",
                            file,
                            "RUNTIME_DIRECTORY",
                            directory.toString()));
            assertThat(reload.start().waitFor()).isZero();
            assertThat(List.of(systemd.next().split(" ", -1)[0], systemd.next()))
                    .containsExactly("RELOADING=1", "READY=1");

            try (Connection client = connect("late")) {
                Path request = Files.createDirectory(directory.resolve("upgrade"));
                assertThat(reload.start().waitFor()).isZero();
                ProcessHandle next = ProcessHandle.of(
                                Long.parseLong(systemd.next().replace("MAINPID=", "")))
                        .orElseThrow();
                try {
                    assertThat(old.exitCode()).isZero();
                    assertThat(value(client, "select 1")).isEqualTo("1");
                    assertThat(request).doesNotExist();
                    assertThat(directory.resolve("journal")).content().contains("listening on");
                    HeadroomProcess.signal("HUP", next.pid());
                    assertThat(List.of(systemd.next(), systemd.next())).noneMatch(state -> state.contains("STOPPING"));
                } finally {
                    next.destroyForcibly();
                }
            }
        }
    }

    @Test
    void aProcessOfAnotherUserGetsNothing() throws Exception {
        assumeThat(System.getProperty("user.name")).isEqualTo("root");
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
        String file = configure("late");
        HeadroomProcess old = serving(file);
        try (Connection client = connect("late");
                var other = new HeadroomProcess(directory, Map.of(), "serve", "--replace", "-u", "nobody", file)) {
            assertThat(other.exitCode()).isEqualTo(3);
            assertThat(other.output()).contains("it runs as another user");
            assertThat(List.of(answerToHello(old, 0), answerToHello(old, 65534)))
                    .containsExactly("R", "");
            assertThat(value(client, "select 1")).isEqualTo("1");
            assertThat(directory.resolve("pid")).hasContent(Long.toString(old.pid()));
        }
    }

    /** The type of the first message for a process that skips the checks which a proxy would make itself. */
    private static String answerToHello(HeadroomProcess proxy, int user) throws IOException {
        Process asker = new ProcessBuilder("/usr/bin/python3", "-c", """
                import os, socket, struct
                os.setuid(%d)
                s = socket.socket(socket.AF_UNIX)
                s.connect('\\0headroom-%d')
                try:
                    socket.send_fds(s, [b'x'], [s.fileno()])
                    s.sendall(b'H' + struct.pack('>iqi', 16, 999, 0))
                    print(s.recv(1).decode(), end='')
                except ConnectionError:
                    pass
                """.formatted(user, proxy.pid()))
                .redirectErrorStream(true)
                .start();
        return new String(asker.getInputStream().readAllBytes(), UTF_8);
    }

    private void awaitMoreCommits() {
        int enough = commits.get() + 500;
        await().atMost(PATIENCE).until(() -> commits.get() > enough);
    }

    /** As an application's pool does: keeps its connection, and replaces one that turns out to be closed. */
    private Void transact() throws SQLException {
        while (running) {
            try (Connection client = connect("shared")) {
                client.setAutoCommit(false);
                while (running && begin(client)) {
                    value(client, "select pg_sleep(0.01)");
                    value(client, "insert into halves values (2) returning half");
                    client.commit();
                    commits.incrementAndGet();
                }
            }
        }
        return null;
    }

    private boolean begin(Connection client) throws SQLException {
        try {
            value(client, "insert into halves values (1) returning half");
            return true;
        } catch (SQLException e) {
            // A request that crosses the goodbye can be answered by a reset, which overtakes it.
            assertThat(e.getSQLState()).isIn("57P01", "08006");
            reconnects.incrementAndGet();
            return false;
        }
    }

    private int sampleConnections() throws Exception {
        int peak = 0;
        try (Connection direct = Postgres.direct("postgres")) {
            while (running) {
                String count = value(direct, CONNECTIONS);
                peak = Math.max(peak, Integer.parseInt(count));
                value(direct, "select pg_sleep(0.01)");
            }
        }
        return peak;
    }
}
