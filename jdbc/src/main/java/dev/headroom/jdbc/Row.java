package dev.headroom.jdbc;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * A row that needs no connection. Columns count from 1, and their labels match in any letter case.
 *
 * <p>Values are those of {@link java.sql.ResultSet#getObject}, except that dates and times are of {@code java.time},
 * arrays are Java arrays, and types that Java lacks, such as {@code json}, are their text.
 */
public interface Row {
    /** Turns a row into the caller's own type. */
    @FunctionalInterface
    interface Mapper<T extends @Nullable Object> {
        T map(Row row) throws SQLException;
    }

    /** The number of the first column with this label. */
    int column(String label) throws SQLException;

    /** Null for SQL's NULL. A number converts to any type that holds it exactly, or to Double. */
    <T> @Nullable T get(int column, Class<T> type) throws SQLException;

    default <T> @Nullable T get(String label, Class<T> type) throws SQLException {
        return get(column(label), type);
    }

    default @Nullable String getString(String label) throws SQLException {
        return get(label, String.class);
    }

    /** Fails for NULL, as do the other calls that return a primitive. */
    default long getLong(String label) throws SQLException {
        return require(label, Long.class);
    }

    default int getInt(String label) throws SQLException {
        return require(label, Integer.class);
    }

    default double getDouble(String label) throws SQLException {
        return require(label, Double.class);
    }

    default boolean getBoolean(String label) throws SQLException {
        return require(label, Boolean.class);
    }

    private <T> T require(String label, Class<T> type) throws SQLException {
        T value = get(label, type);
        if (value == null) {
            throw new SQLException("column " + label + " is NULL; read it with get(label, type)", "22002");
        }
        return value;
    }
}
