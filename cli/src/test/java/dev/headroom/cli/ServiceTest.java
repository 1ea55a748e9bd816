package dev.headroom.cli;

import static dev.headroom.cli.HeadroomProcess.PATIENCE;
import static dev.headroom.cli.Postgres.PASSWORD;
import static dev.headroom.cli.Postgres.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assumptions.assumeThat;
import static org.awaitility.Awaitility.await;

import dev.headroom.embedded.EmbeddedServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Started and signalled as PgBouncer is. */
class ServiceTest {
    @TempDir
    Path directory;

    private Path pidFile;
    private Path logFile;
    private String address;

    @BeforeEach
    void choosePlaces() throws IOException {
        pidFile = directory.resolve("pid");
        logFile = directory.resolve("log");
        address = "127.0.0.1:" + EmbeddedServer.freePort();
    }

    private String ini(String... more) throws Exception {
        Path users = Files.writeString(directory.resolve("users"), "\"postgres\" \"" + PASSWORD + "\"");
        String text = """
                [databases]
                postgres = host=127.0.0.1 port=%d
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = %s
                unix_socket_dir =
                pool_mode = transaction
                admin_users = postgres
                auth_file = %s
                pidfile = %s
                logfile = %s
                """.formatted(Postgres.port(), address.split(":", -1)[1], users, pidFile, logFile);
        return Files.writeString(directory.resolve("pgbouncer.ini"), text + String.join("\n", more))
                .toString();
    }

    private HeadroomProcess start(String... args) throws IOException {
        return new HeadroomProcess(directory, Map.of(), args);
    }

    private Connection connect() throws SQLException {
        return Postgres.connect(address, "postgres", "postgres");
    }

    private void awaitLog(String text) {
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(logFile).content().contains(text));
    }

    private void awaitRefusal() {
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThatThrownBy(() -> connect().close()).hasMessageContaining("refused"));
    }

    @Test
    void aQuietProcessKeepsItsPidfileReopensItsLogAndQuitsAtOnce() throws Exception {
        Files.writeString(pidFile, "999999999\n");
        try (var headroom = start("--quiet", ini())) {
            awaitLog("listening on " + address);
            assertThat(pidFile).hasContent(Long.toString(headroom.pid()));

            Files.move(logFile, directory.resolve("log.1"));
            headroom.signal("HUP");
            await().atMost(PATIENCE).until(() -> Files.exists(logFile));

            try (Connection client = connect()) {
                client.setAutoCommit(false);
                value(client, "select 1");
                headroom.signal("QUIT");
                assertThat(headroom.exitCode()).isZero();
            }
            assertThat(logFile).content().contains("stopping on SIGQUIT").doesNotContain("listening");
            assertThat(pidFile).doesNotExist();
            assertThat(headroom.output()).isEmpty();
        }
    }

    @Test
    void usr1HoldsRequestsUntilUsr2() throws Exception {
        try (var headroom = start(ini())) {
            headroom.address();
            try (Connection client = connect();
                    Connection direct = Postgres.direct("postgres")) {
                headroom.signal("USR1");
                headroom.awaitOutput("pausing");
                var request = new FutureTask<>(() -> value(client, "select clock_timestamp()"));
                new Thread(request).start();
                headroom.signal("USR1");
                headroom.awaitOutput("paused already");
                String beforeResuming = value(direct, "select clock_timestamp()");

                headroom.signal("USR2");

                assertThat(request.get()).isGreaterThan(beforeResuming);
            }
        }
    }

    @Tag("external")
    @Test
    void termWaitsForClientsToLeave() throws Exception {
        try (var headroom = start(ini())) {
            headroom.address();
            try (Connection client = connect()) {
                headroom.signal("TERM");
                awaitRefusal();
                assertThat(value(client, "select 1")).isEqualTo("1");
            }
            assertThat(headroom.exitCode()).isZero();
        }
    }

    @Tag("external")
    @Test
    void intWaitsForTransactionsButNotForIdleClients() throws Exception {
        try (var headroom = start(ini())) {
            headroom.address();
            try (Connection idle = connect();
                    Connection busy = connect()) {
                busy.setAutoCommit(false);
                value(busy, "select 1");
                headroom.signal("INT");
                awaitRefusal();
                assertThat(value(busy, "select 2")).isEqualTo("2");
                busy.commit();

                assertThat(headroom.exitCode()).isZero();
                assertThat(idle.isValid(5)).isFalse();
            }
        }
    }

    @Tag("external")
    @ParameterizedTest
    @ValueSource(strings = {"INT", "TERM"})
    void aSecondSignalStopsAtOnce(String signal) throws Exception {
        try (var headroom = start(ini())) {
            headroom.address();
            try (Connection busy = connect()) {
                busy.setAutoCommit(false);
                value(busy, "select 1");
                headroom.signal(signal);
                awaitRefusal();
                headroom.signal(signal);

                assertThat(headroom.exitCode()).isZero();
            }
        }
    }

    @Tag("external")
    @Test
    void aDaemonServesOnceItsStarterHasReturnedAndASecondOneIsRefused() throws Exception {
        try (var starter = start("-d", ini())) {
            assertThat(starter.exitCode()).isZero();
            assertThat(starter.output()).isEmpty();
        }
        ProcessHandle daemon = ProcessHandle.of(
                        Long.parseLong(Files.readString(pidFile).strip()))
                .orElseThrow();
        try (var second = start("--daemon", ini());
                Connection client = connect()) {
            assertThat(second.exitCode()).isEqualTo(1);
            assertThat(second.output()).contains("names process " + daemon.pid());
            assertThat(value(client, "select 1")).isEqualTo("1");
            assertThat(Path.of("/proc/" + daemon.pid() + "/status"))
                    .content()
                    .containsPattern("NSsid:.*\\s" + daemon.pid() + "\n");

            HeadroomProcess.signal("QUIT", daemon.pid());
            awaitLog("stopped");
            assertThat(pidFile).doesNotExist();
        } finally {
            daemon.destroyForcibly();
        }
    }

    @Tag("external")
    @Test
    void aProcessThatCannotHandOverDrainsEvenASessionThatPgBouncerWouldWaitFor() throws Exception {
        String ini = ini("so_reuseport = 1", "pool_mode = session");
        try (var old = start("--set", "proxy.transport=nio", ini)) {
            old.address();
            try (Connection idle = connect()) {
                value(idle, "select 1");
                try (var next = start("--replace", ini)) {
                    assertThat(old.exitCode()).isZero();
                    assertThat(next.output()).contains("cannot take over the clients of process " + old.pid());
                    assertThat(pidFile).hasContent(Long.toString(next.pid()));
                    connect().close();
                }
            }
        }
    }

    @Tag("external")
    @Test
    void replacingLeavesAloneAProgramThatHasInheritedThePid() throws Exception {
        Process bystander = new ProcessBuilder("sleep", "600").start();
        Files.setLastModifiedTime(Files.writeString(pidFile, bystander.pid() + "\n"), FileTime.fromMillis(0));
        try (var next = start("--replace", ini("so_reuseport = 1"))) {
            assertThat(next.exitCode()).isEqualTo(1);
            assertThat(next.output()).contains("started after it was written");
            assertThat(bystander.isAlive()).isTrue();
        } finally {
            bystander.destroyForcibly();
        }
    }

    @Tag("external")
    @Test
    void aDaemonNeedsSomewhereToLog() throws Exception {
        try (var starter = start("-d", ini("logfile ="))) {
            assertThat(starter.exitCode()).isEqualTo(2);
            assertThat(starter.output()).contains("either logfile or syslog");
        }
    }

    @Tag("external")
    @Test
    void rootBecomesTheUserOfTheFlagBeforeItCreatesAnything() throws Exception {
        assumeThat(System.getProperty("user.name")).isEqualTo("root");
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
        try (var headroom = start("-u", "nobody", ini("user = somebody-else"))) {
            headroom.address();
            try (Connection client = connect();
                    var threads = Files.list(Path.of("/proc/" + headroom.pid() + "/task"))) {
                assertThat(value(client, "select 1")).isEqualTo("1");
                assertThat(threads)
                        .allSatisfy(thread -> assertThat(thread.resolve("status"))
                                .content()
                                .containsPattern("Uid:(\t65534){4}\nGid:(\t65534){4}\n")
                                .containsPattern("Groups:\t65534 ?\n"));
            }
            assertThat(Files.getOwner(logFile).getName()).isEqualTo("nobody");
            assertThat(Files.getOwner(pidFile).getName()).isEqualTo("nobody");
        }
    }

    @Tag("external")
    @Test
    void anUnknownUserStopsStartUp() throws Exception {
        try (var headroom = start(ini("user = somebody-else"))) {
            assertThat(headroom.exitCode()).isEqualTo(1);
            assertThat(headroom.output()).contains("no user somebody-else");
        }
    }

    @Tag("external")
    @ParameterizedTest
    @ValueSource(strings = {"", "@"})
    void systemdHearsOfEachState(String namespace) throws Exception {
        String socket = namespace + directory.resolve("notify");
        try (var systemd = new Datagrams(socket, directory);
                var headroom = new HeadroomProcess(directory, Map.of("NOTIFY_SOCKET", socket), ini())) {
            assertThat(systemd.next()).isEqualTo("READY=1");
            connect().close();

            long before = System.nanoTime() / 1000;
            ini("pool_mode = wrong");
            headroom.signal("HUP");
            assertThat(Long.parseLong(systemd.next().replace("RELOADING=1 MONOTONIC_USEC=", "")))
                    .isBetween(before, System.nanoTime() / 1000);
            assertThat(systemd.next()).isEqualTo("READY=1");

            headroom.signal("INT");
            assertThat(systemd.next()).isEqualTo("STOPPING=1");
            assertThat(headroom.exitCode()).isZero();
        }
    }

    /** In a mount namespace whose /dev/log is the test's own socket. */
    @Tag("external")
    @Test
    void syslogGetsTheFacilityAndIdent() throws Exception {
        assumeThat(new ProcessBuilder("unshare", "-rm", "true").start().waitFor())
                .as("mount namespaces are allowed")
                .isZero();
        Path dev = Files.createDirectory(directory.resolve("dev"));
        String mounts = "for d in null random urandom; do : >$0/$d; mount --bind /dev/$d $0/$d; done;"
                + " mount --rbind $0 /dev; exec \"$@\"";
        try (var syslog = new Datagrams(dev.resolve("log").toString(), directory);
                var headroom = new HeadroomProcess(
                        List.of("unshare", "-rm", "sh", "-ec", mounts, dev.toString()),
                        directory,
                        Map.of(),
                        ini("syslog = 1", "syslog_ident = pool%s", "syslog_facility = local3"))) {
            assertThat(syslog.next()).startsWith("<158>").contains("pool%s[" + headroom.pid() + "]: listening on");
        }
    }
}
