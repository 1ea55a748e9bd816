package dev.headroom.contract;

import static dev.headroom.contract.Postgres.HOME;
import static dev.headroom.contract.Postgres.eventually;
import static dev.headroom.contract.Postgres.value;
import static dev.headroom.contract.Replicas.at;
import static dev.headroom.contract.Replicas.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import dev.headroom.core.admission.Lane;
import dev.headroom.embedded.EmbeddedServer;
import dev.headroom.embedded.TcpRelay;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Which reads move to a replica, and that no client can tell. Each server knows itself by the setting test.server. */
@Tag("external")
@EnabledOnOs(OS.LINUX)
abstract class ReplicaReadsContract {
    static final String SERVER = "current_setting('test.server')";
    static final String WHERE = "SELECT " + SERVER + " FROM item WHERE id = 1";
    static final EmbeddedServer PRIMARY;
    static final EmbeddedServer REPLICA;

    static {
        try {
            PRIMARY = EmbeddedServer.start(Map.of("autovacuum", "off", "test.server", "primary"));
            run(PRIMARY, """
                    CREATE USER app;
                    ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO app;
                    ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO app;
                    CREATE TABLE item (id int PRIMARY KEY, n int); INSERT INTO item VALUES (1, 0), (2, 0);
                    CREATE TABLE growing (n int); CREATE TABLE locked AS SELECT 1 AS n;
                    CREATE TABLE document AS SELECT lo_from_bytea(0, 'abc') AS body;
                    DO $$ BEGIN EXECUTE format('GRANT SELECT ON LARGE OBJECT %s TO app', (TABLE document)); END $$;
                    CREATE UNLOGGED TABLE scratch AS SELECT 1 AS n;
                    CREATE TABLE parent (n int); CREATE UNLOGGED TABLE child () INHERITS (parent); INSERT INTO child VALUES (1);
                    CREATE SEQUENCE numbers; SELECT nextval('numbers');
                    CREATE VIEW of_scratch AS TABLE scratch;
                    CREATE VIEW of_server AS SELECT pg_is_in_recovery() AS n;
                    CREATE VIEW changing AS SELECT 1::int8 AS n;
                    CREATE FUNCTION last_number() RETURNS int8 STABLE LANGUAGE plpgsql
                        AS 'BEGIN RETURN (SELECT last_value FROM numbers); END';
                    CREATE FUNCTION linger() RETURNS int STABLE LANGUAGE plpgsql AS $$ BEGIN
                        WHILE current_setting('test.server') = 'replica' LOOP END LOOP; RETURN 1; END $$""");
            run(PRIMARY, "CREATE DATABASE overriding");
            run(PRIMARY, "ALTER DATABASE overriding SET bytea_output = 'hex'");
            REPLICA = PRIMARY.startReplica(Map.of("test.server", "replica", "max_standby_streaming_delay", "0"));
        } catch (IOException | SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    FrontEnd front;
    private final Deque<AutoCloseable> owned = new ArrayDeque<>();

    abstract FrontEnd open(String url, List<String> settings) throws IOException;

    <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }

    @AfterEach
    void closeAll() throws Exception {
        for (AutoCloseable resource : owned) {
            resource.close();
        }
    }

    void start(String hosts, String... settings) throws IOException {
        List<String> all = new ArrayList<>(List.of("database.read_from_replicas=true"));
        all.addAll(List.of(settings));
        front = own(open("postgres://app@" + hosts + "/" + HOME, all));
    }

    /** Returns once reads move. */
    void start() throws IOException {
        start(at(REPLICA) + "," + at(PRIMARY));
        awaitReadsOn("replica");
    }

    void awaitReadsOn(String server) {
        eventually(() -> assertThat(read(WHERE)).isEqualTo(server));
    }

    /** A proxy's client that has had its first backend, or a borrow that has run nothing. */
    abstract Connection connect() throws SQLException;

    String read(String sql) throws SQLException {
        try (Connection connection = connect()) {
            return value(connection, sql);
        }
    }

    private Connection readOnlyTransaction() throws SQLException {
        Connection connection = connect();
        connection.setReadOnly(true);
        connection.setAutoCommit(false);
        return connection;
    }

    void pauseReplay() throws SQLException {
        run(REPLICA, "SELECT pg_wal_replay_pause()");
        own(() -> run(REPLICA, "SELECT pg_wal_replay_resume()"));
        eventually(() -> assertThat(run(REPLICA, "SELECT pg_get_wal_replay_pause_state()"))
                .isEqualTo("paused"));
    }

    static String write() throws SQLException {
        return run(PRIMARY, "UPDATE item SET n = n + 1 WHERE id = 2 RETURNING n");
    }

    @Test
    void whatAStandbyWouldRefuseOrAnswerOtherwiseStaysOnThePrimary() throws Exception {
        start();
        String log = REPLICA.log();
        for (String from : List.of(
                "n FROM scratch",
                "n FROM of_scratch",
                "n FROM parent",
                "last_value FROM numbers",
                "last_number()",
                "n FROM of_server",
                "pg_is_in_recovery()",
                "current_setting('in_hot_standby')",
                "count(*) FROM pg_stat_replication WHERE false",
                "inet_server_port()",
                "id FROM item WHERE id = 1 FOR SHARE",
                "id FROM item WHERE id = 1 /* headroom:write */")) {
            String sql = "SELECT " + SERVER + " || " + from;
            for (int i = 0; i < 3; i++) {
                assertThat(read(sql)).as(sql).isEqualTo(run(PRIMARY, sql));
            }
        }
        assertThat(REPLICA.log().substring(log.length())).doesNotContain("ERROR");
    }

    @Test
    void aViewThatComesToNeedThePrimaryIsNotAnsweredByTheReplica() throws Exception {
        start();
        String sql = "SELECT " + SERVER + " || n FROM changing";
        own(() -> run(PRIMARY, "CREATE OR REPLACE VIEW changing AS SELECT 1::int8 AS n"));
        eventually(() -> assertThat(read(sql)).isEqualTo("replica1"));

        run(PRIMARY, "CREATE OR REPLACE VIEW changing AS SELECT last_value AS n FROM numbers");

        assertThat(read(sql)).isEqualTo("primary1");
    }

    @Test
    void aChildTableThatComesLaterKeepsItsParentOnThePrimary() throws Exception {
        start();
        String sql = "SELECT " + SERVER + " || count(*) FROM growing";
        eventually(() -> assertThat(read(sql)).isEqualTo("replica0"));
        own(() -> run(PRIMARY, "DROP TABLE grown"));
        run(PRIMARY, "CREATE UNLOGGED TABLE grown () INHERITS (growing)");
        assertThat(read(sql)).isEqualTo("primary0");
        String log = REPLICA.log();

        // Another text, of which no replica has refused a run.
        assertThat(read("SELECT " + SERVER + " || count(n) FROM growing /* headroom:stale=1h */"))
                .isEqualTo("primary0");

        assertThat(REPLICA.log().substring(log.length())).doesNotContain("ERROR");
    }

    @Test
    void aReadThatWaitsForALockOnAPausedReplicaRunsOnThePrimary() throws Exception {
        start();
        String sql = "/* headroom:stale=1h */ SELECT " + SERVER + " FROM locked";
        eventually(() -> assertThat(read(sql)).isEqualTo("replica"));
        try (Connection locker = PRIMARY.connect(HOME);
                Statement statement = locker.createStatement()) {
            statement.execute("BEGIN; LOCK locked");
            write();
            eventually(
                    () -> assertThat(run(REPLICA, "SELECT count(*) FROM pg_locks WHERE relation = 'locked'::regclass"))
                            .isEqualTo("1"));
            pauseReplay();
            statement.execute("COMMIT");
        }

        assertThat(CompletableFuture.supplyAsync(() -> assertDoesNotThrow(() -> read(sql))))
                .succeedsWithin(Duration.ofSeconds(30))
                .isEqualTo("primary");
    }

    /** The first tenant to connect lends its login to the watch. */
    private void watchFromTheOverridingDatabase(String... settings) throws Exception {
        start(at(REPLICA) + "," + at(PRIMARY), settings);
        eventually(() -> {
            try (Connection first = front.connect("overriding", Lane.WRITE)) {
                value(first, "SELECT 1");
            }
            assertThat(front.metrics()).contains("headroom_server_serving{server=\"" + at(REPLICA) + "\"} 1");
        });
    }

    @Test
    void aSettingThatTheWatchingLoginOverridesIsComparedForOtherTenants() throws Exception {
        own(() -> run(REPLICA, "SELECT pg_reload_conf()"));
        own(() -> run(REPLICA, "ALTER SYSTEM RESET bytea_output"));
        run(REPLICA, "ALTER SYSTEM SET bytea_output = 'escape'");
        run(REPLICA, "SELECT pg_reload_conf()");
        watchFromTheOverridingDatabase();

        for (int i = 0; i < 5; i++) {
            assertThat(read("/* headroom:stale=1h */ SELECT 'a'::bytea::text FROM item WHERE id = 1"))
                    .isEqualTo("\\x61");
        }
    }

    @Test
    void connectionsToAReplicaOutlastTheTenantThatLentItsLogin() throws Exception {
        watchFromTheOverridingDatabase("database.idle_timeout=500ms");
        awaitReadsOn("replica");
        String sessions =
                "SELECT string_agg(%s, ' ') FROM pg_stat_activity WHERE usename = 'app' AND application_name %s 'headroom positions'";
        String readers = sessions.formatted("pid::text", "<>")
                + " AND query NOT LIKE '%pg_is_in_recovery%' AND datname = 'postgres'";
        String before = run(REPLICA, readers);
        Connection busy = own(front.connect(HOME, Lane.WRITE));
        busy.setAutoCommit(false);
        value(busy, "SELECT txid_current()");

        eventually(() -> {
            assertThat(read("/* headroom:stale=1h */" + WHERE)).isEqualTo("replica");
            assertThat(run(REPLICA, sessions.formatted("datname", "="))).isEqualTo(HOME);
        });

        assertThat(run(REPLICA, readers).split(" ")).containsAnyOf(before.split(" "));
    }

    @Test
    void aPausedReplicaServesOnlyThoseWhoAcceptOldData() throws Exception {
        start();
        String current = "SELECT " + SERVER + " || n FROM item WHERE id = 2";
        String before = write();
        eventually(() -> assertThat(read(current)).isEqualTo("replica" + before));
        pauseReplay();

        String after = write();

        assertThat(read(current)).isEqualTo("primary" + after);
        eventually(() -> assertThat(read("/* headroom:stale=1h */" + current)).isEqualTo("replica" + before));
        eventually(
                () -> assertThat(read("/* headroom:stale=200ms */" + current)).isEqualTo("primary" + after));
        assertThat(front.metrics())
                .containsPattern("headroom_server_serving\\{server=\"" + at(REPLICA) + "\"} 0")
                .containsPattern("headroom_server_reads_total\\{server=\"" + at(REPLICA) + "\"} [1-9]");
    }

    @Test
    void aReadOnlyTransactionReadsOnTheReplicaAndSeesEachCommitBeforeIt() throws Exception {
        start();
        String sql = "SELECT " + SERVER + " || n FROM item WHERE id = ?";
        eventually(() -> {
            try (Connection connection = readOnlyTransaction();
                    PreparedStatement read = connection.prepareStatement(sql)) {
                read.setInt(1, 2);
                List<String> values = new ArrayList<>();
                // Past the fifth run the driver has prepared it on the server.
                for (int i = 0; i < 8; i++) {
                    String written = write();
                    ResultSet rows = read.executeQuery();
                    values.add(rows.next() ? rows.getString(1) : "");
                    if (!values.get(i).endsWith("y" + written) && !values.get(i).endsWith("a" + written)) {
                        throw new IllegalStateException("it read " + values + " after " + written);
                    }
                    assertThat(rows.getStatement()).isSameAs(read);
                }
                assertThat(List.of(values.get(0), values.get(7))).allMatch(value -> value.startsWith("replica"));

                assertThat(value(connection, "SELECT n FROM scratch")).isEqualTo("1");
                assertThatThrownBy(() -> value(connection, "UPDATE item SET n = 0"))
                        .hasFieldOrPropertyWithValue("SQLState", "25006");
            }
        });
    }

    @Test
    void anErrorOnTheReplicaFailsTheTransactionAsOnThePrimary() throws Exception {
        start();
        try (Connection connection = readOnlyTransaction()) {
            assertThatThrownBy(() -> value(connection, "SELECT " + SERVER + "::int FROM item"))
                    .hasFieldOrPropertyWithValue("SQLState", "22P02");
            assertThatThrownBy(() -> value(connection, WHERE)).hasFieldOrPropertyWithValue("SQLState", "25P02");
            connection.rollback();
            assertThat(value(connection, "SELECT id FROM item WHERE id = 1")).isEqualTo("1");
        }
    }

    @Test
    void whatNeedsItsTransactionHasARealOne() throws Exception {
        start();
        for (int i = 0; i < 2; i++) {
            try (Connection connection = readOnlyTransaction();
                    Statement statement = connection.createStatement()) {
                ResultSet rows = statement.executeQuery("SELECT body FROM document");
                assertThat(rows.next() ? rows.getBlob(1).length() : 0).isEqualTo(3);
            }
            try (Connection connection = readOnlyTransaction()) {
                String time = "SELECT now() FROM item WHERE id = 1";
                assertThat(value(connection, time)).isEqualTo(value(connection, time));
            }
            for (int level : List.of(Connection.TRANSACTION_REPEATABLE_READ, Connection.TRANSACTION_SERIALIZABLE)) {
                try (Connection connection = readOnlyTransaction()) {
                    connection.setTransactionIsolation(level);
                    assertThat(value(connection, WHERE)).isEqualTo("primary");
                }
            }
        }
    }

    /** Starts a read that does not end on the replica. */
    FutureTask<String> lingeringRead() throws SQLException {
        String sql = "SELECT " + SERVER + " FROM item WHERE id = 1 AND (id = %d OR linger() = 1)";
        eventually(() -> assertThat(read(sql.formatted(1))).isEqualTo("replica"));
        // Its data may be old, so that it is sure to go there.
        FutureTask<String> read = new FutureTask<>(() -> read("/* headroom:stale=1h */" + sql.formatted(0)));
        new Thread(read).start();
        eventually(() -> assertThat(run(
                        REPLICA,
                        "SELECT count(*) FROM pg_stat_activity WHERE query LIKE '%id = 0 OR%'"
                                + " AND usename = 'app' AND state = 'active'"))
                .isEqualTo("1"));
        return read;
    }

    @Test
    void aConflictWithRecoveryIsRetriedOnThePrimary() throws Exception {
        start();
        FutureTask<String> read = lingeringRead();

        run(PRIMARY, "BEGIN; LOCK item; UPDATE item SET n = 0 WHERE id = 1; COMMIT");

        assertThat(read.get()).isEqualTo("primary");
        assertThat(REPLICA.log()).contains("conflict with recovery");
    }

    @Test
    void aReplicaThatDiesUnderAReadIsNotNoticedAndGetsReadsAgain() throws Exception {
        TcpRelay network = own(new TcpRelay(REPLICA.port()));
        start(at(PRIMARY) + ",127.0.0.1:" + network.port());
        FutureTask<String> read = lingeringRead();

        REPLICA.crash();
        try {
            assertThat(read.get()).isEqualTo("primary");
            assertThat(read(WHERE)).isEqualTo("primary");
        } finally {
            REPLICA.startAgain();
        }
        awaitReadsOn("replica");

        network.blackHole();
        assertThat(read(WHERE)).isEqualTo("primary");
        network.heal();
        awaitReadsOn("replica");
    }

    @Test
    void aReplicaWithOtherSettingsGetsNoReads() throws Exception {
        start();
        own(() -> run(REPLICA, "SELECT pg_reload_conf()"));
        own(() -> run(REPLICA, "ALTER SYSTEM RESET bytea_output"));
        run(REPLICA, "ALTER SYSTEM SET bytea_output = 'escape'");
        run(REPLICA, "SELECT pg_reload_conf()");

        awaitReadsOn("primary");
        eventually(() ->
                assertThat(front.metrics()).contains("headroom_server_serving{server=\"" + at(REPLICA) + "\"} 0"));
    }

    @Test
    void aWriteWorksInTheReadLane() throws Exception {
        start();

        assertThat(read("UPDATE item SET n = 0 WHERE id = 1 RETURNING " + SERVER))
                .isEqualTo("primary");
    }
}
