package dev.headroom.proxy.service;

import static dev.headroom.proxy.rig.Send.bind;
import static dev.headroom.proxy.rig.Send.execute;
import static dev.headroom.proxy.rig.Send.int32;
import static dev.headroom.proxy.rig.Send.join;
import static dev.headroom.proxy.rig.Send.message;
import static dev.headroom.proxy.rig.Send.parse;
import static dev.headroom.proxy.rig.Send.query;
import static dev.headroom.proxy.rig.Send.string;
import static dev.headroom.proxy.rig.Send.sync;
import static dev.headroom.proxy.rig.Stage.POOL_SIZE;
import static dev.headroom.proxy.rig.Stage.eventually;
import static dev.headroom.proxy.rig.WireClient.PROTOCOL_3_0;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.core.admission.PoolStats;
import dev.headroom.embedded.EmbeddedServer;
import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.Send;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ServerFaultTest {
    private static final String DATABASE = Postgres.createDatabase("CREATE TABLE t (n int)");

    @RegisterExtension
    final Stage stage = new Stage(DATABASE);

    @Test
    void clientsWaitOutAServerThatIsDownAndThenSeeItsCurrentParameters() throws Exception {
        int port = EmbeddedServer.freePort();
        stage.start(
                POOL_SIZE + 1,
                "database.url=postgres://postgres@127.0.0.1:" + port + "/" + DATABASE,
                "database.acquire_timeout=50ms");
        eventually(() -> assertThat(stage.socket().logIn(PROTOCOL_3_0, "postgres", Map.of()))
                .hasToString("[R, E FATAL 08006, $]"));
        stage.reload("database.acquire_timeout=0s", "database.url=postgres://postgres@127.0.0.1:" + port + "/postgres");
        WireClient client = stage.socket();
        client.send(Send.startup(PROTOCOL_3_0, Map.of("user", "postgres")));

        EmbeddedServer server = stage.own(Postgres.start(Map.of("port", "" + port, "IntervalStyle", "postgres")));

        assertThat(client.answer()).containsExactly("R", "Z I");
        client.execute("SET work_mem = '77kB'");
        stage.own(WireClient.connect(port, "postgres")).execute("ALTER SYSTEM SET IntervalStyle = iso_8601");
        WireClient inTransaction = stage.client("postgres");
        inTransaction.execute("BEGIN; SELECT 1");

        server.restart();

        assertThat(inTransaction.answer()).containsExactly("E FATAL 57P01", "$");
        assertThat(client.value("SHOW work_mem")).isEqualTo("77kB");
        assertThat(stage.client("postgres").parameters()).containsEntry("IntervalStyle", "iso_8601");

        WireClient admin = stage.own(WireClient.connect(port, "postgres"));
        admin.execute("ALTER SYSTEM SET IntervalStyle = sql_standard");
        admin.execute("SELECT pg_reload_conf()");
        eventually(() -> {
            try (WireClient late = stage.client("postgres")) {
                assertThat(late.parameters()).containsEntry("IntervalStyle", "sql_standard");
            }
        });
    }

    @Test
    void aServerThatAcceptsAndSaysNothingFailsTheLoginAndFreesThePlace() throws IOException {
        ServerSocket mute = stage.own(new ServerSocket(0, 50, InetAddress.getLoopbackAddress()));
        stage.start(
                "database.url=postgres://postgres@127.0.0.1:" + mute.getLocalPort() + "/" + DATABASE,
                "database.connect_timeout=20ms",
                "database.acquire_timeout=100ms");

        assertThat(stage.socket().logIn(PROTOCOL_3_0, DATABASE, Map.of()).toString())
                .matches("\\[R, E FATAL (08006|53300), \\$]");
        stage.awaitPool(PoolStats::connections, 0);
    }

    @Test
    void aServerThatIsReadyInTheMiddleOfScramHasProvedNothing() throws Exception {
        ServerSocket mock = stage.own(new ServerSocket(0, 50, InetAddress.getLoopbackAddress()));
        stage.start("database.url=postgres://postgres:secret@127.0.0.1:" + mock.getLocalPort() + "/" + DATABASE);
        stage.socket().send(Send.startup(PROTOCOL_3_0, Map.of("user", "postgres", "database", DATABASE)));

        try (Socket backend = mock.accept()) {
            backend.setSoTimeout(20_000);
            backend.getOutputStream()
                    .write(join(
                            message('R', int32(10), string("SCRAM-SHA-256"), new byte[1]),
                            message('Z', new byte[] {'I'})));

            assertThat(new String(backend.getInputStream().readAllBytes(), ISO_8859_1))
                    .doesNotContain("SELECT");
        }
    }

    @Test
    void aBackendKilledWhileIdleIsReplacedUnnoticed() {
        stage.start(POOL_SIZE + 1);
        WireClient client = stage.client();
        client.ask(parse("mine", "SHOW work_mem"), sync());
        client.execute("SET work_mem = '77kB'");
        String backend = client.value("SELECT pg_backend_pid()");
        stage.awaitNothingHeld();

        kill(backend);

        stage.awaitPool(PoolStats::connections, 0);
        assertThat(client.ask(bind("mine"), execute(), sync())).containsExactly("2", "D 77kB", "C SHOW", "Z I");
    }

    @ParameterizedTest
    @ValueSource(strings = {"BEGIN; INSERT INTO t VALUES (1)", "CREATE TEMP TABLE mine ()"})
    void aBackendKilledWhileItHoldsAClientsStateEndsThatClientAlone(String sql) {
        stage.start(POOL_SIZE + 1);
        WireClient victim = stage.client();
        WireClient next = stage.client();
        victim.execute(sql);
        String backend = victim.value("SELECT pg_backend_pid()");
        next.send(query("SELECT count(*) FROM t"));
        stage.awaitPool(PoolStats::waiting, 1);

        kill(backend);

        assertThat(victim.answer()).containsExactly("E FATAL 57P01", "$");
        assertThat(next.answer()).contains("D 0");
        stage.awaitNothingHeld();
    }

    @Test
    void losingTheSharedListenerDisconnectsItsListenersAndNobodyElse() {
        stage.start(POOL_SIZE + 3);
        List<WireClient> listeners = List.of(stage.client(), stage.client());
        WireClient bystander = stage.client();
        listeners.forEach(listener -> listener.execute("LISTEN news"));
        bystander.execute("NOTIFY news, 'first'");
        listeners.forEach(listener -> assertThat(listener.read()).hasToString("A news first"));
        stage.awaitPool(PoolStats::leased, 1);

        stage.direct()
                .execute(
                        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()");

        listeners.forEach(listener -> assertThat(listener.answer()).containsExactly("E FATAL 57P01", "$"));
        stage.awaitPool(PoolStats::connections, 0);
        WireClient successor = stage.client();
        successor.execute("LISTEN news");
        bystander.execute("NOTIFY news, 'second'");
        assertThat(successor.read()).hasToString("A news second");
    }

    private void kill(String pid) {
        assertThat(stage.direct().value("SELECT pg_terminate_backend(" + pid + ")"))
                .isEqualTo("t");
    }
}
