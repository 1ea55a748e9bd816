package dev.headroom.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.OutputStream;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;
import org.postgresql.copy.CopyManager;

/** One client that moves 100 MB at a time, in rows of 1,000 bytes. */
enum Bulk implements Load {
    RESULT,
    COPY_OUT,
    COPY_IN;

    private static final int ROWS = 100_000;
    private static final int ROW_BYTES = 1000;
    private static final int ROWS_PER_COPY_MESSAGE = 50;

    @Override
    public int clients() {
        return 1;
    }

    @Override
    public String unit() {
        return "MB";
    }

    @Override
    public void prepare(Rig rig) throws SQLException {
        try (Connection connection = rig.direct(Login.TRUST).connect(Rig.DATABASE)) {
            Clients.execute(
                    connection,
                    "CREATE UNLOGGED TABLE IF NOT EXISTS bulk AS SELECT repeat('x', " + ROW_BYTES
                            + ") AS payload FROM generate_series(1, " + ROWS + ")");
        }
    }

    @Override
    public Tally run(Rig rig, Endpoint endpoint, int seconds, Mark connected)
            throws IOException, SQLException, InterruptedException {
        try (var clients = new Clients(endpoint)) {
            clients.connect(Rig.DATABASE, List.of());
            return clients.run(seconds, ROWS * ROW_BYTES / 1e6, (connection, unused) -> transfer(connection));
        }
    }

    private void transfer(Connection connection) throws IOException, SQLException {
        CopyManager copy = connection.unwrap(PGConnection.class).getCopyAPI();
        long rows = switch (this) {
            case RESULT -> select(connection);
            case COPY_OUT -> copy.copyOut("COPY bulk TO STDOUT", OutputStream.nullOutputStream());
            case COPY_IN -> copyIn(connection, copy);
        };
        if (rows != ROWS) {
            throw new IOException(rows + " rows of " + ROWS + " arrived");
        }
    }

    private static long select(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery("SELECT payload FROM bulk")) {
            long rows = 0;
            while (result.next()) {
                rows++;
            }
            return rows;
        }
    }

    private static long copyIn(Connection connection, CopyManager copy) throws SQLException {
        byte[] message =
                ("x".repeat(ROW_BYTES) + "\n").repeat(ROWS_PER_COPY_MESSAGE).getBytes(US_ASCII);
        Clients.execute(connection, "TRUNCATE bulk");
        CopyIn in = copy.copyIn("COPY bulk FROM STDIN");
        for (int sent = 0; sent < ROWS; sent += ROWS_PER_COPY_MESSAGE) {
            in.writeToCopy(message, 0, message.length);
        }
        return in.endCopy();
    }
}
