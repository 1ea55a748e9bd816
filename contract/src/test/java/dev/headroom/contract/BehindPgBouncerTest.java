package dev.headroom.contract;

import static dev.headroom.contract.Postgres.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.headroom.embedded.EmbeddedServer;
import dev.headroom.jdbc.Headroom;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the program that -Dpgbouncer names, or else Debian's. */
@Tag("external")
class BehindPgBouncerTest extends PoolerContract {
    private static final String SESSION =
            "SELECT concat_ws('|', current_setting('work_mem'), current_setting('TimeZone'), current_schema, current_setting('transaction_isolation'), to_regclass('mine'))";

    @TempDir
    Path directory;

    private Process pgbouncer;

    @Override
    int startPooler() throws IOException {
        int port = EmbeddedServer.freePort();
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
        Path users = Files.writeString(directory.resolve("users.txt"), "\"postgres\" \"\"\n");
        Path ini = Files.writeString(directory.resolve("pgbouncer.ini"), """
                [databases]
                * = host=127.0.0.1 port=%d
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = %d
                unix_socket_dir =
                auth_type = trust
                auth_file = %s
                pool_mode = transaction
                default_pool_size = 1
                %s
                """.formatted(
                        Postgres.SERVER.port(),
                        port,
                        users,
                        "root".equals(System.getProperty("user.name")) ? "user = nobody" : ""));
        pgbouncer = new ProcessBuilder(System.getProperty("pgbouncer", "/usr/sbin/pgbouncer"), ini.toString())
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("log").toFile())
                .start();
        return port;
    }

    @Override
    void stopPooler() throws InterruptedException {
        pgbouncer.destroyForcibly().waitFor();
    }

    @Test
    void whatWouldReachAnotherClientIsRefused() throws SQLException {
        try (Connection ann = pools.tenant("a").writes().getConnection();
                Connection bob = pools.tenant("a").writes().getConnection();
                Connection direct = pools.platform().getConnection();
                Statement statement = ann.createStatement()) {
            for (String sql : List.of(
                    "SET work_mem = '77kB'",
                    "SET work_mem = '77kB'; CREATE TABLE never ()",
                    "SELECT pg_advisory_lock(1)",
                    "DO 'BEGIN CREATE TABLE never (); SET work_mem = 77; END'",
                    "CREATE TABLE never AS SELECT pg_try_advisory_lock(1)",
                    "CREATE MATERIALIZED VIEW never AS SELECT pg_try_advisory_lock(1)",
                    "CREATE TEMP TABLE mine ()",
                    "CREATE TEMP VIEW mine AS SELECT 1",
                    "CREATE SEQUENCE pg_temp.mine",
                    "LISTEN news",
                    "PREPARE mine AS SELECT 1",
                    "DECLARE mine CURSOR WITH HOLD FOR SELECT 1",
                    "SELECT setseed(0.5)",
                    "SELECT lastval()")) {
                assertThatThrownBy(() -> statement.execute(sql)).as(sql).hasMessageContaining("the pooler would share");
            }
            assertThatThrownBy(() -> ann.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE))
                    .hasMessageContaining("use SET LOCAL or SET TRANSACTION");
            assertThatThrownBy(() -> ann.setSchema("pg_catalog")).hasMessageContaining("search_path");

            statement.execute("SET TIME ZONE 'Asia/Tokyo'");
            statement.execute("CREATE TEMP TABLE mine () ON COMMIT DROP");
            statement.execute("CREATE FUNCTION locks() RETURNS void LANGUAGE sql AS 'SELECT pg_advisory_lock(1)'");
            statement.execute("DROP FUNCTION locks");
            statement.execute("CREATE PROCEDURE locks() BEGIN ATOMIC SELECT 1; SELECT pg_advisory_lock(1); END");
            statement.execute("DROP PROCEDURE locks");
            statement.execute("CREATE VIEW locks AS SELECT pg_try_advisory_lock(1); DROP VIEW locks");

            assertThat(value(bob, SESSION)).isEqualTo(value(direct, SESSION));
        }
    }

    @Test
    void aFunctionThatWouldLeaveATemporaryTableIsRefused() throws SQLException {
        DataSource source = pools.tenant("a").writes();
        try (Connection connection = source.getConnection();
                Statement statement = connection.createStatement()) {
            statement.execute("CREATE TABLE weather (temp int)");
            statement.execute("CREATE PROCEDURE keeps() LANGUAGE sql AS 'CREATE TEMP TABLE mine ()'");
            statement.execute("CREATE PROCEDURE drops() LANGUAGE sql AS 'CREATE TEMP TABLE mine () ON COMMIT DROP'");
        }
        try (Connection connection = source.getConnection();
                Statement statement = connection.createStatement()) {
            statement.execute("CALL drops()");
            assertThatThrownBy(() -> statement.execute("CALL keeps()")).hasMessageContaining("use ON COMMIT DROP");
            statement.execute("GRANT EXECUTE ON ROUTINE keeps TO PUBLIC; COMMENT ON ROUTINE keeps IS 'kept'");
            statement.execute("DROP PROCEDURE keeps, drops; DROP TABLE weather");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "EXECUTE format('SET search_path TO %I', name)",
                "EXECUTE 'SET ROLE ' || name",
                "EXECUTE format('SELECT 1 AS %I', name); PERFORM pg_advisory_lock(1)",
                "EXECUTE format('CREATE TEMP TABLE %I ()', name)",
                "PERFORM set_config('app.' || name, 'mine', false)",
                "PERFORM setseed(0.5)"
            })
    void stateInAProcedureIsRefusedFromThePoolsFirstStatement(String body) throws SQLException {
        define("enter", body);
        try (Headroom fresh = builder().build();
                Connection connection = fresh.tenant("a").writes().getConnection();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);

            assertThatThrownBy(() -> statement.execute("CALL enter('postgres')"))
                    .hasMessageContaining("the pooler would share");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "EXECUTE format('SET LOCAL search_path TO %I', name)",
                "EXECUTE format('SELECT 1 AS %I', name)",
                "EXECUTE name",
                "PERFORM set_config('app.n' || length(name), 'mine', true)"
            })
    void aProcedureThatShowsNoStateRunsBesideOneThatDoes(String body) throws SQLException {
        define("enter", "SET work_mem = '77kB'");
        define("visit", body);
        try (Headroom fresh = builder().build();
                Connection connection = fresh.tenant("a").writes().getConnection();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);

            statement.execute("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; CALL visit('SELECT 1')");

            assertThat(value(connection, "SHOW transaction_isolation")).isEqualTo("serializable");
        }
    }

    @Test
    void aProcedureThatIsRedefinedIsJudgedAnewWithoutAReturn() throws SQLException {
        define("enter", "NULL");
        try (Connection connection = pools.tenant("a").writes().getConnection();
                Statement statement = connection.createStatement()) {
            statement.execute("CALL enter('')");
            define("enter", "IF false THEN SET work_mem = '77kB'; END IF");

            await().untilAsserted(() -> assertThatThrownBy(() -> statement.execute("CALL enter('')"))
                    .hasMessageContaining("work_mem"));
        }
    }

    private static void define(String procedure, String body) throws SQLException {
        try (Connection direct = Postgres.SERVER.connect("a");
                Statement statement = direct.createStatement()) {
            statement.execute("CREATE OR REPLACE PROCEDURE %s(name text) LANGUAGE plpgsql AS $$BEGIN %s; END$$"
                    .formatted(procedure, body));
        }
    }

    @Test
    void defaultsThatAreSessionStateNeedAPoolerThatKeepsSessions() throws SQLException {
        Headroom.Builder builder = builder().set("jdbc.schema", "pg_catalog");
        try (Headroom refused = builder.build()) {
            assertThatThrownBy(() -> refused.tenant("a").reads().getConnection())
                    .hasMessageContaining("database.pooler.keeps_sessions");
        }
        try (Headroom trusting =
                        builder.set("database.pooler.keeps_sessions", true).build();
                Connection connection = trusting.tenant("a").reads().getConnection()) {
            assertThat(connection.getSchema()).isEqualTo("pg_catalog");
        }
    }
}
