package dev.headroom.jdbc.internal.handle;

import dev.headroom.core.admission.Slot;
import dev.headroom.core.running.RunTicket;
import dev.headroom.jdbc.internal.session.Backend;
import java.sql.SQLException;

/**
 * Gives a borrow's connection back while its first statement waits for the running limit, and then gets it another. Waiting with the
 * connection would keep it from the quick borrowers for whose sake this one waits. A borrow has at most one of these.
 *
 * <p>Another thread may end the borrow meanwhile. The monitor decides which of the two has to dispose of a connection.
 */
final class ConnectionExchange {
    private final BorrowedConnection borrow;

    /** The borrow has no connection. That stays so if the wait fails, or the borrow ends during it. */
    private volatile boolean empty;

    ConnectionExchange(BorrowedConnection borrow) {
        this.borrow = borrow;
    }

    boolean isEmpty() {
        return empty;
    }

    /** For whoever has just ended the borrow. If it has no connection, the waiting thread finds that out once its turn comes. */
    synchronized boolean leavesConnection() {
        return !empty;
    }

    /** Blocks. Autocommit and read-only are all that it carries over. If the wait fails, the borrow is over. */
    void run(Lender lender, RunTicket ticket) throws SQLException {
        boolean autoCommit = borrow.target.getAutoCommit();
        boolean readOnly = borrow.target.isReadOnly();
        synchronized (this) {
            borrow.checkOpen();
            empty = true;
        }
        try {
            borrow.giveBack();
            take(lender.borrowForSlowRead(ticket));
        } catch (SQLException | RuntimeException | Error e) {
            borrow.endWithoutConnection();
            throw e;
        }
        borrow.noteFirstUse();
        borrow.setAutoCommit(autoCommit);
        borrow.setReadOnly(readOnly);
    }

    private void take(Slot<Backend> next) throws SQLException {
        BorrowListener listener = (BorrowListener) next.pool().connector();
        synchronized (this) {
            if (!borrow.isOver()) {
                borrow.moveTo(next, listener);
                empty = false;
                return;
            }
        }
        listener.takeBack(next, false);
        throw BorrowedConnection.returned();
    }
}
