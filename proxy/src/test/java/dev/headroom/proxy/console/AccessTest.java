package dev.headroom.proxy.console;

import static dev.headroom.proxy.console.Operator.ADMIN;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.proxy.rig.Send;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Who may use the console, and what it does with input that it cannot use. */
class AccessTest {
    @RegisterExtension
    final Stage stage = new Stage("postgres");

    @Test
    void nobodyIsLetInUnlessListed() {
        stage.start();

        for (String user : List.of("postgres", "pgbouncer")) {
            assertThat(stage.socket().logIn(WireClient.PROTOCOL_3_0, "pgbouncer", Map.of("user", user)))
                    .map(Object::toString)
                    .endsWith("E FATAL 28000", "$");
        }
    }

    @Test
    void aStatsUserMayOnlyLookAndLosesEvenThatAtOnce() {
        stage.start(ADMIN, "proxy.stats_users=monitor");
        Operator monitor = new Operator(stage, "monitor");

        assertThat(monitor.row("STATE", "key", "active")).containsEntry("value", "yes");
        for (String command : List.of(
                "PAUSE",
                "RESUME",
                "RELOAD",
                "RECONNECT",
                "DISABLE postgres",
                "ENABLE postgres",
                "KILL",
                "KILL_CLIENT 1",
                "WAIT_CLOSE",
                "SHUTDOWN",
                "SET admin_users = monitor")) {
            assertThat(monitor.error(command)).isEqualTo("admin access needed");
        }
        new Operator(stage).run("SET stats_users = ''");
        assertThat(monitor.error("SHOW STATE")).startsWith("not allowed");
    }

    @Test
    void aWrongCommandIsAnErrorAndTheSessionGoesOn() {
        stage.start(ADMIN);
        Operator operator = new Operator(stage);

        for (String command : List.of(
                "SHOW",
                "SHOW nothing",
                "VACUUM",
                "RELOAD now",
                "SHUTDOWN later",
                "SET a",
                "PAUSE \"open",
                "SHOW POOLS; SHOW MEM")) {
            assertThat(operator.error(command)).isEqualTo("invalid command '" + command + "', use SHOW HELP;");
        }
        assertThat(operator.error("SUSPEND")).contains("not supported", "--replace");
        assertThat(operator.error("SHOW FDS")).contains("not supported");
        assertThat(operator.error("PAUSE pgbouncer")).isEqualTo("cannot pause admin db: pgbouncer");
        assertThat(operator.error("DISABLE")).isEqualTo("a database is required");
        assertThat(operator.error("RESUME")).isEqualTo("pooler is not paused/suspended");
        assertThat(operator.error("SET pool_mode = " + "'".repeat(8_000))).startsWith("SET failed");
        assertThat(operator.error("SET listen_port = 1")).contains("restart");
        assertThat(operator.client.query(" ; ")).containsExactly("I", "Z I");
        assertThat(operator.client.query("\r\n Show  help ;\n")).containsExactly("N 00000", "C SHOW", "Z I");
    }

    @Test
    void commandsSentTogetherAreAnsweredInOrder() {
        stage.start(ADMIN);
        WireClient client = new Operator(stage).client;

        client.send(Send.query("PAUSE"), Send.query("SHOW STATE"), Send.query("RESUME"));

        assertThat(client.answer()).containsExactly("C PAUSE", "Z I");
        assertThat(client.answer()).contains("D paused,yes", "D active,no");
        assertThat(client.answer()).containsExactly("C RESUME", "Z I");
    }

    @Test
    void theExtendedProtocolAndHugeCommandsEndTheSession() {
        stage.start(ADMIN);

        assertThat(new Operator(stage).client.ask(Send.parse("", "SHOW POOLS"), Send.sync()))
                .containsExactly("E FATAL 08P01", "$");
        assertThat(new Operator(stage).client.query("SHOW " + "x".repeat(17_000)))
                .containsExactly("E FATAL 54000", "$");
    }
}
