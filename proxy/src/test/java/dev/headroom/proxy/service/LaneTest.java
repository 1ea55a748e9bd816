package dev.headroom.proxy.service;

import static dev.headroom.proxy.rig.Send.bind;
import static dev.headroom.proxy.rig.Send.execute;
import static dev.headroom.proxy.rig.Send.join;
import static dev.headroom.proxy.rig.Send.parse;
import static dev.headroom.proxy.rig.Send.query;
import static dev.headroom.proxy.rig.Send.sync;
import static dev.headroom.proxy.rig.Stage.POOL_SIZE;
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
import java.util.stream.Stream;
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
    void readsWaitAtTheirShareWhileWritesUseTheReserve() {
        stage.start(POOL_SIZE + 4);
        List<WireClient> readers = Stream.generate(stage::client).limit(4).toList();
        for (WireClient reader : readers.subList(0, 3)) {
            reader.execute("BEGIN READ ONLY; SELECT 1");
        }
        readers.get(3).send(query("SELECT 4"));
        stage.awaitPool(PoolStats::waitingReads, 1);

        assertThat(stage.client().query("INSERT INTO t VALUES (1)")).containsExactly("C INSERT 0 1", "Z I");
        assertThat(stage.pool().waitingReads()).isOne();

        readers.get(0).execute("COMMIT");
        assertThat(readers.get(3).answer()).contains("D 4");
    }

    @Test
    void writesMayTakeTheWholePoolAndNoMore() {
        stage.start(POOL_SIZE + 4);
        List<WireClient> holders = Stream.generate(stage::holder).limit(4).toList();
        WireClient fifth = stage.client();

        fifth.send(query("INSERT INTO t VALUES (1)"));

        stage.awaitPool(PoolStats::waitingWrites, 1);
        assertThat(stage.pool().connections()).isEqualTo(4);
        holders.get(0).execute("COMMIT");
        assertThat(fifth.answer()).contains("C INSERT 0 1");
    }

    @Test
    void eachLaneIsServedInOrderAndTheLanesTakeTurns() {
        stage.start(POOL_SIZE + 1, "proxy.threads=1");
        WireClient holder = stage.holder();
        List<WireClient> queued = new ArrayList<>();
        for (String lane : List.of("read", "read", "write", "write")) {
            WireClient client = stage.client();
            client.send(query("/* headroom:" + lane + " */ SELECT txid_current()"));
            queued.add(client);
            stage.awaitPool(PoolStats::waiting, queued.size());
        }

        holder.execute("COMMIT");

        List<Long> turns = queued.stream()
                .map(client -> Long.valueOf(client.answer().get(1).substring(2)))
                .toList();
        assertThat(List.of(turns.get(0), turns.get(2), turns.get(1), turns.get(3)))
                .isSorted();
    }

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
        stage.start();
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
