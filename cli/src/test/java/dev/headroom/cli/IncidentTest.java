package dev.headroom.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.headroom.embedded.EmbeddedServer;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One endpoint of a Rails application fills a pool of the default size. The runbook's own commands find and contain it. */
@Tag("external")
class IncidentTest {
    private static final Pattern RUNBOOK_SECTION = Pattern.compile("(?s)## If one endpoint.*?\n## ");
    private static final Pattern COMMANDS = Pattern.compile("(?s)```sh\n(.*?)```");
    private static final int EXPORTERS = 36;

    @TempDir
    Path directory;

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final ExecutorService exporters = Executors.newCachedThreadPool();
    private final Set<String> exportErrors = ConcurrentHashMap.newKeySet();
    private Process rails;
    private int railsPort;
    private String console;

    @AfterEach
    void stop() {
        exporters.shutdownNow();
        if (rails != null) {
            rails.destroyForcibly();
        }
    }

    @Test
    void itIsFoundAndContainedFromTheRunbook() throws Exception {
        List<String> runbook = runbook();
        try (HeadroomProcess proxy = startProxy()) {
            console = "postgres://postgres:" + Postgres.PASSWORD + "@" + proxy.address() + "/pgbouncer";
            startRails(console.replace("/pgbouncer", "/incident"));
            // A statement's names are shown once it has run to its end, as it has for the smaller customers.
            assertThat(get("/export?customer=tea").body()).isEqualTo("1");
            for (int i = 0; i < EXPORTERS; i++) {
                var unused = exporters.submit(this::exportAgainAndAgain);
            }
            await().atMost(HeadroomProcess.PATIENCE)
                    .until(() -> exportsOnServer().equals("32"));

            try (var doctor =
                    new HeadroomProcess(directory, Map.of(), "doctor", "--for", "3s", console, Postgres.url())) {
                assertThat(get("/products/1").body()).contains("saturated");
                doctor.exitCode();
                assertThat(doctor.output())
                        .contains("THROTTLE incident_export_reports tag='action=export' tag='controller=reports'")
                        .doesNotContain("max_connections = ", "alice");
            }
            assertThat(shell(runbook.get(0)))
                    .containsPattern("action=export +\\| +32 \\|")
                    .containsPattern("action=show +\\| +0 \\|")
                    .contains("CROSS JOIN pg_sleep(?) WHERE \"products\".\"name\" = ?")
                    .doesNotContain("alice");

            assertThat(shell(runbook.get(1))).contains("THROTTLE", "CANCEL_CLIENTS");

            await().atMost(HeadroomProcess.PATIENCE)
                    .until(() -> exportsOnServer().equals("2"));
            await().atMost(HeadroomProcess.PATIENCE).untilAsserted(() -> {
                for (int i = 0; i < 20; i++) {
                    HttpResponse<String> product = get("/products/1");
                    if (!product.body().equals("tea")) {
                        throw new IllegalStateException("a bystander failed: " + product.body());
                    }
                }
                assertThat(exportErrors).anyMatch(error -> error.contains("refused by throttle \"exports\""));
            });
            assertThat(Integer.parseInt(exportsOnServer())).isLessThanOrEqualTo(2);
            proxy.awaitOutput(
                    "long hold: .* tags: application=Shop,controller=reports,action=export; text: SELECT COUNT");
            assertThat(proxy.output()).doesNotContain("alice");
            shell("psql \"$CONSOLE\" -c 'THROTTLE exports max_connections=0' -c 'KILL_CLIENTS tag=action=export'");
            await().atMost(HeadroomProcess.PATIENCE)
                    .until(() -> exportsOnServer().equals("0"));
        }
    }

    private static List<String> runbook() throws IOException {
        String section = RUNBOOK_SECTION
                .matcher(Files.readString(Path.of("../docs/pool-is-full.md")))
                .results()
                .findFirst()
                .orElseThrow()
                .group();
        return COMMANDS.matcher(section).results().map(block -> block.group(1)).toList();
    }

    private HeadroomProcess startProxy() throws Exception {
        Postgres.execute("CREATE DATABASE incident");
        try (Connection direct = Postgres.direct("incident")) {
            direct.createStatement().execute("CREATE TABLE products (id serial PRIMARY KEY, name text)");
            direct.createStatement().execute("CREATE TABLE exports (id serial PRIMARY KEY, customer text)");
            direct.createStatement().execute("INSERT INTO products (name) VALUES ('tea'), ('alice')");
        }
        Map<String, String> environment = Map.of("DATABASE_URL", Postgres.url("postgres", "incident"));
        return new HeadroomProcess(
                directory, environment, "serve", "--set", "proxy.listen=0", "--set", "proxy.admin_users=postgres");
    }

    private void startRails(String databaseUrl) throws IOException {
        railsPort = EmbeddedServer.freePort();
        ProcessBuilder puma = new ProcessBuilder(
                        "puma",
                        "--threads",
                        "64:64",
                        "--bind",
                        "tcp://127.0.0.1:" + railsPort,
                        "src/test/resources/incident/config.ru")
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("puma.log").toFile());
        puma.environment().put("DATABASE_URL", databaseUrl);
        rails = puma.start();
        await().atMost(HeadroomProcess.PATIENCE)
                .ignoreExceptions()
                .until(() -> !rails.isAlive() || get("/products/1").statusCode() > 0);
        assertThat(rails.isAlive())
                .as(Files.readString(directory.resolve("puma.log")))
                .isTrue();
    }

    private Void exportAgainAndAgain() throws Exception {
        while (true) {
            exportErrors.add(get("/export?customer=alice").body());
        }
    }

    private HttpResponse<String> get(String path) throws IOException, InterruptedException {
        return http.send(
                HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + railsPort + path))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }

    private static String exportsOnServer() throws Exception {
        try (Connection direct = Postgres.direct("postgres")) {
            return Postgres.value(
                    direct,
                    "SELECT count(*) FROM pg_stat_activity WHERE datname = 'incident' AND wait_event = 'PgSleep'");
        }
    }

    private String shell(String commands) throws Exception {
        ProcessBuilder builder = new ProcessBuilder("sh", "-ec", commands).redirectErrorStream(true);
        builder.environment().put("CONSOLE", console);
        Process process = builder.start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }
}
