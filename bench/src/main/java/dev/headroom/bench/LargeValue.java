package dev.headroom.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;
import org.postgresql.copy.CopyOut;

/** The ways in which one value can cross a connection. */
enum LargeValue {
    RESULT("result"),
    PARAMETER("bound parameter"),
    COPY_IN("`COPY` in"),
    COPY_OUT("`COPY` out"),
    QUERY_TEXT("query text");

    private final String label;

    LargeValue(String label) {
        this.label = label;
    }

    /** Throws unless all of it arrives. */
    void transfer(Connection connection, int length) throws IOException, SQLException {
        long arrived = switch (this) {
            case RESULT ->
                select(connection, "SELECT repeat('x', " + length + ")", null).length();
            case PARAMETER -> Long.parseLong(select(connection, "SELECT octet_length(?)", "x".repeat(length)));
            case COPY_IN -> copyIn(connection, length);
            case COPY_OUT -> copyOut(connection, length);
            case QUERY_TEXT ->
                Long.parseLong(select(connection, "SELECT octet_length('" + "x".repeat(length) + "')", null));
        };
        if (arrived != length) {
            throw new IOException(arrived + " bytes of " + length + " arrived");
        }
    }

    private static String select(Connection connection, String sql, @Nullable String parameter) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            if (parameter != null) {
                statement.setString(1, parameter);
            }
            try (ResultSet row = statement.executeQuery()) {
                return row.next() ? row.getString(1) : "";
            }
        }
    }

    private static long copyIn(Connection connection, int length) throws SQLException {
        Clients.execute(connection, "CREATE TEMPORARY TABLE large (value text)");
        CopyIn in = connection.unwrap(PGConnection.class).getCopyAPI().copyIn("COPY large FROM STDIN");
        in.writeToCopy("x".repeat(length).getBytes(US_ASCII), 0, length);
        in.endCopy();
        return Long.parseLong(select(connection, "SELECT octet_length(value) FROM large", null));
    }

    private static long copyOut(Connection connection, int length) throws SQLException {
        CopyOut out = connection
                .unwrap(PGConnection.class)
                .getCopyAPI()
                .copyOut("COPY (SELECT repeat('x', " + length + ")) TO STDOUT");
        long bytes = 0;
        for (byte[] row = out.readFromCopy(); row != null; row = out.readFromCopy()) {
            bytes += row.length - "\n".length();
        }
        return bytes;
    }

    @Override
    public String toString() {
        return label;
    }
}
