package dev.headroom.proxy.plans;

import static dev.headroom.proxy.rig.Send.bind;
import static dev.headroom.proxy.rig.Send.bindPortal;
import static dev.headroom.proxy.rig.Send.execute;
import static dev.headroom.proxy.rig.Send.join;
import static dev.headroom.proxy.rig.Send.parse;
import static dev.headroom.proxy.rig.Send.query;
import static dev.headroom.proxy.rig.Send.sync;
import static dev.headroom.proxy.rig.Stage.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.core.admission.PoolStats;
import dev.headroom.proxy.config.Tuning;
import dev.headroom.proxy.rig.Seeds;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The pool has one backend, so another client is served only while none is held. */
class DeferredTransactionsTest {
    private static final String ON = "proxy.defer_transactions=true";
    private static final String READ = "SELECT n FROM item WHERE id = 1";

    private static final Twins TWINS = new Twins(
            "CREATE TABLE item (id int PRIMARY KEY, n int); INSERT INTO item VALUES (1, 0), (2, 0)",
            "CREATE VIEW clock AS SELECT CURRENT_TIMESTAMP AS at",
            "CREATE FUNCTION began() RETURNS timestamptz STABLE LANGUAGE sql AS 'SELECT now()'",
            "CREATE VIEW old_clock AS SELECT 'now'::text::timestamptz AS at",
            "CREATE FUNCTION spelt() RETURNS timestamptz STABLE LANGUAGE sql AS $$SELECT 'now'::timestamptz$$",
            "CREATE TABLE log (n int)",
            "CREATE FUNCTION peek() RETURNS int STABLE LANGUAGE sql AS 'SELECT 1'",
            "CREATE USER deferred_strictly SUPERUSER; ALTER USER deferred_strictly SET default_transaction_isolation = 'repeatable read'");

    @RegisterExtension
    final Stage stage = new Stage(TWINS.copy);

    private void start(boolean batched) {
        TWINS.start(stage, new Tuning(false, batched), ON);
    }

    /** A backend's first use of a table leaves a doubt, and that transaction keeps it. */
    private static void warm(WireClient client, byte[] read) {
        for (int i = 0; i < 4; i++) {
            client.execute("BEGIN");
            client.ask(read);
            client.execute("COMMIT");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTransactionHoldsNoBackendUntilItWritesAndThenKeepsIt(boolean batched) {
        start(batched);
        WireClient client = TWINS.proxied;
        WireClient other = stage.direct();
        warm(client, query(READ));
        String before = client.value(READ);

        eventually(() -> {
            client.execute("ROLLBACK");
            client.execute("BEGIN");
            assertThat(client.query(READ)).containsExactly("T", "D " + before, "C SELECT 1", "Z T");
            assertThat(awaitsNoBackend()).isTrue();
        });
        other.execute("UPDATE item SET n = n + 1");
        assertThat(client.value(READ)).isNotEqualTo(before);
        other.execute("UPDATE item SET n = n - 1");
        client.execute("UPDATE item SET n = -7 WHERE id = 1");

        assertThat(client.value(READ)).isEqualTo("-7");
        assertThat(stage.pool().leased()).isOne();
        client.execute("ROLLBACK");
        assertThat(client.value(READ)).isEqualTo(before);
    }

    /** A backend is given back just after the reply. One that is kept makes the caller try another transaction. */
    private boolean awaitsNoBackend() throws InterruptedException {
        for (int look = 0; look < 100 && stage.pool().leased() > 0; look++) {
            Thread.sleep(2);
        }
        return stage.pool().leased() == 0;
    }

    @Test
    void pgjdbcReadsAndCommitsWithoutHoldingABackend() throws SQLException {
        start(false);
        Connection connection = stage.jdbc();
        connection.setAutoCommit(false);
        PreparedStatement read = connection.prepareStatement("SELECT id FROM item WHERE id = ?");
        read.setInt(1, 2);

        for (int round = 0; round < 8; round++) {
            eventually(() -> {
                connection.commit();
                try (ResultSet rows = read.executeQuery()) {
                    assertThat(rows.next() && rows.getInt(1) == 2).isTrue();
                }
                assertThat(awaitsNoBackend()).isTrue();
            });
            WireClient holder = stage.client();
            holder.execute("BEGIN; SELECT 1");
            connection.commit();
            holder.execute("COMMIT");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theTransactionsTimeStandsStillHoweverItIsRead(boolean batched) {
        start(batched);
        WireClient client = TWINS.proxied;
        for (byte[] read : List.of(
                query("SELECT now()"),
                query("SELECT current_timestamp"),
                query("SELECT at FROM clock"),
                query("SELECT began()"),
                query("SELECT at FROM old_clock"),
                query("SELECT spelt()"),
                query("SELECT ' NOW'::timestamptz"),
                join(parse("", "SELECT $1::timestamptz"), bind("", "now"), execute(), sync()))) {
            warm(client, read);
            client.execute("BEGIN");
            client.execute(READ);

            List<String> first = client.ask(read);

            assertThat(client.ask(read)).isEqualTo(first).contains("D " + client.value("SELECT now()"));
            client.execute("COMMIT");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStricterLevelKeepsItsSnapshotWhereverItComesFrom(boolean batched) {
        start(batched);
        WireClient other = stage.direct();
        WireClient bySetting = stage.client();
        bySetting.execute("SET default_transaction_isolation = serializable");

        for (WireClient client : List.of(TWINS.proxied, bySetting, stage.clientAs("deferred_strictly"))) {
            warm(client, query(READ));
            client.execute(client == TWINS.proxied ? "BEGIN ISOLATION LEVEL REPEATABLE READ" : "BEGIN");
            String before = client.value(READ);
            other.execute("UPDATE item SET n = n + 1");

            assertThat(client.value(READ)).isEqualTo(before);
            client.execute("COMMIT");
            other.execute("UPDATE item SET n = n - 1");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aReadThatHasComeToWriteIsRolledBackWithItsTransaction(boolean batched) {
        start(batched);
        TWINS.migrate("CREATE OR REPLACE FUNCTION peek() RETURNS int STABLE LANGUAGE sql AS 'SELECT 1'");
        WireClient client = TWINS.proxied;
        warm(client, query("SELECT peek()"));
        TWINS.migrate(
                "CREATE OR REPLACE FUNCTION peek() RETURNS int LANGUAGE sql AS 'INSERT INTO log VALUES (1) RETURNING n'");

        TWINS.same("BEGIN");
        TWINS.same("SELECT peek()");
        TWINS.same("SELECT count(*) FROM log");
        TWINS.same("ROLLBACK");

        assertThat(client.value("SELECT count(*) FROM log")).isEqualTo("0");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void generatedSessionsGetTheRepliesOfADirectConnection(boolean batched) {
        start(batched);
        Random random = new Random(Seeds.choose("deferred.seed", "deferred.steps", 1));
        List<String> statements = List.of(
                "BEGIN READ ONLY",
                "COMMIT",
                "COMMIT",
                "ROLLBACK",
                READ,
                READ,
                READ,
                READ,
                READ,
                "SELECT sum(n) FROM item",
                "SELECT 1 / (id - 1) FROM item",
                "UPDATE item SET n = n + 1 WHERE id = 2",
                "SAVEPOINT a",
                "ROLLBACK TO a",
                "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE",
                "SELECT current_setting('transaction_read_only')",
                "SELECT repeat('x', 20000)");
        char status = 'I';

        for (int step = Integer.getInteger("deferred.steps", 900); step > 0; step--) {
            String sql =
                    status == 'I' && random.nextBoolean() ? "BEGIN" : statements.get(random.nextInt(statements.size()));
            byte[] request = switch (random.nextInt(12)) {
                case 0 -> join(parse("", READ), bindPortal("p" + step, ""), execute("p" + step, 1), sync());
                case 1, 2, 3, 4 -> join(parse("", sql), bind(""), execute(), sync());
                default -> query(sql);
            };
            List<String> expected = TWINS.direct.ask(request);
            assertThat(TWINS.proxied.ask(request))
                    .as("%s, %d steps from the end", sql, step)
                    .isEqualTo(expected);
            status = expected.get(expected.size() - 1).charAt(2);
        }
    }

    @Test
    void aStatementThatIsOnlyPreparedTakesNoSnapshot() {
        start(false);
        warm(TWINS.proxied, query(READ));
        for (byte[] first : List.of(parse("", "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE"), new byte[0])) {
            TWINS.same("BEGIN");
            TWINS.same(first, sync());

            TWINS.same("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
            TWINS.same("COMMIT");
        }
    }

    @Test
    void byDefaultAReadStartsTheTransaction() {
        TWINS.start(stage);
        warm(TWINS.proxied, query(READ));

        TWINS.proxied.execute("BEGIN");
        TWINS.proxied.execute(READ);

        assertThat(stage.direct().value("SELECT count(*) FROM pg_locks WHERE relation = 'item'::regclass"))
                .isEqualTo("1");
        stage.awaitPool(PoolStats::leased, 1);
    }
}
