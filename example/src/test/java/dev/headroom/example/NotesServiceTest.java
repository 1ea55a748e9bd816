package dev.headroom.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.headroom.core.tenancy.TenantEntry;
import dev.headroom.embedded.EmbeddedServer;
import dev.headroom.jdbc.registry.TenantRegistry;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** The service as its clients meet it, over HTTP. */
@Tag("external")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class NotesServiceTest {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private static EmbeddedServer server;
    private static ConfigurableApplicationContext service;

    @BeforeAll
    static void start() throws IOException, SQLException {
        server = EmbeddedServer.start(Map.of());
        TenantRegistry registry =
                new TenantRegistry(new DriverManagerDataSource(server.jdbcUrl("postgres"), "postgres", ""));
        for (String tenant : List.of("acme", "zenith", "busy", "brief")) {
            try (Connection connection = server.connect("postgres");
                    Statement statement = connection.createStatement()) {
                statement.execute("CREATE DATABASE notes_" + tenant);
            }
            registry.add(TenantEntry.inDatabase(tenant, "notes_" + tenant));
        }
        service = SpringApplication.run(
                NotesApplication.class,
                "--spring.datasource.url=" + server.jdbcUrl("postgres"),
                "--spring.datasource.username=postgres",
                // Flyway then derives a DataSource of its own from the pool's.
                "--spring.flyway.user=postgres",
                "--headroom.database.acquire-timeout=3s",
                "--server.port=0",
                "--logging.level.root=warn");
    }

    @AfterAll
    static void stop() {
        service.close();
        server.close();
    }

    private static CompletableFuture<HttpResponse<String>> send(
            String tenant, String method, String path, String json) {
        String port = service.getEnvironment().getProperty("local.server.port");
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .header("X-Tenant", tenant)
                .header("Content-Type", "application/json")
                .method(method, BodyPublishers.ofString(json))
                .build();
        return HTTP.sendAsync(request, BodyHandlers.ofString());
    }

    private static HttpResponse<String> get(String tenant, String path) {
        return send(tenant, "GET", path, "").join();
    }

    private static HttpResponse<String> add(String tenant, String text) {
        return send(tenant, "POST", "/notes", "{\"text\": \"" + text + "\"}").join();
    }

    @Test
    void eachTenantHasItsOwnNotes() {
        add("acme", "anvils");
        add("zenith", "zeppelins");

        assertThat(get("acme", "/notes").body()).isEqualTo("[{\"id\":1,\"text\":\"anvils\"}]");
        assertThat(get("zenith", "/notes").body()).isEqualTo("[{\"id\":1,\"text\":\"zeppelins\"}]");
    }

    @Test
    void aDatabaseIsNoTenantUnlessItIsRegistered() {
        assertThat(get("notes_acme", "/notes").statusCode()).isEqualTo(404);
        assertThat(get("template1", "/notes").statusCode()).isEqualTo(404);
    }

    @Test
    void aNoteExpiresWhenItIsDue() {
        add("brief", "soon gone");
        String expiry = "{\"at\": \"" + Instant.now().plusMillis(200) + "\"}";
        assertThat(send("brief", "PUT", "/notes/1/expiry", expiry).join().statusCode())
                .isEqualTo(202);

        await().atMost(Duration.ofMinutes(1)).until(() -> get("brief", "/notes").body(), "[]"::equals);
    }

    @Test
    void stuckReadersLeaveTheReserveToAWriter() throws SQLException {
        try (Connection locker = server.connect("notes_busy");
                Statement statement = locker.createStatement()) {
            locker.setAutoCommit(false);
            statement.execute("LOCK note");
            List<CompletableFuture<HttpResponse<String>>> readers = Stream.generate(
                            () -> send("busy", "GET", "/notes", ""))
                    .limit(3)
                    .toList();
            awaitBlocked(statement, 3);

            HttpResponse<String> refused = get("busy", "/notes");
            assertThat(refused.statusCode()).isEqualTo(503);
            assertThat(refused.headers().firstValue("Retry-After")).contains("1");
            assertThat(refused.body())
                    .contains("\"type\":\"ServiceUnavailable\"")
                    .contains("the datastore connection pool is saturated; retry shortly");

            CompletableFuture<HttpResponse<String>> writer = send("busy", "POST", "/notes", "{\"text\": \"x\"}");
            awaitBlocked(statement, 4);
            locker.commit();
            assertThat(writer.join().statusCode()).isEqualTo(200);
            assertThat(readers).allMatch(reader -> reader.join().statusCode() == 200);
        }
    }

    private static void awaitBlocked(Statement statement, int sessions) {
        await().atMost(Duration.ofMinutes(1)).until(() -> {
            try (ResultSet blocked = statement.executeQuery("SELECT count(*) FROM pg_locks WHERE NOT granted")) {
                return blocked.next() && blocked.getInt(1) == sessions;
            }
        });
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void anOutageIsA503OfAnotherKindAndShowsInHealth() {
        assertThat(get("acme", "/actuator/health").body()).contains("\"status\":\"UP\"");
        server.close();

        // The first may meet a connection that has died, and the second a server that cannot be reached.
        for (int i = 0; i < 2; i++) {
            HttpResponse<String> reply = get("acme", "/notes");
            assertThat(reply.statusCode()).isEqualTo(503);
            assertThat(reply.body()).contains("ServiceUnavailable", "the datastore is unavailable");
        }
        assertThat(get("acme", "/actuator/health").body()).contains("\"status\":\"DOWN\"");
    }
}
