package dev.headroom.jdbc.platform;

import dev.headroom.embedded.EmbeddedServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.postgresql.ds.PGSimpleDataSource;

/** A database for Headroom's own tables. Its default isolation is the strictest, which they must not depend on. */
public final class PlatformDatabase {
    public static final String NAME = "platform";
    public static final EmbeddedServer SERVER = start();

    private PlatformDatabase() {}

    private static EmbeddedServer start() {
        try {
            EmbeddedServer server = EmbeddedServer.start(Map.of());
            try (Connection connection = server.connect("postgres");
                    Statement statement = connection.createStatement()) {
                statement.execute("CREATE DATABASE platform");
                statement.execute("ALTER DATABASE platform SET default_transaction_isolation = serializable");
            }
            return server;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** The database, with none of Headroom's tables in it. */
    public static DataSource empty() throws SQLException {
        sql("DROP SCHEMA IF EXISTS headroom_platform CASCADE");
        return as(EmbeddedServer.SUPERUSER);
    }

    public static PGSimpleDataSource as(String role) {
        PGSimpleDataSource source = new PGSimpleDataSource();
        source.setUrl(SERVER.jdbcUrl(NAME));
        source.setUser(role);
        return source;
    }

    /** Runs SQL as the superuser, and returns the first column of any rows. */
    public static List<String> sql(String sql) throws SQLException {
        try (Connection connection = SERVER.connect(NAME);
                Statement statement = connection.createStatement()) {
            connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
            List<String> column = new ArrayList<>();
            if (statement.execute(sql)) {
                ResultSet rows = statement.getResultSet();
                while (rows.next()) {
                    column.add(rows.getString(1));
                }
            }
            return column;
        }
    }
}
