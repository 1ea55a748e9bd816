package dev.headroom.cli;

import dev.headroom.embedded.EmbeddedServer;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;

/** The server that this module's tests share. It ends with the JVM. */
final class Postgres {
    static final String PASSWORD = "hunter2";
    private static EmbeddedServer server;

    private Postgres() {}

    static synchronized int port() throws IOException, SQLException {
        if (server == null) {
            server = EmbeddedServer.startWithPassword(PASSWORD, Map.of());
            execute("create role late login password '" + PASSWORD + "'");
        }
        return server.port();
    }

    static String url() throws IOException, SQLException {
        return url("postgres", "postgres");
    }

    static String url(String user, String database) throws IOException, SQLException {
        return "postgres://" + user + ":" + PASSWORD + "@127.0.0.1:" + port() + "/" + database;
    }

    static Connection direct(String database) throws IOException, SQLException {
        return connect("127.0.0.1:" + port(), database, "postgres");
    }

    static void execute(String... statements) throws IOException, SQLException {
        try (Connection direct = direct("postgres");
                Statement statement = direct.createStatement()) {
            for (String sql : statements) {
                statement.execute(sql);
            }
        }
    }

    static Connection connect(String address, String database, String user) throws SQLException {
        return DriverManager.getConnection("jdbc:postgresql://" + address + "/" + database, user, PASSWORD);
    }

    static String value(Connection connection, String query) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(query)) {
            row.next();
            return row.getString(1);
        }
    }

    static String whoAndWhere(Connection connection) throws SQLException {
        return value(connection, "select current_user || '@' || current_database()");
    }
}
