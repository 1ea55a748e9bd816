package dev.headroom.contract;

import static dev.headroom.contract.Postgres.eventually;
import static dev.headroom.contract.Postgres.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.headroom.jdbc.Headroom;
import dev.headroom.jdbc.Tenant;
import dev.headroom.jdbc.UnknownTenantException;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The JDBC pool behind a pooler in transaction mode, which has one server connection for each database. */
abstract class PoolerContract {
    private static final String PID = "SELECT pg_backend_pid()";

    Headroom pools;
    private int port;

    /** Returns its port. */
    abstract int startPooler() throws IOException;

    abstract void stopPooler() throws InterruptedException;

    @BeforeEach
    void start() throws IOException {
        port = startPooler();
        pools = builder().build();
    }

    Headroom.Builder builder() {
        return Headroom.builder()
                .url(Postgres.url("postgres"))
                .set("database.pooler.url", "postgres://127.0.0.1:" + port)
                .set("database.acquire_timeout", "1m");
    }

    @AfterEach
    void stop() throws InterruptedException {
        pools.close();
        stopPooler();
    }

    @Test
    void tenantsShareThePoolersConnectionWhileThePlatformPoolHasItsOwn() throws SQLException {
        for (Tenant tenant : List.of(pools.tenant("a"), pools.defaultTenant())) {
            try (Connection first = tenant.writes().getConnection();
                    Connection second = tenant.writes().getConnection()) {
                assertThat(value(first, "SELECT current_database()")).isEqualTo(tenant.name());
                assertThat(value(first, PID)).isEqualTo(value(second, PID));
            }
        }
        try (Connection first = pools.platform().getConnection();
                Connection second = pools.platform().getConnection()) {
            assertThat(value(first, PID)).isNotEqualTo(value(second, PID));
        }
    }

    @Test
    void aNamedTenantHasTheSmallerSizeAndTheDefaultOneKeepsItsOwn() throws SQLException {
        pools.tenant("a").reads().getConnection().close();
        pools.defaultTenant().reads().getConnection().close();

        eventually(() ->
                assertThat(pools.tenant("a").stats().orElseThrow().allowance()).isEqualTo(2));
        assertThat(pools.defaultTenant().stats().orElseThrow().allowance()).isEqualTo(32);
    }

    @Test
    void statementsThatAreUsedOftenWorkFromConnectionsThatShareABackend() throws SQLException {
        try (Connection first = pools.tenant("a").reads().getConnection();
                Connection second = pools.tenant("a").reads().getConnection()) {
            for (int use = 0; use < 16; use++) {
                int plus = use % 2;
                try (PreparedStatement statement =
                        (plus == 0 ? first : second).prepareStatement("SELECT ? + " + plus + " FROM pg_am")) {
                    statement.setInt(1, use);
                    ResultSet rows = statement.executeQuery();
                    assertThat(rows.next()).isTrue();
                    assertThat(rows.getInt(1)).isEqualTo(use + plus);
                }
            }
        }
    }

    @Test
    void aBorrowersSettingAndOpenTransactionAreGoneForTheNext() throws SQLException {
        try (Connection connection = pools.tenant("a").writes().getConnection()) {
            connection.setAutoCommit(false);
            value(connection, "SELECT set_config('work_mem', '77kB', true)");
            connection.createStatement().execute("CREATE TABLE uncommitted ()");
        }

        assertThat(pools.tenant("a")
                        .reads()
                        .query(
                                "SELECT concat(current_setting('work_mem'), to_regclass('uncommitted')) AS v",
                                row -> row.getString("v")))
                .containsExactly("4MB");
    }

    @Test
    void anUnknownTenantIsStillATypedError() {
        assertThatThrownBy(() -> pools.tenant("nobody").reads().getConnection())
                .isInstanceOf(UnknownTenantException.class);
    }
}
