package dev.headroom.proxy.console;

import static dev.headroom.proxy.console.Operator.ADMIN;
import static dev.headroom.proxy.rig.Stage.POOL_SIZE;
import static dev.headroom.proxy.rig.Stage.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.core.admission.PoolStats;
import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.Send;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The limits on backends, and what runs on them between clients. */
class BackendLimitsTest {
    private static final String DATABASE = Postgres.createDatabase(
            "CREATE ROLE limits_clerk LOGIN", "CREATE TABLE log (entry text)", "CREATE SEQUENCE checks");
    private static final String PID = "SELECT pg_backend_pid()";

    @RegisterExtension
    final Stage stage = new Stage(DATABASE);

    @TempDir
    Path directory;

    @Test
    void aDatabasesCapSpansItsRolesPools() throws IOException {
        Operator operator = startIni("shop = SERVER dbname=%s max_db_connections=1", "");

        assertTakeTurns(operator, stage.client("shop"), as("limits_clerk", "shop"), "limits_clerk");
    }

    @Test
    void aUsersCapSpansItsDatabases() throws IOException {
        Operator operator = startIni("* = SERVER dbname=%s", "[users]\nlimits_clerk = max_user_connections=1");

        assertTakeTurns(operator, as("limits_clerk", "one"), as("limits_clerk", "two"), "limits_clerk");
    }

    @Test
    void aUsersPoolSizeAndModeOverrideTheDatabases() throws IOException {
        Operator operator = startIni(
                "shop = SERVER dbname=%s pool_size=5",
                "[users]\nlimits_clerk = pool_size=1\npostgres = pool_mode=statement");

        assertTakeTurns(operator, as("limits_clerk", "shop"), as("limits_clerk", "shop"), "limits_clerk");
        assertThat(stage.client("shop").query("BEGIN")).endsWith("E FATAL 08P01", "$");
    }

    @Test
    void theReserveServesThoseWhoHaveWaited() throws IOException {
        Operator operator =
                startIni("shop = SERVER dbname=%s pool_size=1 reserve_pool_size=1", "reserve_pool_timeout = 0.02");
        List<WireClient> clients =
                Stream.generate(() -> stage.client("shop")).limit(3).toList();

        clients.get(0).execute("BEGIN; SELECT 1");
        clients.get(1).execute("BEGIN; SELECT 1");
        clients.get(2).send(Send.query("SELECT 1"));

        operator.awaitPool("shop", "cl_waiting", 1);
        assertThat(operator.number("POOLS", "shop", "sv_active")).isEqualTo(2);
    }

    @Test
    void aMinimumIsKeptForAForcedUserOrWhileAClientIsConnected() throws IOException {
        Operator operator = startIni(
                "forced = SERVER dbname=%1$s user=postgres min_pool_size=2\nopen = SERVER dbname=%1$s min_pool_size=3",
                "");

        operator.awaitPool("forced", "sv_idle", 2);
        assertThat(operator.show("SERVERS", "database", "open")).isEmpty();
        WireClient client = stage.client("open");
        operator.awaitPool("open", "sv_idle", 3);
        client.close();
        eventually(() -> {
            operator.run("RECONNECT");
            operator.run("WAIT_CLOSE");
            operator.awaitPool("forced", "sv_idle", 2);
            assertThat(operator.show("SERVERS", "database", "open")).isEmpty();
        });
    }

    @Test
    void minimumsDoNotPushEachOtherOutOfAFullProxy() throws IOException {
        Operator operator =
                startIni("one = SERVER dbname=%1$s user=postgres\ntwo = SERVER dbname=%1$s user=postgres", "");
        operator.run("SET tenancy.residency.max_resident = 1");
        operator.run("SET min_pool_size = 1");
        operator.awaitPool("one", "sv_idle", 1);

        assertThat(operator.show("TENANTS"))
                .extracting(row -> row.get("database"))
                .containsExactly("one");
    }

    @Test
    void roundRobinUsesEachBackendInTurn() {
        stage.start("proxy.server_round_robin=true", "proxy.threads=1", POOL_SIZE + 2);
        List<WireClient> holders = List.of(stage.holder(), stage.holder());
        holders.forEach(holder -> holder.execute("COMMIT"));

        List<String> pids = Stream.generate(() -> {
                    stage.awaitPool(PoolStats::idle, 2);
                    return holders.get(0).value("BEGIN; " + PID + "; COMMIT");
                })
                .limit(3)
                .toList();

        assertThat(pids.get(0)).isNotEqualTo(pids.get(1)).isEqualTo(pids.get(2));
    }

    @Test
    void backendsEndAtTheirLifetimeAndTheirIdleTimeout() {
        stage.start(ADMIN);
        Operator operator = new Operator(stage);
        WireClient client = stage.client();

        for (String key : List.of("server_lifetime", "server_idle_timeout")) {
            String pid = client.value(PID);
            operator.run("SET " + key + " = 0.01");
            stage.awaitGone(pid);
            operator.run("SET " + key + " = 3600");
        }
    }

    @Test
    void aBackendThatHasBeenIdleIsCheckedBeforeUseAndReplacedIfItFails() {
        stage.start(
                ADMIN,
                POOL_SIZE + 1,
                "proxy.server_check_delay=0s",
                "proxy.server_check_query=SELECT nextval('checks')");
        Operator operator = new Operator(stage);
        WireClient client = stage.client();
        operator.awaitPool(DATABASE, "sv_used", 1);

        String pid = client.value(PID);
        assertThat(stage.direct().value("SELECT is_called FROM checks")).isEqualTo("t");
        assertThat(client.value(PID)).isEqualTo(pid);
        operator.awaitPool(DATABASE, "sv_used", 1);
        operator.run("SET server_check_query = 'SELECT 1 / 0'");

        assertThat(client.value(PID)).isNotEqualTo(pid);
    }

    @Test
    void aResetQuerySeesTheSessionThatEndedAndLeavesNothingToTheNext() {
        stage.start(
                POOL_SIZE + 1,
                "proxy.pool_mode=session",
                "proxy.server_reset_query=INSERT INTO log VALUES (current_setting('work_mem'))");
        WireClient first = stage.client();
        String pid = first.value("SET work_mem = '11MB'; " + PID);

        first.close();

        WireClient next = stage.client();
        assertThat(next.value(PID)).isEqualTo(pid);
        assertThat(next.execute("TABLE log")).containsExactly("11MB");
        assertThat(next.value("SHOW work_mem")).isEqualTo("4MB");
    }

    @Test
    void resettingAlwaysLeavesAClientOnlyItsTrackedSettingsAndItsStatements() {
        stage.start(POOL_SIZE + 1, "proxy.server_reset_query_always=true", "proxy.track_extra_parameters=search_path");
        WireClient client = stage.client();
        client.ask(Send.parse("one", "SELECT 1"), Send.sync());

        client.execute(
                "SET work_mem = '11MB'; SET TimeZone = 'Asia/Tokyo'; SET search_path = a; CREATE TEMP TABLE scratch ()");

        assertThat(client.value("SHOW work_mem")).isEqualTo("4MB");
        assertThat(client.value("SHOW TimeZone")).isEqualTo("Asia/Tokyo");
        assertThat(client.value("SHOW search_path")).isEqualTo("a");
        assertThat(client.query("TABLE scratch")).contains("E 42P01");
        assertThat(client.ask(Send.bind("one"), Send.execute(), Send.sync())).contains("D 1");
        stage.awaitNothingHeld();
    }

    private void assertTakeTurns(Operator operator, WireClient first, WireClient second, String secondUser) {
        first.execute("BEGIN; SELECT 1");
        second.send(Send.query("SELECT current_user"));
        eventually(
                () -> assertThat(operator.show("CLIENTS", "state", "waiting")).hasSize(1));
        assertThat(operator.show("SERVERS")).hasSize(1);
        first.execute("COMMIT");
        assertThat(second.answer()).contains("D " + secondUser);
    }

    private WireClient as(String user, String database) {
        return stage.own(WireClient.connect(stage.port(), database, Map.of("user", user)));
    }

    private Operator startIni(String databases, String more) throws IOException {
        stage.startIni(
                directory,
                """
                [databases]
                %s
                [pgbouncer]
                auth_type = trust
                admin_users = postgres
                pool_mode = transaction
                %s
                """.formatted(databases.formatted(DATABASE), more),
                "\"postgres\" \"\"\n\"limits_clerk\" \"\"\n");
        return new Operator(stage);
    }
}
