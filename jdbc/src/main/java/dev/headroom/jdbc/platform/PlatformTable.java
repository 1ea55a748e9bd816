package dev.headroom.jdbc.platform;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;

/**
 * One of Headroom's tables, made when it is first written to. Every transaction checks the table's format, because a
 * newer process may change it while this one runs.
 */
public final class PlatformTable {
    /** Not "headroom": a role of that name would find it first on the default search path, and put its tables there. */
    private static final String SCHEMA = "headroom_platform";

    private static final String FORMATS = "formats";

    /** The advisory lock under which tables are made: "HdrmDDL1" in ASCII. */
    private static final long CREATION_LOCK = 0x4864726D44444C31L;

    /** A server that has vanished must not hold the caller for as long as the kernel retransmits. */
    private static final int NETWORK_TIMEOUT_MILLIS = 10_000;

    @FunctionalInterface
    public interface Body<T> {
        T run(Transaction transaction) throws SQLException;
    }

    private final DataSource platform;
    private final String name;
    private final int format;
    private final List<String> definition;

    /** @param definition the statements that make the table {@code headroom_platform.NAME} */
    public PlatformTable(DataSource platform, String name, int format, String... definition) {
        this.platform = platform;
        this.name = name;
        this.format = format;
        this.definition = List.of(definition);
    }

    /** Runs a transaction that makes the table first, if need be. */
    public <T> T creating(Body<T> body) throws SQLException {
        return inTransaction(transaction -> {
            if (!exists(transaction)) {
                create(transaction);
            }
            return body.run(transaction);
        });
    }

    /** Runs a transaction, or returns {@code absent} if there is no table. It needs no right to create anything. */
    public <T> T ifPresent(T absent, Body<T> body) throws SQLException {
        return inTransaction(transaction -> exists(transaction) ? body.run(transaction) : absent);
    }

    private <T> T inTransaction(Body<T> body) throws SQLException {
        try (Connection connection = platform.getConnection()) {
            connection.setNetworkTimeout(Runnable::run, NETWORK_TIMEOUT_MILLIS);
            connection.setAutoCommit(false);
            Transaction transaction = new Transaction(connection);
            // Whatever the database's default is, a statement that waited for a lock must see what its holder did.
            transaction.update("SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
            T result = body.run(transaction);
            connection.commit();
            return result;
        }
    }

    private boolean exists(Transaction transaction) throws SQLException {
        if (!hasFormats(transaction)) {
            return false;
        }
        List<Integer> versions = transaction.query(
                "SELECT version FROM headroom_platform.formats WHERE name = ?", row -> row.getInt(1), name);
        if (!versions.isEmpty() && versions.get(0) != format) {
            throw new UnknownFormatException(SCHEMA + "." + name, versions.get(0), format);
        }
        return !versions.isEmpty();
    }

    private static boolean hasFormats(Transaction transaction) throws SQLException {
        return transaction.hasRow(
                "SELECT FROM pg_catalog.pg_tables WHERE schemaname = ? AND tablename = ?", SCHEMA, FORMATS);
    }

    /** IF NOT EXISTS would not do: it fails in a race, and wants the right to create even what exists. */
    private void create(Transaction transaction) throws SQLException {
        transaction.hasRow("SELECT pg_catalog.pg_advisory_xact_lock(?)", CREATION_LOCK);
        if (exists(transaction)) {
            return;
        }
        if (!transaction.hasRow("SELECT FROM pg_catalog.pg_namespace WHERE nspname = ?", SCHEMA)) {
            transaction.update("CREATE SCHEMA headroom_platform");
        }
        if (!hasFormats(transaction)) {
            transaction.update("CREATE TABLE headroom_platform.formats (name text PRIMARY KEY, version int NOT NULL)");
        }
        for (String statement : definition) {
            transaction.update(statement);
        }
        transaction.update("INSERT INTO headroom_platform.formats VALUES (?, ?)", name, format);
    }
}
