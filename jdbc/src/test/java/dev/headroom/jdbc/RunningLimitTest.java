package dev.headroom.jdbc;

import static dev.headroom.jdbc.PoolFixture.HOME;
import static dev.headroom.jdbc.PoolFixture.SERVER;
import static dev.headroom.jdbc.PoolFixture.SIZE;
import static dev.headroom.jdbc.PoolFixture.direct;
import static dev.headroom.jdbc.PoolFixture.eventually;
import static dev.headroom.jdbc.PoolFixture.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Each test starts on a pool of 8 whose slow reads hold their share, 5, and are stuck on a lock. */
@Timeout(120)
class RunningLimitTest {
    private static final String SLOW =
            "SELECT current_setting('transaction_read_only') FROM running_report, pg_sleep(0.04)";

    @RegisterExtension
    final PoolFixture fixture = new PoolFixture();

    private final List<Future<String>> stuck = new ArrayList<>();
    private Tenant tenant;
    private Connection locker;

    @BeforeEach
    void fillTheShareOfSlowReads() throws SQLException {
        direct("CREATE TABLE IF NOT EXISTS running_report AS SELECT generate_series(1, 2)");
        tenant = fixture.open(SIZE + 8).defaultTenant();
        run(tenant.reads(), SLOW);
        for (int i = 0; i < 100; i++) {
            run(tenant.reads(), "SELECT 1");
        }
        locker = SERVER.connect(HOME);
        run(locker, "BEGIN; LOCK running_report");
        for (int i = 1; i <= 5; i++) {
            stuck.add(fixture.inBackground(() -> run(tenant.reads(), SLOW)));
        }
        eventually(() -> assertThat(direct(
                        "SELECT count(*) FROM pg_locks WHERE relation = 'running_report'::regclass AND NOT granted"))
                .isEqualTo("5"));
    }

    @AfterEach
    void finish() throws Exception {
        locker.close();
        for (Future<String> read : stuck) {
            assertThat(read.get()).isEqualTo("off");
        }
        eventually(() -> assertThat(tenant.stats().orElseThrow()).matches(pool -> pool.leased() + pool.waiting() == 0));
    }

    private void awaitHeld(int count) {
        eventually(() -> assertThat(tenant.stats().orElseThrow())
                .matches(pool -> pool.waiting() == count && pool.leased() == 5));
    }

    @Test
    void aSlowReadWaitsWithoutItsConnectionAndKeepsWhatItsBorrowerHadSet() throws Exception {
        Future<String> prepared = fixture.inBackground(() -> {
            try (Connection connection = tenant.writes().getConnection()) {
                connection.setAutoCommit(false);
                connection.setReadOnly(true);
                try (PreparedStatement statement = connection.prepareStatement(SLOW)) {
                    return connection.getAutoCommit() + " " + rows(statement.executeQuery());
                }
            }
        });
        awaitHeld(1);
        Future<String> plain = fixture.inBackground(() -> {
            try (Connection connection = tenant.reads().getConnection();
                    Statement statement = connection.createStatement()) {
                statement.setMaxRows(1);
                statement.setQueryTimeout(77);
                return rows(statement.executeQuery(SLOW)) + " " + statement.getQueryTimeout();
            }
        });
        awaitHeld(2);

        assertThat(run(tenant.reads(), "SELECT 1")).isEqualTo("1");
        locker.close();

        assertThat(prepared.get()).isEqualTo("false [on, on]");
        assertThat(plain.get()).isEqualTo("[off] 77");
    }

    @Test
    void aBorrowThatHasBegunIsNeverHeldAndKeepsItsSession() throws Exception {
        try (Connection connection = tenant.writes().getConnection()) {
            run(connection, "SET lock_timeout = '10ms'");

            assertThatThrownBy(() -> run(connection, SLOW)).hasMessageContaining("lock timeout");
        }
    }

    @Test
    void aBorrowThatWaitsIsNotClosed() throws Exception {
        try (Connection connection = tenant.writes().getConnection()) {
            Future<String> held = fixture.inBackground(() -> run(connection, SLOW));
            awaitHeld(1);

            assertThat(connection.isClosed()).isFalse();
            locker.close();

            assertThat(held.get()).isEqualTo("off");
        }
    }

    @Test
    void aStatementThatIsCancelledWhileItWaitsDoesNotRun() throws Exception {
        try (Connection connection = tenant.writes().getConnection();
                Statement statement = connection.createStatement()) {
            Future<Boolean> held = fixture.inBackground(() -> statement.execute(SLOW));
            awaitHeld(1);

            statement.cancel();
            locker.close();

            assertThatThrownBy(held::get)
                    .cause()
                    .isInstanceOfSatisfying(
                            SQLException.class, e -> assertThat(e.getSQLState()).isEqualTo("57014"));
            assertThat(statement.execute("SELECT 1")).isTrue();
        }
    }

    @Test
    void closingABorrowWhileItWaitsHarmsNoOtherBorrower() throws Exception {
        Connection connection = tenant.writes().getConnection();
        Future<String> held = fixture.inBackground(() -> run(connection, SLOW));
        awaitHeld(1);

        try (Connection next = tenant.writes().getConnection()) {
            connection.close();
            assertThat(run(next, "SELECT 1")).isEqualTo("1");
        }
        locker.close();

        assertThatThrownBy(held::get).hasMessageContaining("returned to the pool");
    }

    private static List<String> rows(ResultSet rows) throws SQLException {
        List<String> values = new ArrayList<>();
        while (rows.next()) {
            values.add(rows.getString(1));
        }
        return values;
    }
}
