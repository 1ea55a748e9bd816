package dev.headroom.proxy.session;

import static dev.headroom.wire.FrontendMessages.BIND;
import static dev.headroom.wire.FrontendMessages.CLOSE;
import static dev.headroom.wire.FrontendMessages.DESCRIBE;
import static dev.headroom.wire.FrontendMessages.EXECUTE;
import static dev.headroom.wire.FrontendMessages.FUNCTION_CALL;
import static dev.headroom.wire.FrontendMessages.QUERY;
import static dev.headroom.wire.FrontendMessages.SYNC;

import dev.headroom.sql.Analysis;
import dev.headroom.sql.Effect;

/**
 * Follows the implicit transaction that an Execute opens and a Sync commits.
 *
 * <p>In PostgreSQL 18 a Query joins that transaction. If the Sync comes right after such a Query, the server reports
 * that it is idle, but has not committed, and fails its next request. That request has to be the same client's.
 */
final class ImplicitTransaction {
    private enum State {
        CLOSED,
        OPEN,
        JOINED_BY_QUERY,
        LEFT_HANGING
    }

    private State state = State.CLOSED;

    /** Since the backend was last at rest. */
    private boolean touched;

    /** Since the last request whose ReadyForQuery will tell whether a transaction is open. */
    private boolean batchTouched;

    /** A BEGIN has been sent, and no plain COMMIT or ROLLBACK since. */
    private boolean blockMayBeOpen;

    /** The last statement that was bound is a plain COMMIT or ROLLBACK in the unnamed portal, and has yet to be executed. */
    private boolean boundEnd;

    private boolean executedEnd;
    /** Since the backend was last at rest. */
    private boolean onlyReads = true;

    void sent(byte type, boolean namesPortal) {
        boundEnd &= !namesPortal;
        executedEnd = boundEnd && type == EXECUTE;
        boundEnd &= type == BIND || type == DESCRIBE;
        boolean touches = type == BIND || type == EXECUTE || type == QUERY || type == FUNCTION_CALL;
        touched |= touches;
        batchTouched |= touches;
        state = switch (type) {
            // Executing an empty statement does not set the server right.
            case EXECUTE -> mayHang() ? State.JOINED_BY_QUERY : State.OPEN;
            case QUERY, FUNCTION_CALL -> isOpen() ? State.JOINED_BY_QUERY : State.CLOSED;
            case SYNC -> mayHang() ? State.LEFT_HANGING : State.CLOSED;
            case CLOSE -> state;
            default -> isOpen() ? State.OPEN : State.CLOSED;
        };
        batchTouched &= state != State.CLOSED || (type != SYNC && type != QUERY && type != FUNCTION_CALL);
    }

    private boolean mayHang() {
        return state == State.JOINED_BY_QUERY || state == State.LEFT_HANGING;
    }

    /** A transaction block has been opened on the client's behalf. */
    void sentBegin() {
        blockMayBeOpen = true;
        touched = true;
        batchTouched = true;
    }

    /** A statement is about to run. */
    void running(Shape shape) {
        Analysis statement = shape.analysis();
        onlyReads &= shape.isPureRead();
        boundEnd = statement.control().isLoneEnd();
        blockMayBeOpen = !statement.control().isLoneEnd()
                && (blockMayBeOpen || statement.effects().has(Effect.OPENS_TRANSACTION));
    }

    /** Whether the last message ended the transaction, so that nothing more of the client's happens at the Sync. */
    boolean hasJustEnded() {
        return executedEnd && state == State.OPEN;
    }

    /** Whether the Sync will end a transaction of pure reads, which have no deferred triggers to run there. */
    boolean hasOnlyRead() {
        return isLoneRead() && state == State.OPEN;
    }

    /** Whether a statement that has been noted is a pure read, with none but pure reads before it and no block around it. */
    boolean isLoneRead() {
        return onlyReads && !blockMayBeOpen;
    }

    boolean isInBlock() {
        return blockMayBeOpen;
    }

    /** Whether no implicit transaction is open, and none hangs. */
    boolean isClosed() {
        return state == State.CLOSED;
    }

    /** Whether the request that has just been sent should leave the backend outside any transaction. */
    boolean isExpectedToEnd() {
        return state == State.CLOSED && !blockMayBeOpen;
    }

    /** Whether the client certainly has no transaction and no portal, so that a COMMIT would take nothing from it. */
    boolean isUntouched() {
        return !touched;
    }

    /** Whether the same holds if the server's answer to the previous request says that it is idle. */
    boolean isBatchUntouched() {
        return !batchTouched;
    }

    /** Whether a Sync could commit something of the client's. */
    boolean isOpen() {
        return state == State.OPEN || state == State.JOINED_BY_QUERY;
    }

    /** The backend has come to rest. Returns whether it may be in that state. */
    boolean settle() {
        state = state == State.LEFT_HANGING ? state : State.CLOSED;
        touched = state == State.LEFT_HANGING;
        batchTouched = touched;
        blockMayBeOpen = false;
        onlyReads = true;
        return state == State.LEFT_HANGING;
    }
}
