package dev.headroom.jdbc.internal.handle;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** A statement of one borrow, which closes it if the borrower does not. */
class BorrowedStatement<D extends Statement> extends ForwardingStatement<D> {
    /** What it was prepared with, or else was last given to run. */
    String text = "";

    /** The driver describes a statement without a BEGIN. */
    boolean describing;

    /** What the borrower holds in its place, if anything. */
    @Nullable
    Statement standIn;

    private boolean escapeProcessing = true;
    private volatile boolean cancelledWhileWaiting;

    BorrowedStatement(BorrowedConnection borrow, D target) {
        super(borrow, target);
    }

    @Override
    final Statement statement() {
        return standIn == null ? this : standIn;
    }

    @Override
    final String sql(String sql) throws SQLException {
        if (!(target instanceof PreparedStatement)) {
            text = sql;
        }
        return super.sql(sql);
    }

    @Override
    final SQLException failed(SQLException failure) {
        SQLException noted = super.failed(failure);
        return describing || borrow.isOver() ? noted : CancelledBegin.explain(noted, borrow.target, text);
    }

    @Override
    public final ResultSet executeQuery(String sql) throws SQLException {
        awaitTurn(sql);
        return super.executeQuery(sql);
    }

    @Override
    public final boolean execute(String sql) throws SQLException {
        awaitTurn(sql);
        return super.execute(sql);
    }

    /** It cannot be read back. */
    @Override
    public final void setEscapeProcessing(boolean on) throws SQLException {
        super.setEscapeProcessing(on);
        escapeProcessing = on;
    }

    /** A borrow that waits for the running limit goes on with another connection, where this statement is made again. */
    @SuppressWarnings("unchecked") // It is a plain statement.
    private void awaitTurn(String sql) throws SQLException {
        D old = target();
        if (old instanceof PreparedStatement || !borrow.mayExchange() || old.isClosed()) {
            return;
        }
        StatementProperties properties = StatementProperties.of(old);
        if (borrow.awaitTurn(sql, old)) {
            target = (D) borrow.openResources().add(properties.create(borrow.target));
            target.setEscapeProcessing(escapeProcessing);
            if (cancelledWhileWaiting) {
                cancelledWhileWaiting = false;
                throw new SQLException("the statement was cancelled while it waited for the running limit", "57014");
            }
        }
    }

    @Override
    public final void cancel() throws SQLException {
        if (borrow.lacksConnection() && !borrow.isOver()) {
            cancelledWhileWaiting = true;
        } else {
            super.cancel();
        }
    }

    @Override
    public final void close() throws SQLException {
        if (!borrow.isOver()) {
            target.close();
            borrow.openResources().remove(target);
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
