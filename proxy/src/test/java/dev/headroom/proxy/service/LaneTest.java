package dev.headroom.proxy.service;

import static dev.headroom.proxy.rig.Send.bind;
import static dev.headroom.proxy.rig.Send.execute;
import static dev.headroom.proxy.rig.Send.join;
import static dev.headroom.proxy.rig.Send.parse;
import static dev.headroom.proxy.rig.Send.query;
import static dev.headroom.proxy.rig.Send.sync;
import static dev.headroom.proxy.rig.Stage.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.PoolStats;
import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LaneTest {
    private static final String DATABASE = Postgres.createDatabase(
            "CREATE TABLE t (n int); GRANT ALL ON t TO PUBLIC",
            "CREATE USER lane_reports; CREATE USER lane_jobs",
            "CREATE FUNCTION adds() RETURNS int LANGUAGE sql AS 'INSERT INTO t VALUES (1) RETURNING n'",
            "CREATE FUNCTION counts() RETURNS bigint STABLE LANGUAGE sql AS 'SELECT count(*) FROM t'");

    @RegisterExtension
    final Stage stage = new Stage(DATABASE);

    @Test
    void aStatementTakesTheLaneOfWhatItDoesUnlessAHintSaysOtherwise() {
        stage.start();
        WireClient client = stage.client();

        for (String sql :
                List.of("SELECT * FROM t", "SELECT counts()", "SHOW work_mem", "/* headroom:read */ DELETE FROM t")) {
            assertThat(lanes(client, sql)).as(sql).containsOnly(Lane.READ);
        }
        for (String sql : List.of(
                "DELETE FROM t",
                "SELECT adds()",
                "SELECT * FROM t FOR UPDATE",
                "WITH d AS (DELETE FROM t) SELECT 1",
                "/* headroom:write */ SELECT 1")) {
            assertThat(lanes(client, sql)).as(sql).containsOnly(Lane.WRITE);
        }
    }

    @Test
    void aUsersLaneOverridesItsStatements() {
        stage.start("users.lane_reports.lane=read", "users.lane_jobs.lane=write");

        assertThat(lanes(stage.clientAs("lane_reports"), "DELETE FROM t")).containsOnly(Lane.READ);
        assertThat(lanes(stage.clientAs("lane_jobs"), "SELECT 1")).containsOnly(Lane.WRITE);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "BEGIN READ ONLY, SELECT 1 | 1",
                "START TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY, SELECT 1 | 1",
                "BEGIN, SET TRANSACTION READ ONLY, SELECT 1 | 1",
                "SET default_transaction_read_only = on, BEGIN, SELECT 1 | 1",
                "BEGIN, SELECT 1 | 0",
                "BEGIN; SELECT 1 | 0"
            })
    void onlyAReadOnlyTransactionCountsAsARead(String requests, int reads) {
        stage.start();
        WireClient client = stage.client();

        Arrays.stream(requests.split(", ", -1)).forEach(client::execute);

        stage.awaitPool(PoolStats::leased, 1);
        assertThat(stage.pool().leasedReads()).isEqualTo(reads);
    }

    @Test
    void pgjdbcsReadOnlyTransactionsAreReads() throws SQLException {
        stage.start(Stage.NO_RUNNING_LIMIT);
        Connection connection = stage.jdbc();
        connection.setAutoCommit(false);

        for (boolean readOnly : new boolean[] {true, false}) {
            connection.setReadOnly(readOnly);
            for (int use = 0; use < 6; use++) {
                value(connection, "SELECT count(*) FROM t");
                stage.awaitPool(PoolStats::leased, 1);
                assertThat(stage.pool().leasedReads()).isEqualTo(readOnly ? 1 : 0);
                connection.commit();
            }
        }
    }

    /** The lanes that a statement takes as a Query and as a Parse, once the proxy has met its names. */
    private List<Lane> lanes(WireClient client, String sql) {
        client.execute(sql);
        List<Lane> lanes = new ArrayList<>();
        for (byte[] request : List.of(query(sql), join(parse("", sql), bind(""), execute(), sync()))) {
            stage.awaitNothingHeld();
            long reads = stage.pool().grantedReads();
            assertThat(client.ask(request)).noneMatch(reply -> reply.startsWith("E"));
            lanes.add(stage.pool().grantedReads() > reads ? Lane.READ : Lane.WRITE);
        }
        return lanes;
    }
}
