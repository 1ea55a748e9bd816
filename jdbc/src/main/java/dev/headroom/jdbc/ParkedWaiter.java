package dev.headroom.jdbc;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.Pool;
import dev.headroom.core.admission.Refusal;
import dev.headroom.core.admission.Slot;
import dev.headroom.core.admission.Waiter;
import dev.headroom.core.running.RunTicket;
import dev.headroom.jdbc.internal.session.Backend;
import dev.headroom.jdbc.internal.session.Failures;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A thread that waits for a connection. It parks and never spins, and the pool's clock enforces its deadline. */
final class ParkedWaiter extends Waiter<Backend> {
    private final Thread thread = Thread.currentThread();
    private volatile @Nullable Slot<Backend> slot;
    private volatile @Nullable Refusal refusal;
    private volatile boolean woken;

    ParkedWaiter(Lane lane, int affinity, long deadline, @Nullable RunTicket ticket) {
        super(lane, TenantPool.KEY, affinity, deadline, ticket);
    }

    @Override
    protected void granted(Slot<Backend> leased) {
        slot = leased;
        wake();
    }

    @Override
    protected void refused(Refusal reason) {
        refusal = reason;
        wake();
    }

    @Override
    protected void woken() {
        woken = true;
        wake();
    }

    private void wake() {
        if (thread != Thread.currentThread()) {
            LockSupport.unpark(thread);
        }
    }

    boolean isAnswered() {
        return slot != null || refusal != null;
    }

    @Nullable
    Refusal refusal() {
        return refusal;
    }

    /** An interrupt that comes too late to cancel the wait is kept for the caller. */
    Slot<Backend> await(Pool<Backend> pool, PoolName name) throws SQLException {
        parkUntilAnswered(pool, Long.MAX_VALUE);
        Slot<Backend> leased = slot;
        if (leased == null) {
            throw explain(Objects.requireNonNull(refusal), name);
        }
        return leased;
    }

    /** For a wait that has another pool to fall back on, and so does not end in a refusal. Null if it got nothing. */
    @Nullable
    Slot<Backend> awaitAtMost(Pool<Backend> pool, long nanos) throws SQLException {
        parkUntilAnswered(pool, nanos);
        return slot;
    }

    private void parkUntilAnswered(Pool<Backend> pool, long nanos) throws SQLException {
        long start = nanos == Long.MAX_VALUE ? 0 : System.nanoTime();
        boolean interrupted = false;
        try {
            while (!isAnswered()) {
                if (woken) {
                    woken = false;
                    pool.serve(System.nanoTime());
                    continue;
                }
                long left = nanos == Long.MAX_VALUE ? 0 : nanos - (System.nanoTime() - start);
                if (left > 0) {
                    LockSupport.parkNanos(pool, left);
                } else if (nanos != Long.MAX_VALUE && pool.cancel(this, System.nanoTime())) {
                    return;
                } else {
                    LockSupport.park(pool);
                }
                if (Thread.interrupted()) {
                    interrupted = true;
                    if (pool.cancel(this, System.nanoTime())) {
                        throw interruption();
                    }
                }
            }
        } finally {
            if (interrupted) {
                thread.interrupt();
            }
        }
    }

    static SQLException interruption() {
        return new SQLException("interrupted while waiting for a connection", "57014");
    }

    private static SQLException explain(Refusal refusal, PoolName name) {
        Exception cause = refusal.cause();
        return switch (refusal.kind()) {
            case SATURATED, QUEUE_FULL -> new PoolSaturatedException(refusal.detail(), cause);
            case UNREACHABLE -> new DatabaseUnavailableException(refusal.detail(), cause);
            case CLOSED -> new SQLNonTransientConnectionException(refusal.detail(), "08003");
            case REJECTED -> rejection(refusal.detail(), cause, name);
        };
    }

    private static SQLException rejection(String detail, @Nullable Exception cause, PoolName name) {
        if (name.kind() == PoolName.Kind.NAMED && Failures.isUnknownDatabase(cause)) {
            SQLException unknown = new UnknownTenantException(name.name());
            unknown.initCause(cause);
            return unknown;
        }
        return cause instanceof SQLException failure
                ? new SQLNonTransientConnectionException(
                        detail + ": " + failure.getMessage(), failure.getSQLState(), failure)
                : new SQLNonTransientConnectionException(detail, "08004", cause);
    }
}
