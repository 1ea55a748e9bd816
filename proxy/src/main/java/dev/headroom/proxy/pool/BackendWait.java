package dev.headroom.proxy.pool;

import dev.headroom.core.admission.CloseReason;
import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.Pool;
import dev.headroom.core.admission.Refusal;
import dev.headroom.core.admission.Slot;
import dev.headroom.core.admission.Waiter;
import dev.headroom.core.running.RunTicket;
import dev.headroom.proxy.io.Causes;
import dev.headroom.proxy.io.Loop;
import dev.headroom.proxy.server.LoginExchange;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.SqlState;
import org.jspecify.annotations.Nullable;

/** One wait for a backend. It ends on the listener's loop, with a live backend that is on that loop too. */
public final class BackendWait {
    public interface Listener {
        void acquired(PooledConnection backend);

        void refused(Refusal.Kind kind, ErrorResponse error);
    }

    private final Destination destination;
    private final Lane lane;
    private final Loop loop;
    private final long deadline;
    private final @Nullable RunTicket ticket;
    private final Listener listener;
    private @Nullable Attempt attempt;
    private boolean withdrawn;

    private BackendWait(
            Destination destination,
            Lane lane,
            Loop loop,
            long deadline,
            @Nullable RunTicket ticket,
            Listener listener) {
        this.ticket = ticket;
        this.destination = destination;
        this.lane = lane;
        this.loop = loop;
        this.deadline = deadline;
        this.listener = listener;
    }

    /** Whether a slot from {@link Pool#tryAcquire} can be used at once, with no wait. */
    public static boolean isAtHand(Slot<PooledConnection> slot, Loop loop) {
        PooledConnection backend = slot.connection();
        return backend.link.loop() == loop && backend.isUsable() && !ServerCheck.isDue(backend);
    }

    /** Waits in the pool's queue, unless a slot is already leased that is not at hand. Never calls back at once. */
    public static BackendWait start(
            Destination destination,
            Lane lane,
            Loop loop,
            long deadline,
            @Nullable Slot<PooledConnection> leased,
            Listener listener) {
        return start(destination, lane, loop, deadline, null, leased, listener);
    }

    /** The same, with a ticket that has to be admitted first. */
    public static BackendWait start(
            Destination destination,
            Lane lane,
            Loop loop,
            long deadline,
            @Nullable RunTicket ticket,
            @Nullable Slot<PooledConnection> leased,
            Listener listener) {
        BackendWait wait = new BackendWait(destination, lane, loop, deadline, ticket, listener);
        if (leased != null) {
            wait.fetch(leased.connection());
        } else {
            wait.enqueue();
        }
        return wait;
    }

    private void enqueue() {
        do {
            attempt = new Attempt(destination.server().pool());
        } while (!attempt.pool.enqueue(attempt, System.nanoTime()));
    }

    /** The listener hears nothing more. */
    public void withdraw() {
        withdrawn = true;
        if (attempt != null) {
            attempt.pool.cancel(attempt, System.nanoTime());
        }
    }

    private void fetch(PooledConnection backend) {
        backend.link.loop().execute(() -> {
            if (backend.link.loop() == loop) {
                deliver(backend);
            } else if (backend.isUsable()) {
                backend.link.move(loop, () -> deliver(backend));
            } else {
                replace(backend);
            }
        });
    }

    private void deliver(PooledConnection backend) {
        if (withdrawn || !backend.isUsable() || backend.link.loop() != loop || !ServerCheck.isDue(backend)) {
            handOver(backend);
            return;
        }
        ServerCheck.run(backend, passed -> loop.execute(passed ? () -> handOver(backend) : () -> replace(backend)));
    }

    private void handOver(PooledConnection backend) {
        if (!backend.isUsable() || backend.link.loop() != loop) {
            replace(backend);
        } else if (withdrawn) {
            backend.release();
        } else {
            listener.acquired(backend);
        }
    }

    private void replace(PooledConnection backend) {
        backend.discard(CloseReason.BROKEN);
        loop.execute(() -> {
            if (!withdrawn) {
                enqueue();
            }
        });
    }

    private void refuse(Pool<PooledConnection> pool, Refusal refusal) {
        if (withdrawn) {
            return;
        }
        // People's alerts look for PgBouncer's word.
        String timeout = destination.config().source().isIni() && refusal.kind() != Refusal.Kind.QUEUE_FULL
                ? " (query_wait_timeout)"
                : "";
        ErrorResponse error = switch (refusal.kind()) {
            case SATURATED, QUEUE_FULL ->
                ErrorResponse.error(SqlState.TOO_MANY_CONNECTIONS, Refusal.MESSAGE + timeout)
                        .detail(refusal.detail() + ServerPool.of(pool).pins.describe());
            case CLOSED -> PooledConnection.SHUTTING_DOWN;
            case REJECTED, UNREACHABLE ->
                refusal.cause() instanceof LoginExchange.Rejection rejection
                        ? rejection.response
                        : unreachable(refusal, timeout);
        };
        listener.refused(refusal.kind(), refusal.kind() == Refusal.Kind.UNREACHABLE ? error.asError() : error);
    }

    private static ErrorResponse unreachable(Refusal refusal, String timeout) {
        if (refusal.hasSeveralPrimaries()) {
            return ErrorResponse.error(SqlState.CONNECTION_FAILURE, "the database has more than one primary" + timeout)
                    .detail(refusal.detail());
        }
        Exception cause = refusal.cause();
        return ErrorResponse.error(SqlState.CONNECTION_FAILURE, "the server cannot be reached" + timeout)
                .detail(refusal.detail() + (cause == null ? "" : ". The last attempt: " + Causes.describe(cause)));
    }

    private final class Attempt extends Waiter<PooledConnection> {
        private final Pool<PooledConnection> pool;

        Attempt(Pool<PooledConnection> pool) {
            super(lane, destination.login(), loop.index(), deadline, ticket);
            this.pool = pool;
        }

        @Override
        protected void granted(Slot<PooledConnection> slot) {
            fetch(slot.connection());
        }

        @Override
        protected void refused(Refusal refusal) {
            loop.execute(() -> refuse(pool, refusal));
        }
    }
}
