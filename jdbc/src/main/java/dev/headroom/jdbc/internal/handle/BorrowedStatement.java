package dev.headroom.jdbc.internal.handle;

import java.sql.SQLException;
import java.sql.Statement;

/** A statement of one borrow, which closes it if the borrower does not. */
class BorrowedStatement<D extends Statement> extends ForwardingStatement<D> {
    BorrowedStatement(BorrowedConnection borrow, D target) {
        super(borrow, target);
    }

    @Override
    final Statement statement() {
        return this;
    }

    @Override
    public final void close() throws SQLException {
        if (!borrow.isOver()) {
            target.close();
            borrow.leftovers().remove(target);
        }
    }

    @Override
    public final boolean isClosed() throws SQLException {
        return borrow.isOver() || target.isClosed();
    }

    @Override
    public final String toString() {
        return borrow.isOver() ? "statement of " + borrow : target.toString();
    }
}
