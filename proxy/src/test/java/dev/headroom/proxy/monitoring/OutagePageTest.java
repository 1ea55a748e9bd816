package dev.headroom.proxy.monitoring;

import static dev.headroom.proxy.rig.Stage.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.headroom.embedded.EmbeddedServer;
import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The page in a real browser, while the server is stopped, frozen or rejecting logins. */
@Tag("external")
class OutagePageTest {
    private static final String FLEET = "fleet.budget=20";

    @RegisterExtension
    static final Browser browser = new Browser();

    @RegisterExtension
    final Stage stage = new Stage("postgres");

    private EmbeddedServer server;

    @BeforeEach
    void startServer() {
        server = stage.own(Postgres.start(Map.of()));
    }

    private void open(String... settings) {
        List<String> all = new ArrayList<>(List.of(settings));
        all.add("http.listen=127.0.0.1:0");
        all.add("database.url=postgres://postgres@127.0.0.1:" + server.port() + "/postgres");
        Proxy proxy = stage.start(all.toArray(String[]::new));
        browser.open(Browser.origin(proxy), Browser.DESKTOP);
        awaitVerdict("good", "There is headroom");
    }

    @Test
    void aStoppedServerIsRedThoughNoClientHasEverComeAndGreenOnceItIsBack() throws IOException {
        open();

        server.stop();
        awaitVerdict("critical", "The database is not answering");
        assertThat(browser.text("#findings"))
                .contains("127.0.0.1:" + server.port() + " is down", "Connection refused")
                .doesNotContain("null", "error(");

        server.startAgain();
        awaitVerdict("good", "There is headroom");
        assertThat(server.log()).doesNotContain("FATAL:  role", "incomplete", "could not receive", "invalid");
    }

    @Test
    void aStoppedServerIsRedUnderAFleetThatHasLostItsControlConnection() throws IOException {
        open(FLEET);
        stage.client().execute("SELECT 1");

        server.stop();

        awaitVerdict("critical", "The database is not answering");
        browser.awaitText("#findings", "no control connection");
        assertThat(browser.text("#fleet")).contains("No connection to the fleet");
    }

    @Test
    void aFleetWhoseLoginIsRejectedIsRedThoughTheServerAnswers() {
        WireClient admin = stage.own(WireClient.connect(server.port(), "postgres"));
        admin.execute("CREATE ROLE control LOGIN");
        open(FLEET, "fleet.url=postgres://control@127.0.0.1:" + server.port() + "/postgres");

        admin.execute("ALTER ROLE control NOLOGIN");
        admin.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'control'");

        awaitVerdict("critical", "Headroom cannot connect to the database");
        browser.awaitText("#findings", "role \"control\" is not permitted to log in");
    }

    @Test
    void aFrozenServerIsRedWithAnIdleBackendAndGreenOnceItThaws() throws Exception {
        open();
        WireClient client = stage.client();
        client.execute("SELECT 1");
        eventually(() -> assertThat(browser.text("#findings")).contains("connections in use"));

        try (AutoCloseable unused = freeze()) {
            awaitVerdict("critical", "The database is not answering");
            browser.awaitText("#findings", "no answer from 127.0.0.1:" + server.port());
            assertThat(browser.text("#figures")).contains("Waiting0");
        }

        awaitVerdict("good", "There is headroom");
    }

    @Test
    void aFrozenServerIsRedWhenEveryBackendIsHeld() throws Exception {
        open();
        stage.holder();

        try (AutoCloseable unused = freeze()) {
            awaitVerdict("critical", "The database is not answering");
        }
    }

    @Test
    void aRejectedLoginIsRedWithTheServersErrorAndCountsAsRefused() {
        WireClient admin = stage.own(WireClient.connect(server.port(), "postgres"));
        admin.execute("CREATE ROLE app NOLOGIN");
        admin.execute("CREATE DATABASE shop");
        open();

        for (int i = 0; i < 5; i++) {
            assertThat(catchThrowable(() -> stage.jdbc("shop", "app", null))).hasMessageContaining("not permitted");
        }

        awaitVerdict("critical", "The database rejects logins");
        assertThat(browser.text("#findings")).contains("pool shop", "role \"app\" is not permitted to log in");
        eventually(() ->
                assertThat(browser.texts("#tenants td[data-title=Refused]")).containsExactly("5"));
        assertThat(browser.text("#figures")).contains("Refused5");
    }

    /** Stops the server's processes, as a paused machine does. The kernel still accepts connections to its port. */
    private AutoCloseable freeze() throws Exception {
        ProcessHandle postmaster;
        try (WireClient admin = WireClient.connect(server.port(), "postgres")) {
            postmaster = ProcessHandle.of(Long.parseLong(admin.value("SELECT pg_backend_pid()")))
                    .flatMap(ProcessHandle::parent)
                    .orElseThrow();
        }
        signal("STOP", Stream.of(postmaster));
        List<ProcessHandle> children = postmaster.children().toList();
        signal("STOP", children.stream());
        return () -> signal("CONT", Stream.concat(children.stream(), Stream.of(postmaster)));
    }

    private static void signal(String name, Stream<ProcessHandle> processes) throws Exception {
        String pids = processes.map(process -> Long.toString(process.pid())).collect(Collectors.joining(" "));
        new ProcessBuilder("sh", "-c", "kill -" + name + " " + pids).start().waitFor();
    }

    private static void awaitVerdict(String tone, String heading) {
        eventually(() -> assertThat(browser.texts("#diagnosis[data-tone=" + tone + "] #verdict"))
                .as(browser.text("#diagnosis"))
                .containsExactly(heading));
    }

    @Test
    void aReplicaThatIsDownIsShownBesideThePrimary() throws IOException {
        int down = EmbeddedServer.freePort();
        Proxy proxy = stage.start(
                "http.listen=127.0.0.1:0",
                "database.read_from_replicas=true",
                "database.url=postgres://postgres@127.0.0.1:%d,127.0.0.1:%d/postgres".formatted(Postgres.port(), down));
        stage.client().execute("SELECT count(*) FROM pg_class");

        browser.open(Browser.origin(proxy), Browser.DESKTOP);

        browser.awaitText("#servers tbody", "127.0.0.1:" + down + " unreachable");
        browser.awaitText("#servers tbody tr:first-child", "100%");
        assertThat(browser.text("#servers tbody tr:first-child")).contains("primary");
    }
}
