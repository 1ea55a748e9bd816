package dev.headroom.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.core.admission.Lane;
import dev.headroom.embedded.EmbeddedServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Both front ends log in with a token from a script, which stands for a provider's command. */
@Timeout(120)
class FetchedPasswordsTest {
    private static EmbeddedServer server;

    @TempDir
    Path directory;

    private String role;

    @BeforeAll
    static void startServer() throws IOException {
        server = EmbeddedServer.startWithPassword("admin", Map.of());
    }

    @AfterAll
    static void stopServer() {
        server.close();
    }

    private void execute(String sql) throws SQLException {
        try (Connection admin = DriverManager.getConnection(
                "jdbc:postgresql://127.0.0.1:" + server.port() + "/postgres", "postgres", "admin")) {
            admin.createStatement().execute(sql);
        }
    }

    /** Each connection is used once, so every request needs a login. */
    private FrontEnd open(boolean proxy, String... settings) throws Exception {
        role = "app" + System.nanoTime();
        execute("CREATE USER " + role + " PASSWORD 'first'");
        Files.writeString(directory.resolve("token"), "first\n");
        String url = "postgres://" + role + "@127.0.0.1:" + server.port() + "/postgres";
        List<String> all = new ArrayList<>(
                List.of("database.max_lifetime=0", "database.acquire_timeout=1m", "database.connect_timeout=1m"));
        Stream.of(settings).forEach(setting -> all.add(setting.replace("DIR", directory.toString())));
        if (proxy) {
            all.add("http.listen=0");
        }
        return proxy ? new ProxyFrontEnd(role, url, all) : JdbcFrontEnd.at(url, all);
    }

    private void rotate(String token) throws Exception {
        execute("ALTER USER " + role + " PASSWORD '" + token + "'");
        Files.move(
                Files.writeString(directory.resolve("next"), token),
                directory.resolve("token"),
                StandardCopyOption.ATOMIC_MOVE);
    }

    private void assertServes(FrontEnd frontEnd) {
        List<CompletableFuture<String>> requests = Stream.generate(() -> CompletableFuture.supplyAsync(
                        () -> {
                            try (Connection connection = frontEnd.connect("postgres", Lane.WRITE)) {
                                return Postgres.value(connection, "SELECT current_user");
                            } catch (SQLException e) {
                                return e.toString();
                            }
                        },
                        work -> new Thread(work).start()))
                .limit(4)
                .toList();
        assertThat(requests).map(CompletableFuture::join).containsOnly(role);
    }

    @ParameterizedTest(name = "proxy: {0}")
    @ValueSource(booleans = {true, false})
    void aRejectionFetchesOnceForAllWhoWaitAndNobodyNotices(boolean proxy) throws Exception {
        try (FrontEnd frontEnd =
                open(proxy, "database.password_command=echo >> DIR/runs; cat DIR/token", "fleet.budget=auto")) {
            assertServes(frontEnd);
            assertThat(Files.readAllLines(directory.resolve("runs"))).hasSize(1);

            rotate("second");

            assertServes(frontEnd);
            assertThat(Files.readAllLines(directory.resolve("runs"))).hasSize(2);
            assertThat(new Scrape(frontEnd.metrics())
                            .sum("headroom_password_rejections_total", "source=database.password_command"))
                    .isPositive();
        }
    }

    @ParameterizedTest(name = "proxy: {0}")
    @ValueSource(booleans = {true, false})
    void aFileIsFollowed(boolean proxy) throws Exception {
        try (FrontEnd frontEnd = open(proxy, "database.password_file=DIR/token")) {
            assertServes(frontEnd);
            rotate("second");
            assertServes(frontEnd);
        }
    }

    @Tag("external")
    @ParameterizedTest(name = "proxy: {0}")
    @ValueSource(booleans = {true, false})
    void aCommandThatHangsAtItsNextRunHoldsNothingUp(boolean proxy) throws Exception {
        try (FrontEnd frontEnd = open(
                proxy,
                "database.password_command=if mkdir DIR/ran 2>/dev/null; then cat DIR/token; else touch DIR/hangs; sleep 600; fi",
                "database.password_refresh=1s",
                "database.password_timeout=10m")) {
            Postgres.eventually(() -> assertThat(directory.resolve("hangs")).exists());

            assertServes(frontEnd);
            Postgres.eventually(
                    () -> assertThat(new Scrape(frontEnd.metrics()).sum("headroom_password_overdue_seconds"))
                            .isPositive());
        }
    }
}
