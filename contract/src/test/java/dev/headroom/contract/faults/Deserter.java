package dev.headroom.contract.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Random;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;
import org.postgresql.copy.CopyManager;

/** A user of the driver who closes a connection in the middle of things, and never commits. */
final class Deserter {
    private final Door door;
    private final Random random;

    Deserter(Door door, Random random) {
        this.door = door;
        this.random = random;
    }

    void desert(Desk desk) throws SQLException {
        try (Connection connection = door.open(desk)) {
            Statement statement = connection.createStatement();
            CopyManager copies = connection.unwrap(PGConnection.class).getCopyAPI();
            statement.execute("SET bank.teller = 'deserter'");
            switch (random.nextInt(6)) {
                case 0 -> statement.execute("BEGIN; " + Bank.FORGERY);
                case 1 -> statement.execute("CREATE TEMP TABLE note (); LISTEN news; BEGIN; SELECT 1 / 0");
                case 2 -> {
                    CopyIn copy = copies.copyIn("COPY ledger FROM STDIN");
                    byte[] row = Bank.FORGED_ROW.getBytes(UTF_8);
                    copy.writeToCopy(row, 0, row.length);
                    copy.flushCopy();
                }
                case 3 ->
                    copies.copyOut("COPY (SELECT repeat('x', 1000), generate_series(1, 20000)) TO STDOUT")
                            .readFromCopy();
                case 4 -> {
                    connection.setAutoCommit(false);
                    statement.execute(Bank.FORGERY);
                    statement.setFetchSize(5);
                    statement.executeQuery("SELECT * FROM account").next();
                }
                default -> {
                    connection.setNetworkTimeout(Runnable::run, 20);
                    statement.execute("SELECT pg_sleep(5)");
                }
            }
        }
    }
}
