package dev.headroom.sql.catalog;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import dev.headroom.sql.Sql;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** The Queries that read a {@link Catalog}. Any role may run them. */
public final class CatalogSql {
    private static final String OPENING = Sql.ISOLATED + Sql.PLAIN_SETTINGS + "SET LOCAL jit = off;\n";
    private static final String SELECT_FINGERPRINT = resource("fingerprint.sql");
    private static final String FINGERPRINT = OPENING + SELECT_FINGERPRINT;
    private static final String SNAPSHOT = FINGERPRINT + resource("snapshot.sql");

    private CatalogSql() {}

    /** Yields one row, whose one value changes when the snapshot would. */
    public static String fingerprint() {
        return FINGERPRINT;
    }

    /** The same by way of a prepared statement, which saves the server most of the work from the second time on. */
    public static String fingerprint(String statement, boolean prepared) {
        return OPENING + (prepared ? "" : "PREPARE " + statement + " AS " + SELECT_FINGERPRINT) + "EXECUTE "
                + statement;
    }

    /** Yields the fingerprint's row, then the catalog's. */
    public static String snapshot(String serverVersion) {
        boolean hasSqlBodies = !serverVersion.matches("1[0-3]\\D.*");
        return SNAPSHOT.replace("SQL_BODY", hasSqlBodies ? "prosqlbody::text" : "''");
    }

    private static String resource(String name) {
        try (InputStream in = requireNonNull(CatalogSql.class.getResourceAsStream(name))) {
            return new String(in.readAllBytes(), US_ASCII);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
