package dev.headroom.cli;

import static dev.headroom.cli.Postgres.PASSWORD;
import static dev.headroom.cli.Postgres.connect;
import static dev.headroom.cli.Postgres.url;
import static dev.headroom.cli.Postgres.whoAndWhere;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ServeTest {
    @TempDir
    Path directory;

    @Test
    void servesFromDatabaseUrlAndStopsOnTerm() throws Exception {
        try (var serve = new HeadroomProcess(
                        directory, Map.of("DATABASE_URL", url()), "serve", "--set", "proxy.listen=0");
                Connection client = connect(serve.address(), "postgres", "postgres")) {
            assertThat(whoAndWhere(client)).isEqualTo("postgres@postgres");

            serve.signal("TERM");

            assertThat(serve.exitCode()).isZero();
            assertThat(serve.output()).contains("stopping on SIGTERM").doesNotContain(PASSWORD);
        }
    }

    @Test
    void servesFromAnIniAndStopsOnInt() throws Exception {
        Path users = Files.writeString(directory.resolve("userlist.txt"), "\"guest\" \"" + PASSWORD + "\"");
        Path ini =
                Files.writeString(directory.resolve("pgbouncer.ini"), """
                [databases]
                alias = host=127.0.0.1 port=%d dbname=postgres user=late password=%s
                [pgbouncer]
                listen_port = 0
                auth_file = %s
                pkt_buf = 8192
                unix_socket_dir =
                listen_addr = 127.0.0.1
                """.formatted(Postgres.port(), PASSWORD, users));
        try (var serve = new HeadroomProcess(directory, Map.of(), ini.toString())) {
            try (Connection client = connect(serve.address(), "alias", "guest")) {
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
                Connection early = connect(serve.address(), "postgres", "postgres")) {
            String address = serve.address();

            Files.writeString(file, withUser + "database.write_reserve_percent = 100");
            serve.signal("HUP");
            serve.awaitOutput("ERROR reload failed.*headroom.toml:4: database.write_reserve_percent");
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
