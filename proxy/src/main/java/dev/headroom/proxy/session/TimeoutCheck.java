package dev.headroom.proxy.session;

import dev.headroom.proxy.config.ClientTimeouts;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.SqlState;
import java.time.Duration;

/**
 * One look at a client's timeouts. No request sets a timer: each look works out how soon a timeout could run out at
 * the earliest, and the clock comes back then.
 */
final class TimeoutCheck {
    enum Phase {
        IDLE,
        IDLE_IN_TRANSACTION,
        WAITING,
        RUNNING
    }

    // The codes are PostgreSQL's for its own timeouts, and the texts PgBouncer's where it has the timeout.
    private static final ErrorResponse QUERY = ErrorResponse.fatal(SqlState.QUERY_CANCELED, "query timeout");
    private static final ErrorResponse QUERY_IN_QUEUE = ErrorResponse.fatal(SqlState.QUERY_CANCELED, "query_timeout");
    private static final ErrorResponse TRANSACTION = ErrorResponse.fatal("25P04", "transaction timeout");
    private static final ErrorResponse IDLE_IN_TRANSACTION = ErrorResponse.fatal("25P03", "idle transaction timeout");
    private static final ErrorResponse IDLE = ErrorResponse.fatal("57P05", "client_idle_timeout");
    private static final ErrorResponse IDLE_SESSION =
            ErrorResponse.fatal("57P05", "terminating connection due to idle-session timeout");
    private static final ErrorResponse QUEUED =
            ErrorResponse.notice("00000", "No server connection available in postgres backend, client being queued");

    private final Session session;
    private final Phase phase;
    private final long now;
    private long next = ClientConnection.NEVER;

    private TimeoutCheck(Session session, long now) {
        this.session = session;
        this.now = now;
        phase = phase(session);
    }

    /** Returns the nanoseconds until the next look. */
    static long enforce(Session session, ClientTimeouts limits, long now) {
        TimeoutCheck look = new TimeoutCheck(session, now);
        look.close(limits);
        look.notice(session.config().clients().waitNotice());
        return look.next;
    }

    /** A login waits for a backend as a request does. Returns the nanoseconds until the next look. */
    static long enforceAtLogin(ClientHandler login, ClientTimeouts limits, long waitedNanos) {
        long left = limits.query().isZero()
                ? ClientConnection.NEVER
                : limits.query().toNanos() - waitedNanos;
        if (left <= 0) {
            login.close(QUERY_IN_QUEUE);
        }
        return left;
    }

    static Phase phase(Session session) {
        Lease lease = session.lease();
        if (session.phase().isWaiting()) {
            return Phase.WAITING;
        }
        if (lease != null && lease.isSettlingUnseen() && !session.link.hasInput()) {
            return Phase.IDLE;
        }
        if (session.phase().isInBatch()
                || (lease != null && (lease.isAnswering() || !lease.backend.replies.isEmpty()))) {
            return Phase.RUNNING;
        }
        return session.isAtRest() ? Phase.IDLE : Phase.IDLE_IN_TRANSACTION;
    }

    private void close(ClientTimeouts limits) {
        long quiet = session.counters.quietSince();
        boolean holds = phase == Phase.RUNNING || phase == Phase.IDLE_IN_TRANSACTION;
        if (hasRunOut(limits.query(), phase == Phase.RUNNING || phase == Phase.WAITING, quiet)) {
            session.close(phase == Phase.WAITING ? QUERY_IN_QUEUE : QUERY);
        } else if (hasRunOut(limits.idleInTransaction(), phase == Phase.IDLE_IN_TRANSACTION, quiet)) {
            session.close(IDLE_IN_TRANSACTION);
        } else if (hasRunOut(limits.transaction(), holds, session.counters.transactionSince())) {
            session.close(TRANSACTION);
        } else if (hasRunOut(limits.idle(), phase == Phase.IDLE, quiet)) {
            session.close(IDLE);
        } else if (hasRunOut(session.state.idleTimeout(), phase == Phase.IDLE, quiet)) {
            session.close(IDLE_SESSION);
        } else if (phase == Phase.WAITING && !limits.transaction().isZero()) {
            // The transaction may have used some of its time before the wait.
            next = 0;
        }
    }

    private void notice(Duration after) {
        if (phase == Phase.WAITING
                && !session.acquisition.wasToldOfWait()
                && !session.isClosed()
                && hasRunOut(after, true, session.counters.waitingSince())) {
            session.acquisition.tellOfWait(QUEUED);
        }
    }

    private boolean hasRunOut(Duration limit, boolean running, long since) {
        if (limit.isZero()) {
            return false;
        }
        long left = limit.toNanos() - (running ? now - since : 0);
        next = Math.min(next, left);
        return left <= 0;
    }
}
