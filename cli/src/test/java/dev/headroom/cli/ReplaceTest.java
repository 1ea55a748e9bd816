package dev.headroom.cli;

import static dev.headroom.cli.HeadroomProcess.PATIENCE;
import static dev.headroom.cli.Postgres.PASSWORD;
import static dev.headroom.cli.Postgres.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.headroom.embedded.EmbeddedServer;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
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
    private volatile boolean running = true;
    private int port;

    @TempDir
    Path directory;

    @AfterEach
    void stopThreads() {
        running = false;
        threads.shutdownNow();
    }

    private HeadroomProcess start(String user, String shutdownTimeout) throws Exception {
        port = port == 0 ? EmbeddedServer.freePort() : port;
        Path file = Files.writeString(directory.resolve("headroom.toml"), """
                database.url = '%s'
                database.acquire_timeout = '60s'
                fleet.budget = %d
                [proxy]
                listen = %d
                so_reuseport = true
                unix_socket_dir = '%s'
                pidfile = 'pid'
                shutdown_timeout = '%s'
                """.formatted(
                        Postgres.url(user, "postgres"), BUDGET, port, directory, shutdownTimeout));
        return new HeadroomProcess(directory, Map.of(), "serve", "--replace", file.toString());
    }

    private Connection connect(String user) throws SQLException {
        return Postgres.connect("127.0.0.1:" + port, "postgres", user);
    }

    @Test
    void noTransactionIsCutNobodyIsRefusedAndTheBudgetHolds() throws Exception {
        Postgres.execute(
                "create role shared login password '" + PASSWORD + "'",
                "create table halves (half int)",
                "grant all on halves to shared");
        try (var old = start("shared", "60s");
                Connection direct = Postgres.direct("postgres")) {
            old.address();
            Future<Integer> peak = threads.submit(this::sampleConnections);
            List<Future<?>> clients = new ArrayList<>();
            for (int i = 0; i < CLIENTS; i++) {
                clients.add(threads.submit(this::transact));
            }
            await().atMost(PATIENCE).until(() -> Integer.parseInt(value(direct, CONNECTIONS)) > BUDGET / 2);
            awaitMoreCommits();

            try (var next = start("shared", "60s")) {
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
            assertThat(reconnects.get()).isBetween(1, CLIENTS);
            assertThat(value(direct, "select count(*) from halves")).isEqualTo(Integer.toString(2 * commits.get()));
            assertThat(peak.get()).isBetween(1, BUDGET);
        }
    }

    @Test
    void aTransactionThatNeverEndsIsClosedAtTheDeadline() throws Exception {
        try (var old = start("late", "1s")) {
            old.address();
            try (Connection stuck = connect("late")) {
                stuck.setAutoCommit(false);
                value(stuck, "select 1");
                try (var next = start("late", "1s")) {
                    next.address();

                    assertThat(old.exitCode()).isZero();
                    assertThatThrownBy(stuck::commit).isInstanceOf(SQLException.class);
                    connect("late").close();
                }
            }
        }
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
