package dev.headroom.jdbc.internal.handle;

import java.sql.ResultSetMetaData;

/** The driver answers some of these calls with a query. */
final class BorrowedColumns extends ForwardingResultSetMetaData<ResultSetMetaData> {
    BorrowedColumns(BorrowedConnection borrow, ResultSetMetaData target) {
        super(borrow, target);
    }
}
