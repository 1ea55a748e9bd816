package dev.headroom.contract;

import dev.headroom.embedded.EmbeddedServer;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;

/** The server that these tests share. Its default tenant is postgres, and its named tenants are a, b and c. */
final class Postgres {
    static final String HOME = "postgres";
    static final EmbeddedServer SERVER = start();

    private Postgres() {}

    private static EmbeddedServer start() {
        try {
            EmbeddedServer server = EmbeddedServer.start(Map.of("autovacuum", "off"));
            try (Connection admin = server.connect(HOME);
                    Statement statement = admin.createStatement()) {
                for (String tenant : List.of("a", "b", "c")) {
                    statement.execute("CREATE DATABASE " + tenant + " STRATEGY FILE_COPY");
                }
                statement.execute("CREATE USER limited CONNECTION LIMIT 1");
            }
            return server;
        } catch (IOException | SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    static String url(String user) {
        return "postgres://" + user + "@127.0.0.1:" + SERVER.port() + "/" + HOME;
    }

    static String value(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            return rows.next() ? rows.getString(1) : null;
        }
    }

    static boolean isRunning(String pid) throws SQLException {
        try (Connection admin = SERVER.connect(HOME)) {
            return value(admin, "SELECT 1 FROM pg_stat_activity WHERE pid = " + pid) != null;
        }
    }

    static void eventually(ThrowingRunnable assertion) {
        Awaitility.await()
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(5))
                .atMost(Duration.ofSeconds(60))
                .untilAsserted(assertion);
    }
}
