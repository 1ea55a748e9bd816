package dev.headroom.jdbc;

import static dev.headroom.jdbc.PoolFixture.PID;
import static dev.headroom.jdbc.PoolFixture.SERVER;
import static dev.headroom.jdbc.PoolFixture.SIZE;
import static dev.headroom.jdbc.PoolFixture.direct;
import static dev.headroom.jdbc.PoolFixture.eventually;
import static dev.headroom.jdbc.PoolFixture.isRunning;
import static dev.headroom.jdbc.PoolFixture.run;
import static dev.headroom.jdbc.PoolFixture.terminate;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.headroom.embedded.EmbeddedServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The care that a pool takes of its connections. */
@Tag("external")
class UpkeepTest {
    @RegisterExtension
    final PoolFixture fixture = new PoolFixture();

    @Test
    void aConnectionThatDiedWhileIdleIsReplacedBeforeItIsLent() throws SQLException {
        DataSource pool = fixture.single("jdbc.validate_after=0");
        String pid = run(pool, PID);
        terminate(pid);

        assertThat(run(pool, PID)).isNotEqualTo(pid);
    }

    @Test
    void oneThatDiesInUseMakesThePoolCheckTheOthers() throws SQLException {
        DataSource pool =
                fixture.open(SIZE + 2, "jdbc.validate_after=1h").defaultTenant().writes();
        try (Connection used = pool.getConnection()) {
            terminate(run(pool, PID));
            terminate(run(used, PID));
            assertThatThrownBy(() -> run(used, PID)).isInstanceOf(SQLException.class);
        }

        assertThat(run(pool, "SELECT 1")).isEqualTo("1");
    }

    @Test
    void keepaliveRunsTheTestQueryAndTheMinimumReplacesWhatItFindsDead() {
        Tenant tenant = fixture.open(
                        "tenancy.default_tenant.min_connections=2",
                        "database.idle_timeout=1ms",
                        "jdbc.keepalive=1ms",
                        "jdbc.test_query=SELECT 'still there'")
                .defaultTenant();
        String kept = " FROM pg_stat_activity WHERE query = 'SELECT ''still there'''";
        eventually(() -> assertThat(direct("SELECT count(*)" + kept)).isEqualTo("2"));

        AtomicReference<String> pid = new AtomicReference<>();
        eventually(() -> {
            pid.compareAndSet(null, direct("SELECT pid, pg_terminate_backend(pid)" + kept + " LIMIT 1"));
            assertThat(direct("SELECT count(*)" + kept + " AND pid <> " + pid.get()))
                    .isEqualTo("2");
        });
        assertThat(tenant.stats().orElseThrow().grantedWrites()).isZero();
    }

    @Test
    void aLeakIsLoggedWithTheStackThatBorrowedAndALongHoldWithItsStatement() throws SQLException {
        PrintStream console = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setErr(new PrintStream(log, true, UTF_8));
        try {
            try (Connection held = fixture.single("jdbc.leak_threshold=1ms", "queries.long_hold=1ms")
                    .getConnection()) {
                eventually(() -> assertThat(log.toString(UTF_8))
                        .contains("may have leaked", "aLeakIsLoggedWithTheStackThatBorrowed"));
                assertThat(run(held, "SELECT 1 FROM pg_sleep(0.002) /*job='nightly'*/"))
                        .isEqualTo("1");
            }
            assertThat(log.toString(UTF_8)).contains("is back");
            eventually(() -> assertThat(log.toString(UTF_8))
                    .contains("long hold: a borrower", "tags: job=nightly; text: SELECT ? FROM pg_sleep(?)"));
        } finally {
            System.setErr(console);
        }
    }

    @Test
    void newConnectionsUseThePasswordOfTheMoment(@TempDir Path directory) throws IOException, SQLException {
        Path file = Files.writeString(directory.resolve("password"), "first-secret\r\n");
        try (EmbeddedServer server = EmbeddedServer.startWithPassword("first-secret", Map.of())) {
            Headroom pools = fixture.open(
                    "database.url=postgres://postgres@127.0.0.1:" + server.port(), "jdbc.password_file=" + file);
            Tenant tenant = pools.defaultTenant();
            run(tenant.writes(), "ALTER USER postgres PASSWORD 'second-secret'");
            tenant.retireConnections();
            assertThatThrownBy(tenant.writes()::getConnection)
                    .isInstanceOf(SQLNonTransientConnectionException.class)
                    .hasMessageContaining("password authentication failed")
                    .hasMessageNotContaining("secret");

            Files.writeString(file, "second-secret");

            assertThat(run(tenant.writes(), "SELECT 1")).isEqualTo("1");
            pools.close();
        }
    }

    @Test
    void aSourceOfCredentialsIsAskedForEachConnectionAndMayFailForAWhile() throws SQLException {
        direct("CREATE USER rotated");
        AtomicReference<String> user = new AtomicReference<>();
        Tenant tenant = fixture.open(PoolFixture.builder().credentials(() -> {
                    if (user.compareAndSet(null, "postgres")) {
                        throw new IOException("the vault is sealed");
                    }
                    return new Credentials(user.get(), null);
                }))
                .defaultTenant();
        assertThat(run(tenant.reads(), "SELECT session_user")).isEqualTo("postgres");

        user.set("rotated");
        tenant.retireConnections();

        assertThat(run(tenant.reads(), "SELECT session_user")).isEqualTo("rotated");
    }

    @Test
    void closingRefusesWaitersAndLetsBorrowersFinish() throws Exception {
        Headroom pools = fixture.open(SIZE + 1, "jdbc.close_timeout=1m");
        DataSource pool = pools.defaultTenant().writes();
        Connection held = pool.getConnection();
        Future<Connection> waiter = fixture.inBackground(pool::getConnection);
        eventually(() -> assertThat(pools.defaultTenant().stats().orElseThrow().waiting())
                .isOne());

        Future<Boolean> closing = fixture.inBackground(() -> {
            pools.close();
            return true;
        });

        assertThatThrownBy(waiter::get).hasMessageContaining("closed");
        assertThatThrownBy(pool::getConnection).hasMessageContaining("closed");
        String pid = run(held, PID);
        assertThat(closing).isNotDone();
        try (Connection observer = SERVER.connect(PoolFixture.HOME)) {
            held.close();
            closing.get();
            assertThat(run(observer, "SELECT 1 FROM pg_stat_activity WHERE pid = " + pid))
                    .isNull();
        }
    }

    @Test
    void closingEndsAStatementThatOutlastsItsPatience() throws Exception {
        Headroom pools = fixture.open();
        Connection held = pools.defaultTenant().writes().getConnection();
        String pid = run(held, PID);
        Future<String> sleeper = fixture.inBackground(() -> run(held, "SELECT pg_sleep(600)"));
        eventually(() -> assertThat(direct("SELECT wait_event FROM pg_stat_activity WHERE pid = " + pid))
                .isEqualTo("PgSleep"));

        pools.close();

        assertThatThrownBy(sleeper::get).hasCauseInstanceOf(SQLException.class);
        eventually(() -> assertThat(isRunning(pid)).isFalse());
        held.close();
    }
}
