package dev.headroom.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.headroom.embedded.EmbeddedServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code http.listen} in real processes. */
@Tag("external")
class HttpTest {
    @TempDir
    Path directory;

    private static String get(String address, String path) throws IOException {
        try (InputStream body = URI.create("http://" + address + path).toURL().openStream()) {
            return new String(body.readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    @Test
    void itSurvivesAReplace() throws Exception {
        String http = "127.0.0.1:" + EmbeddedServer.freePort();
        String file = Files.writeString(directory.resolve("headroom.toml"), """
                database.url = '%s'
                http.listen = '%s'
                proxy = {listen = %d, pidfile = 'pid', shutdown_timeout = '1m'}
                """.formatted(
                                Postgres.url(), http, EmbeddedServer.freePort()))
                .toString();
        try (var old = new HeadroomProcess(directory, Map.of(), "serve", file);
                Connection busy = Postgres.connect(old.address(), "postgres", "postgres")) {
            busy.setAutoCommit(false);
            Postgres.value(busy, "select 1");
            assertThat(get(http, "/metrics")).contains("headroom_proxy_clients 1\n");

            try (var next = new HeadroomProcess(directory, Map.of(), "serve", "--replace", file)) {
                old.awaitOutput("handing clients over");
                busy.commit();
                assertThat(old.exitCode()).isZero();

                assertThat(get(http, "/readyz")).isEqualTo("ready\n");
                await().untilAsserted(() -> assertThat(get(http, "/metrics")).contains("headroom_proxy_clients 1\n"));
            }
        }
    }

    @Test
    void underExecEachUrlTakesTheNextPortAndTheCommandGetsNoneOfTheSettings() throws Exception {
        int port = twoFreePorts();
        Map<String, String> environment = Map.of(
                "PGBOUNCER_URLS", "FIRST_URL SECOND_URL",
                "FIRST_URL", Postgres.url(),
                "SECOND_URL", Postgres.url("late", "template1"),
                "HEADROOM_HTTP_LISTEN", String.valueOf(port));
        try (var exec = new HeadroomProcess(
                directory, environment, "exec", "sh", "-c", "echo \"got [$HEADROOM_HTTP_LISTEN]\"; sleep 600")) {
            exec.awaitOutput("got \\[]");

            assertThat(get("127.0.0.1:" + port, "/livez")).isEqualTo("live\n");
            assertThat(get("127.0.0.1:" + (port + 1), "/metrics")).contains("headroom_fleet_state");
        }
    }

    private static int twoFreePorts() throws IOException {
        while (true) {
            int port = EmbeddedServer.freePort();
            try (ServerSocket following = new ServerSocket(port + 1, 1, InetAddress.getLoopbackAddress())) {
                return port;
            } catch (BindException taken) {
                // Another pair will do.
            }
        }
    }
}
