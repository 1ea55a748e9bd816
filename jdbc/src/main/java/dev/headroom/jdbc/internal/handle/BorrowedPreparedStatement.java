package dev.headroom.jdbc.internal.handle;

import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;

class BorrowedPreparedStatement<D extends PreparedStatement> extends ForwardingPreparedStatement<D> {
    private String sql = "";

    BorrowedPreparedStatement(BorrowedConnection borrow, D target) {
        super(borrow, target);
    }

    /** The generated constructors have no place for it. */
    final void of(String text) {
        sql = text;
    }

    @Override
    public final ResultSetMetaData getMetaData() throws SQLException {
        return borrow.describe(super::getMetaData);
    }

    @Override
    public final ParameterMetaData getParameterMetaData() throws SQLException {
        return borrow.describe(super::getParameterMetaData);
    }

    @Override
    final D executing() throws SQLException {
        borrow.beforeRunning(sql, target);
        return target;
    }
}
