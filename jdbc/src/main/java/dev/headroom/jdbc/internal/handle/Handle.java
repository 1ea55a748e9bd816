package dev.headroom.jdbc.internal.handle;

import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Wrapper;
import org.jspecify.annotations.Nullable;

/** Stands in for one of the driver's objects for as long as a borrow lasts. The generated forwarders extend it. */
abstract class Handle<D> implements Wrapper {
    final BorrowedConnection borrow;

    /** It changes only where a borrow that has run nothing is given another connection. */
    D target;

    /** @param borrow null for the connection, which is the borrow */
    Handle(@Nullable BorrowedConnection borrow, D target) {
        this.borrow = borrow == null ? (BorrowedConnection) this : borrow;
        this.target = target;
    }

    D target() throws SQLException {
        borrow.checkOpen();
        return target;
    }

    /** The target, for a call that runs what the statement was given before. */
    D executing() throws SQLException {
        return target();
    }

    SQLException failed(SQLException failure) {
        borrow.erred(failure.getSQLState());
        return failure;
    }

    /** The statement that result sets from here belong to. */
    @Nullable
    Statement statement() {
        return null;
    }

    String sql(String sql) throws SQLException {
        borrow.beforeRunning(sql, null);
        return sql;
    }

    @SuppressWarnings("unchecked") // Only a caller that asked for one of the driver's own classes can be let down.
    final <T extends @Nullable Object> T fromDriver(T value) throws SQLException {
        return value == null ? value : (T) ReflectiveHandle.wrap(value, borrow, statement());
    }

    /** The driver's array from a borrow that is over could run a query on somebody else's connection. */
    @SuppressWarnings("unchecked") // The driver's array is an Array too.
    static <T extends @Nullable Object> T toDriver(T value) {
        return value instanceof BorrowedArray array && !array.borrow.isOver() ? (T) array.target : value;
    }

    @Override
    public final <T> T unwrap(Class<T> type) throws SQLException {
        if (type.isInstance(this)) {
            return type.cast(this);
        }
        borrow.tie();
        return ReflectiveHandle.unwrap(target(), type, borrow, this);
    }

    @Override
    public final boolean isWrapperFor(Class<?> type) throws SQLException {
        return type.isInstance(this) || type.isInstance(target());
    }
}
