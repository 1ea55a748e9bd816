package dev.headroom.proxy.console;

import static dev.headroom.proxy.console.Operator.ADMIN;
import static dev.headroom.proxy.rig.Stage.POOL_SIZE;
import static dev.headroom.proxy.rig.Stage.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.proxy.config.Tuning;
import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.Reply;
import dev.headroom.proxy.rig.Send;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The limits and timeouts on clients. */
class ClientLimitsTest {
    private static final String DATABASE = Postgres.createDatabase("CREATE TABLE item (id int)");

    /** Longer than two sweeps. */
    private static final Duration A_WHILE = Duration.ofMillis(450);

    @RegisterExtension
    final Stage stage = new Stage(DATABASE);

    @Test
    void eachLimitOnClientsIsNamedAndFreedByLeaving() {
        stage.start(
                ADMIN,
                "proxy.max_clients=4",
                "proxy.max_db_client_connections=2",
                "users.postgres.max_user_client_connections=3");
        WireClient first = stage.client();
        stage.client();
        assertThat(refusal(DATABASE, "postgres")).contains("max_db_client_connections");
        stage.client("postgres");
        assertThat(refusal("postgres", "postgres")).contains("max_user_client_connections");
        new Operator(stage);
        assertThat(refusal("postgres", "anybody")).contains("max_client_conn");

        Operator beyondAllLimits = new Operator(stage);
        beyondAllLimits.run("SET max_client_conn = 10");
        beyondAllLimits.run("SET users.postgres.max_user_client_connections = 5");
        first.close();
        eventually(() -> assertThat(beyondAllLimits.row("USERS", "name", "postgres"))
                .containsEntry("current_client_connections", "4"));
        assertThat(stage.client().value("SELECT 1")).isEqualTo("1");
    }

    @Test
    void aQueryThatRunsTooLongEndsItsClientAndStopsOnTheServer() {
        stage.start(ADMIN);
        WireClient idleInTransaction = stage.holder();
        WireClient sleeper = stage.holder();
        String pid = sleeper.value("SELECT pg_backend_pid()");
        stage.awaitPool(pool -> pool.leased(), 2);
        Operator operator = new Operator(stage);
        operator.run("SET query_timeout = 0.05");

        assertClosed(sleeper.exchange(Send.query("SELECT pg_sleep(600)")), "57014", "query timeout");

        stage.awaitGone(pid);
        operator.run("SET query_timeout = 0");
        assertThat(idleInTransaction.value("SELECT 1")).isEqualTo("1");
    }

    @Test
    void theQueryTimeoutAlsoEndsAWaitAtLoginOrLater() {
        stage.start(ADMIN);
        WireClient client = stage.client();
        Operator operator = new Operator(stage);
        operator.run("PAUSE");
        operator.run("SET query_timeout = 0.05");

        assertClosed(client.exchange(Send.query("SELECT 1")), "57014", "query_timeout");
        assertClosed(stage.socket().logIn(WireClient.PROTOCOL_3_0, "postgres", Map.of()), "57014", "query_timeout");
    }

    @Test
    void aBatchedReadHasTheSameTimeout() {
        stage.start(new Tuning(false, true), ADMIN);
        WireClient reader = stage.client();
        reader.execute("SELECT count(*) FROM item");
        reader.execute("SELECT count(*) FROM item");
        stage.direct().execute("BEGIN; LOCK item");
        new Operator(stage).run("SET query_timeout = 0.05");

        assertThat(reader.query("SELECT count(*) FROM item")).containsExactly("E FATAL 57014", "$");
    }

    @Test
    void aTransactionLeftIdleIsEndedButARunningOneIsNot() {
        stage.start(ADMIN);
        WireClient idle = stage.client();
        WireClient dawdler = stage.holder();
        WireClient onlyBegun = stage.client();
        WireClient busy = stage.holder();
        onlyBegun.execute("BEGIN");
        dawdler.execute("INSERT INTO item VALUES (1)");
        busy.send(Send.query("SELECT pg_sleep(0.5); COMMIT"));

        new Operator(stage).run("SET idle_transaction_timeout = 0.05");

        assertClosed(dawdler.readUntilReady(), "25P03", "idle transaction timeout");
        assertClosed(onlyBegun.readUntilReady(), "25P03", "idle transaction timeout");
        assertThat(busy.answer()).endsWith("C COMMIT", "Z I");
        assertThat(idle.value("SELECT count(*) FROM item")).isEqualTo("0");
    }

    @Test
    void aTransactionEndsAtItsTimeoutHoweverBusyItIs() {
        stage.start("users.postgres.transaction_timeout=100ms", "proxy.transaction_timeout=1h");
        WireClient client = stage.client();
        client.execute("BEGIN");

        List<Reply> replies;
        do {
            replies = client.exchange(Send.query("SELECT pg_sleep(0.01)"));
        } while (replies.get(replies.size() - 1).type() == 'Z');

        assertClosed(replies, "25P04", "transaction timeout");
    }

    @Test
    void anIdleClientIsClosedButNotOneInATransaction() {
        stage.start(ADMIN);
        WireClient holder = stage.holder();
        WireClient idle = stage.client();

        new Operator(stage).run("SET client_idle_timeout = 0.05");

        assertClosed(idle.readUntilReady(), "57P05", "client_idle_timeout");
        assertThat(holder.value("SELECT 1")).isEqualTo("1");
    }

    @Test
    void aClientsOwnIdleSessionTimeoutEndsItAsOnADirectConnection() {
        stage.start();
        WireClient other = stage.client();

        for (WireClient client : List.of(stage.direct(), stage.client())) {
            client.execute("SET idle_session_timeout = '1h'");
            client.execute("SET idle_session_timeout = '0.05s'");
            assertClosed(client.readUntilReady(), "57P05", "terminating connection due to idle-session timeout");
        }
        WireClient fromLogin =
                stage.own(WireClient.connect(stage.port(), DATABASE, Map.of("idle_session_timeout", "1000")));
        assertClosed(fromLogin.readUntilReady(), "57P05", "terminating connection due to idle-session timeout");
        assertThat(other.value("SELECT 1")).isEqualTo("1");
    }

    @Test
    void eachLongWaitGetsOneNotice() {
        stage.start(POOL_SIZE + 1, "proxy.query_wait_notify=10ms");
        WireClient waiter = stage.client();

        for (Duration silence : List.of(A_WHILE, Duration.ofMillis(1))) {
            WireClient holder = stage.holder();
            waiter.send(Send.query("SELECT 1"));
            assertThat(waiter.read().field('M')).endsWith("client being queued");
            assertThat(waiter.read(silence)).isEqualTo(Reply.SILENCE);
            holder.execute("COMMIT");
            assertThat(waiter.answer()).containsExactly("T", "D 1", "C SELECT 1", "Z I");
        }
    }

    @Test
    void simpleQueriesCanBeForbidden() {
        stage.start("proxy.disable_pqexec=true");
        WireClient client = stage.client();

        assertThat(client.ask(Send.parse("", "SELECT 1"), Send.bind(""), Send.execute(), Send.sync()))
                .contains("D 1");
        assertClosed(client.exchange(Send.query("SELECT 1")), "08P01", "PQexec disallowed");
    }

    @Test
    void aMessageOverThePacketSizeEndsItsClientInEitherDirection() {
        stage.start("proxy.max_packet_size=2000");

        assertThat(stage.client().value("SELECT repeat('x', 1900)")).hasSize(1900);
        assertThat(stage.client().query("SELECT '" + "x".repeat(2000) + "'")).containsExactly("E FATAL 54000", "$");
        assertThat(stage.client().query("SELECT repeat('x', n) FROM unnest('{1,2000}'::int[]) n"))
                .endsWith("E FATAL 54000", "$");
    }

    @Test
    void theClientsAddressCanBeAddedToItsName() {
        stage.start("proxy.application_name_add_host=true");
        WireClient named = stage.own(WireClient.connect(stage.port(), DATABASE, Map.of("application_name", "shop")));

        assertThat(named.value("SHOW application_name")).matches("shop - 127\\.0\\.0\\.1:\\d+");
        assertThat(stage.client().value("SHOW application_name")).matches("app - 127\\.0\\.0\\.1:\\d+");
        named.execute("SET application_name = plain");
        assertThat(named.value("SHOW application_name")).isEqualTo("plain");
    }

    private String refusal(String database, String user) {
        List<Reply> replies = stage.socket().logIn(WireClient.PROTOCOL_3_0, database, Map.of("user", user));
        assertThat(replies).map(Object::toString).endsWith("E FATAL 53300", "$");
        return replies.get(replies.size() - 2).field('M');
    }

    private static void assertClosed(List<Reply> replies, String code, String message) {
        assertThat(replies).map(Object::toString).endsWith("E FATAL " + code, "$");
        assertThat(replies.get(replies.size() - 2).field('M')).isEqualTo(message);
    }
}
