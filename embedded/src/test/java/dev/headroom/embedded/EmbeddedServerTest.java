package dev.headroom.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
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

class EmbeddedServerTest {
    private static final String AWKWARD = "it's a \\ # and\nfsync = on";

    private static EmbeddedServer server;

    @BeforeAll
    static void start() throws IOException {
        server = EmbeddedServer.start(Map.of("max_connections", "17", "test.text", AWKWARD));
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @Test
    void runsPostgres18OnLoopbackWithTheGivenSettings() throws SQLException {
        assertThat(query(server, "show server_version")).startsWith("18.");
        assertThat(query(server, "show listen_addresses")).isEqualTo("127.0.0.1");
        assertThat(query(server, "show max_connections")).isEqualTo("17");
        assertThat(query(server, "show test.text")).isEqualTo(AWKWARD);
    }

    @Test
    void newAccessRulesApplyToTheVeryNextConnection() throws Exception {
        server.hba("host all all all reject");
        assertThatExceptionOfType(SQLException.class)
                .isThrownBy(() -> server.connect("postgres"))
                .withMessageContaining("rejects connection");
        assertThatIOException()
                .isThrownBy(() -> server.hba("host all all all nonsense"))
                .withMessageContaining("nonsense");
        server.hba("host all all all trust");
        assertThat(query(server, "select current_user")).isEqualTo("postgres");
    }

    @Test
    void aRestartEndsSessionsAndKeepsTheData() throws Exception {
        try (Connection before = server.connect("postgres");
                Statement statement = before.createStatement()) {
            statement.execute("create table kept as select 42 as answer");
            server.restart();
            assertThat(before.isValid(5)).isFalse();
        }
        assertThat(query(server, "select answer from kept")).isEqualTo("42");
    }

    @Test
    void aServerWithAPasswordAdmitsNobodyWithoutItAndLeavesNothingBehind() throws Exception {
        Path data;
        try (var guarded = EmbeddedServer.startWithPassword("s3cret 'x'", Map.of())) {
            data = Path.of(query(guarded, "show data_directory"));
            assertThatExceptionOfType(SQLException.class)
                    .isThrownBy(() -> DriverManager.getConnection(guarded.jdbcUrl("postgres"), "postgres", "wrong"))
                    .matches(e -> e.getSQLState().equals("28P01"));
            assertThat(guarded.log()).contains("authentication failed").doesNotContain("s3cret");
            guarded.close();
            assertThatExceptionOfType(SQLException.class).isThrownBy(() -> guarded.connect("postgres"));
        }
        assertThat(data.getParent()).doesNotExist();
    }

    @Test
    void aFailedStartSaysWhy(@TempDir Path empty) {
        assertThatIOException()
                .isThrownBy(() -> EmbeddedServer.start(Map.of("work_mem", "plenty")))
                .withMessageContainingAll("work_mem", "plenty");
        assertThatIOException()
                .isThrownBy(() -> EmbeddedServer.start(empty, Map.of()))
                .withMessageContaining("no initdb");
        assertThatIllegalArgumentException().isThrownBy(() -> EmbeddedServer.startWithPassword("", Map.of()));
    }

    static String query(EmbeddedServer server, String sql) throws SQLException {
        try (Connection connection = server.connect("postgres");
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            assertThat(rows.next()).isTrue();
            return rows.getString(1);
        }
    }
}
