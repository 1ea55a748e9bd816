package dev.headroom.cli;

import static dev.headroom.cli.HeadroomProcess.PATIENCE;
import static dev.headroom.cli.Postgres.PASSWORD;
import static dev.headroom.cli.Postgres.url;
import static dev.headroom.cli.Postgres.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExecTest {
    @TempDir
    Path directory;

    private HeadroomProcess shell(Map<String, String> environment, String script) throws IOException {
        return new HeadroomProcess(directory, environment, "exec", "--", "sh", "-c", script);
    }

    @Test
    void signalsGoToTheCommandWhileTheProxyServesAndItsStatusComesBack() throws Exception {
        List<String> signals = List.of("HUP", "INT", "QUIT", "TERM", "USR1", "USR2", "TSTP", "TTIN", "WINCH");
        String script = "for s in " + String.join(" ", signals) + "; do trap \"echo got $s\" $s; done;"
                + " trap 'exit 7' ALRM; echo \"url $DATABASE_URL\"; while :; do sleep 0.05; done";
        try (var exec = shell(Map.of("DATABASE_URL", url() + "?pool=5"), script)) {
            String address = exec.awaitOutput("url postgres://postgres:" + PASSWORD + "@(.*)/postgres\\?pool=5\n")
                    .group(1);
            assertThat(address).doesNotEndWith(":" + Postgres.port());

            for (String signal : signals) {
                exec.signal(signal);
                exec.awaitOutput("got " + signal);
            }
            try (Connection client = Postgres.connect(address, "postgres", "postgres")) {
                String members = "select count(*) from pg_stat_activity where application_name like 'fleet-%'";
                assertThat(value(client, members))
                        .as("it draws on the fleet's budget")
                        .isNotEqualTo("0");
                exec.signal("ALRM");
                assertThat(exec.exitCode()).isEqualTo(7);
            }
        }
    }

    @Tag("external")
    @Test
    void theCommandGetsTheCallersEnvironmentAndArguments() throws Exception {
        Map<String, String> environment =
                Map.of("DATABASE_URL", url(), "JAVA_TOOL_OPTIONS", "-XX:+UseG1GC", "LC_ALL", "C");
        // The outer shell makes the argument, since this JVM may be in the C locale too.
        List<String> wrapper = List.of("sh", "-c", "exec \"$@\" \"$(printf 'zo\\303\\253')\" --help", "sh");
        try (var exec =
                new HeadroomProcess(wrapper, directory, environment, "exec", "sh", "-c", "env; echo \"args $0 $1\"")) {
            assertThat(exec.exitCode()).isZero();
            assertThat(exec.output().lines())
                    .contains("JAVA_TOOL_OPTIONS=-XX:+UseG1GC", "LC_ALL=C", "args zoë --help")
                    .noneMatch(line -> line.matches("(_JAVA_SR_SIGNUM|_HEADROOM_WAS_|Picked up).*"));
        }
    }

    @Tag("external")
    @ParameterizedTest
    @CsvSource({"no-such-program, 127", "/dev/null, 126", "sh -c kill${IFS}$$, 143"})
    void aCommandThatFailsHasAShellsStatus(String command, int status) throws Exception {
        try (var exec =
                new HeadroomProcess(directory, Map.of("DATABASE_URL", url()), ("exec -- " + command).split(" ", -1))) {
            assertThat(exec.exitCode()).isEqualTo(status);
        }
    }

    @Tag("external")
    @Test
    void theBuildpacksVariablesApplyToEachUrl() throws Exception {
        Map<String, String> environment = Map.of(
                "PGBOUNCER_URLS", "FIRST_URL SECOND_URL",
                "FIRST_URL", url(),
                "SECOND_URL", url("late", "template1"),
                "DATABASE_URL", "untouched",
                "PGBOUNCER_PREPARED_STATEMENTS", "false",
                "PGBOUNCER_DEFAULT_POOL_SIZE", "1",
                "PGBOUNCER_CONNECT_QUERY", "set lock_timeout = '7s'",
                "PGBOUNCER_POOL_SIZE", "3");
        try (var exec = shell(environment, "echo \"$FIRST_URL $SECOND_URL_PGBOUNCER $DATABASE_URL\"; sleep 600")) {
            var urls =
                    exec.awaitOutput("@(\\S+)/postgres\\?prepared_statements=false .*@(\\S+)/template1\\S+ untouched");
            try (Connection first = Postgres.connect(urls.group(1), "postgres", "postgres");
                    Connection second = Postgres.connect(urls.group(2), "template1", "late")) {
                assertThat(value(first, "show lock_timeout")).isEqualTo("7s");
                assertThat(Postgres.whoAndWhere(second)).isEqualTo("late@template1");
            }
            assertThat(exec.output()).containsOnlyOnce("PGBOUNCER_POOL_SIZE");
        }
    }

    @Tag("external")
    @Test
    void aBadVariableStopsStartUpBeforeTheCommand() throws Exception {
        try (var exec = shell(Map.of("DATABASE_URL", url(), "PGBOUNCER_POOL_MODE", "fast"), "echo started")) {
            assertThat(exec.exitCode()).isEqualTo(2);
            assertThat(exec.output()).startsWith("PGBOUNCER_POOL_MODE").doesNotContain("started", PASSWORD);
        }
    }

    @Tag("external")
    @Test
    void switchedOffItLeavesTheUrlAlone() throws Exception {
        try (var exec = shell(Map.of("DATABASE_URL", "as-it-was", "PGBOUNCER_ENABLED", "no"), "echo $DATABASE_URL")) {
            assertThat(exec.exitCode()).isZero();
            assertThat(exec.output()).endsWith("as-it-was\n");
        }
    }

    /** Kubernetes signals the first process, and Heroku every process. */
    @Tag("external")
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void pumaSharesASmallPoolAndDrainsAfterTerm(boolean toEveryProcess) throws Exception {
        String database = "shop_" + toEveryProcess;
        Postgres.execute("create database " + database);
        Map<String, String> environment =
                Map.of("DATABASE_URL", url("postgres", database) + "?pool=8", "PGBOUNCER_DEFAULT_POOL_SIZE", "3");
        try (Connection direct = Postgres.direct(database);
                var exec = new HeadroomProcess(
                        directory,
                        environment,
                        "exec -- /usr/bin/puma -w 2 -t 8:8 -b tcp://127.0.0.1:0 src/test/resources/puma/config.ru"
                                .split(" ", -1))) {
            direct.createStatement().execute("create table orders (id bigserial primary key, path text)");
            String site = exec.awaitOutput("Listening on (http\\S+)").group(1);
            HttpClient browser =
                    HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
            var replies = IntStream.range(0, 48)
                    .mapToObj(i -> get(browser, site + "/" + i))
                    .toList();
            for (int i = 0; i < replies.size(); i++) {
                assertThat(replies.get(i).get()).isEqualTo("/" + i);
            }
            String backends = "select count(*) from pg_stat_activity where datname = current_database()"
                    + " and backend_type = 'client backend' and application_name !~ 'JDBC|fleet'";
            assertThat(Integer.parseInt(value(direct, backends))).isBetween(1, 3);

            value(direct, "select pg_advisory_lock(7)");
            CompletableFuture<String> slow = get(browser, site + "/slow");
            await().atMost(PATIENCE)
                    .until(() -> !value(direct, "select count(*) from pg_locks where not granted and objid = 7")
                            .equals("0"));
            if (toEveryProcess) {
                ProcessHandle.of(exec.pid()).orElseThrow().descendants().forEach(ProcessHandle::destroy);
            }
            exec.signal("TERM");
            exec.awaitOutput("Gracefully shutting down");
            value(direct, "select pg_advisory_unlock(7)");

            assertThat(slow.get()).isEqualTo("/slow");
            assertThat(exec.exitCode())
                    .as("Puma ends by raising the signal again")
                    .isEqualTo(143);
            assertThat(value(direct, "select count(*) from orders")).isEqualTo("49");
        }
    }

    private static CompletableFuture<String> get(HttpClient browser, String url) {
        HttpRequest request =
                HttpRequest.newBuilder(URI.create(url)).timeout(PATIENCE).build();
        return browser.sendAsync(request, HttpResponse.BodyHandlers.ofString()).thenApply(HttpResponse::body);
    }
}
