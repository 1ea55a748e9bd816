package dev.headroom.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.headroom.embedded.EmbeddedServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ServeTest {
    private static final String PASSWORD = "hunter2";
    private static EmbeddedServer server;

    @TempDir
    Path directory;

    @BeforeAll
    static void startServer() throws IOException, SQLException {
        server = EmbeddedServer.startWithPassword(PASSWORD, Map.of());
        try (Connection direct = server.connect("postgres");
                Statement statement = direct.createStatement()) {
            statement.execute("create role late login password '" + PASSWORD + "'");
        }
    }

    @AfterAll
    static void stopServer() {
        server.close();
    }

    private static String url() {
        return "postgres://postgres:" + PASSWORD + "@127.0.0.1:" + server.port() + "/postgres";
    }

    private static String awaitAddress(HeadroomProcess serve) throws IOException {
        return serve.awaitOutput("(?m)^\\d{4}-\\S+ INFO listening on (\\S+) \\(transport \\w+, threads \\d+\\)$")
                .group(1);
    }

    private static Connection connect(String address, String database, String user) throws SQLException {
        return DriverManager.getConnection("jdbc:postgresql://" + address + "/" + database, user, PASSWORD);
    }

    private static String whoAndWhere(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("select current_user || '@' || current_database()")) {
            row.next();
            return row.getString(1);
        }
    }

    @Test
    void servesFromDatabaseUrlAndStopsOnTerm() throws Exception {
        try (var serve = new HeadroomProcess(
                        directory, Map.of("DATABASE_URL", url()), "serve", "--set", "proxy.listen=0");
                Connection client = connect(awaitAddress(serve), "postgres", "postgres")) {
            assertThat(whoAndWhere(client)).isEqualTo("postgres@postgres");

            serve.signal("TERM");

            assertThat(serve.exitCode()).isZero();
            assertThat(serve.output()).contains("stopping on SIGTERM").doesNotContain(PASSWORD);
        }
    }

    @Test
    void servesFromAnIniAndStopsOnInt() throws Exception {
        Path users = Files.writeString(directory.resolve("userlist.txt"), "\"guest\" \"" + PASSWORD + "\"");
        Path ini = Files.writeString(directory.resolve("pgbouncer.ini"), """
                [databases]
                alias = host=127.0.0.1 port=%d dbname=postgres user=late password=%s
                [pgbouncer]
                listen_port = 0
                auth_file = %s
                pkt_buf = 8192
                """.formatted(server.port(), PASSWORD, users));
        try (var serve = new HeadroomProcess(directory, Map.of(), "serve", ini.toString())) {
            try (Connection client = connect(awaitAddress(serve), "alias", "guest")) {
                assertThat(whoAndWhere(client)).isEqualTo("late@postgres");
            }

            serve.signal("INT");

            assertThat(serve.exitCode()).isZero();
            assertThat(serve.output()).contains("WARN " + ini + ":6: pkt_buf has no effect");
        }
    }

    @Test
    void onlyAValidReloadTakesEffect() throws Exception {
        String base = "database.url = '" + url() + "'\nproxy.listen = 0\n";
        String withUser = base + "users.late.password = '" + PASSWORD + "'\n";
        Path file = Files.writeString(directory.resolve("headroom.toml"), base);
        try (var serve = new HeadroomProcess(directory, Map.of(), "serve", file.toString());
                Connection early = connect(awaitAddress(serve), "postgres", "postgres")) {
            String address = awaitAddress(serve);

            Files.writeString(file, withUser + "database.write_reserve_percent = 100");
            serve.signal("HUP");
            serve.awaitOutput("ERROR reload failed.*headroom.toml:4: database.write_reserve_percent");
            Files.writeString(file, withUser + "proxy.backlog = 7");
            serve.signal("HUP");
            serve.awaitOutput("ERROR reload failed.*backlog");
            assertThatThrownBy(() -> connect(address, "postgres", "late")).isInstanceOf(SQLException.class);

            Files.writeString(file, withUser);
            serve.signal("HUP");
            serve.awaitOutput("INFO reloaded");
            try (Connection late = connect(address, "postgres", "late")) {
                assertThat(whoAndWhere(late)).isEqualTo("late@postgres");
            }
            assertThat(whoAndWhere(early)).isEqualTo("postgres@postgres");
        }
    }

    @Test
    void anInvalidSettingStopsStartUp() throws Exception {
        Map<String, String> environment = Map.of("DATABASE_URL", url(), "HEADROOM_PROXY_POOL_MODE", "fast");
        try (var serve = new HeadroomProcess(directory, environment, "serve")) {
            assertThat(serve.exitCode()).isEqualTo(2);
            assertThat(serve.output()).startsWith("HEADROOM_PROXY_POOL_MODE: proxy.pool_mode = \"fast\"");
        }
    }

    @Test
    void aPortInUseIsExitCodeOne() throws Exception {
        try (var taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                var serve = new HeadroomProcess(
                        directory,
                        Map.of("DATABASE_URL", url()),
                        "serve",
                        "--set=proxy.listen=" + taken.getLocalPort())) {
            assertThat(serve.exitCode()).isEqualTo(1);
            assertThat(serve.output()).contains(":" + taken.getLocalPort()).doesNotContain("\tat ");
        }
    }
}
