package dev.headroom.jdbc.internal.handle;

import java.sql.Array;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The driver's array may run a query to learn its type, so it is out of reach once the borrow is over. Callers often
 * keep an array from a row for later, so that one's elements are copied out first and stay readable.
 */
final class BorrowedArray extends Handle<Array> implements Array {
    private record Copy(Object elements, int baseType, String baseTypeName, String text) {}

    private @Nullable Copy copy;

    BorrowedArray(BorrowedConnection borrow, Array target) {
        super(borrow, target);
        borrow.hasLentArray = true;
    }

    static BorrowedArray copied(BorrowedConnection borrow, Array target) {
        BorrowedArray array = new BorrowedArray(borrow, target);
        try {
            array.copy = new Copy(target.getArray(), target.getBaseType(), target.getBaseTypeName(), target.toString());
        } catch (SQLException | RuntimeException e) {
            // The driver cannot decode these elements, and will say so to a caller who asks for them.
            array.copy = null;
        }
        return array;
    }

    @Override
    public String getBaseTypeName() throws SQLException {
        return copy != null ? copy.baseTypeName() : target().getBaseTypeName();
    }

    @Override
    public int getBaseType() throws SQLException {
        return copy != null ? copy.baseType() : target().getBaseType();
    }

    @Override
    public Object getArray() throws SQLException {
        return copy != null ? copy.elements() : target().getArray();
    }

    @Override
    public Object getArray(Map<String, Class<?>> types) throws SQLException {
        return target().getArray(types);
    }

    @Override
    public Object getArray(long index, int count) throws SQLException {
        return target().getArray(index, count);
    }

    @Override
    public Object getArray(long index, int count, Map<String, Class<?>> types) throws SQLException {
        return target().getArray(index, count, types);
    }

    @Override
    public ResultSet getResultSet() throws SQLException {
        return fromDriver(target().getResultSet());
    }

    @Override
    public ResultSet getResultSet(Map<String, Class<?>> types) throws SQLException {
        return fromDriver(target().getResultSet(types));
    }

    @Override
    public ResultSet getResultSet(long index, int count) throws SQLException {
        return fromDriver(target().getResultSet(index, count));
    }

    @Override
    public ResultSet getResultSet(long index, int count, Map<String, Class<?>> types) throws SQLException {
        return fromDriver(target().getResultSet(index, count, types));
    }

    @Override
    public void free() throws SQLException {
        copy = null;
        target.free();
    }

    @Override
    public String toString() {
        return copy != null ? copy.text() : borrow.isOver() ? "array of " + borrow : target.toString();
    }
}
