package dev.headroom.contract;

import static dev.headroom.contract.Postgres.HOME;
import static dev.headroom.contract.Postgres.eventually;
import static dev.headroom.contract.Postgres.value;
import static dev.headroom.contract.Replicas.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.PoolStats;
import dev.headroom.jdbc.Tenant;
import java.io.ByteArrayInputStream;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class JdbcReplicaReadsTest extends ReplicaReadsContract {
    @Override
    FrontEnd open(String url, List<String> settings) {
        return JdbcFrontEnd.at(url, settings);
    }

    @Override
    Connection connect() throws SQLException {
        return front.connect(HOME, Lane.READ);
    }

    @Test
    void onlyReadsMoveAndThoseTakeNothingOfThePrimarysPool() throws Exception {
        start(at(PRIMARY) + "," + at(REPLICA), "database.max_staleness=1h", "jdbc.auto_commit=false");
        Tenant tenant = ((JdbcFrontEnd) front).headroom().defaultTenant();
        String sql = "SELECT " + SERVER + " AS server FROM item WHERE id = ?";
        eventually(() -> assertThat(tenant.reads().query(sql, row -> row.getString("server"), 1))
                .containsExactly("replica"));
        assertThat(tenant.writes().query(sql, row -> row.getString("server"), 1))
                .containsExactly("primary");

        Connection connection = connect();
        assertThat(value(connection, WHERE)).isEqualTo("replica");
        assertThat(tenant.stats().map(PoolStats::leasedReads)).contains(0);
        connection.close();

        assertThatThrownBy(() -> value(connection, WHERE)).hasFieldOrPropertyWithValue("SQLState", "08003");
        assertThat(front.pools()).containsOnlyKeys(HOME);
    }

    @Test
    void aParameterCountsAsItWasWhenItWasSet() throws Exception {
        start();
        try (Connection connection = connect();
                PreparedStatement echo = connection.prepareStatement("SELECT ?::bytea FROM item WHERE id = 1")) {
            byte[] bytes = {1};
            echo.setBytes(1, bytes);
            bytes[0] = 2;
            ResultSet rows = echo.executeQuery();
            assertThat(rows.next() ? rows.getBytes(1) : null).containsExactly(1);

            echo.setBinaryStream(1, new ByteArrayInputStream(new byte[] {3}));
            rows = echo.executeQuery();
            assertThat(rows.next() ? rows.getBytes(1) : null).containsExactly(3);
            assertThat(echo.getConnection()).isSameAs(connection);
        }
    }

    @Test
    void aBorrowGivesItsReplicaBackBeforeItWaitsForThePrimary() throws Exception {
        start(at(PRIMARY) + "," + at(REPLICA), "database.max_connections=2", "database.max_staleness=1h");
        Connection other = own(front.connect(HOME, Lane.WRITE));
        value(other, WHERE);
        eventually(() -> {
            try (Connection connection = connect();
                    PreparedStatement read = connection.prepareStatement(WHERE)) {
                try (ResultSet rows = read.executeQuery()) {
                    assertThat(rows.next() ? rows.getString(1) : "").isEqualTo("replica");
                }

                assertThat(value(connection, "SELECT n FROM scratch")).isEqualTo("1");
                assertThat(read.executeQuery().next()).isTrue();
            }
        });
    }

    @Test
    void aCancelEndsAReadThatStillWaitsForItsServer() throws Exception {
        start(
                at(PRIMARY) + "," + at(REPLICA),
                "tenancy.default_tenant.max_connections=1",
                "database.acquire_timeout=60s",
                "database.max_staleness=1h");
        awaitReadsOn("replica");
        Tenant tenant = ((JdbcFrontEnd) front).headroom().defaultTenant();
        Connection holder = front.connect(HOME, Lane.WRITE);
        try (Connection connection = connect();
                PreparedStatement read = connection.prepareStatement("SELECT n FROM scratch")) {
            Future<ResultSet> rows = ForkJoinPool.commonPool().submit(() -> read.executeQuery());
            eventually(() ->
                    assertThat(tenant.stats().map(PoolStats::waitingReads)).contains(1));

            read.cancel();
            holder.close();

            assertThatThrownBy(rows::get).rootCause().hasFieldOrPropertyWithValue("SQLState", "57014");
            assertThat(read.executeQuery().next()).isTrue();
        }
    }

    @Test
    void aResultStaysOpenWhenItsStatementMoves() throws Exception {
        start(at(PRIMARY) + "," + at(REPLICA), "database.max_staleness=1h");
        awaitReadsOn("replica");
        try (Connection connection = connect();
                PreparedStatement read =
                        connection.prepareStatement("SELECT " + SERVER + " FROM item WHERE ?::bytea IS NOT NULL")) {
            read.setBytes(1, new byte[0]);
            ResultSet rows = read.executeQuery();

            read.setBinaryStream(1, new ByteArrayInputStream(new byte[0]));

            assertThat(rows.next() ? rows.getString(1) : "").isEqualTo("replica");
            assertThat(read.getResultSet().next()).isTrue();
            ResultSet next = read.executeQuery();
            assertThat(next.next() ? next.getString(1) : "").isEqualTo("primary");
            assertThat(rows.isClosed()).isTrue();
        }
    }
}
