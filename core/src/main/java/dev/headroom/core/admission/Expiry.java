package dev.headroom.core.admission;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** A pool's connect, idle and lifetime timeouts. Each method gives the time left, which is not positive once due. */
record Expiry(long connectNanos, long idleNanos, long lifetimeNanos) {
    /** Outlasts any process, yet can be added to and subtracted from without overflow. */
    private static final long NEVER = Long.MAX_VALUE / 2;

    static Expiry of(PoolLimits limits) {
        return new Expiry(
                limits.connectTimeout().isZero() ? NEVER : nanos(limits.connectTimeout()),
                limits.idleTimeout().isZero() ? NEVER : nanos(limits.idleTimeout()),
                nanos(limits.lifetime()));
    }

    static long nanos(Duration duration) {
        return Math.min(NEVER, TimeUnit.NANOSECONDS.convert(duration));
    }

    static long untilDeadline(Waiter<?> waiter, long now) {
        return Math.min(NEVER, waiter.patienceNanos) - (now - waiter.arrivedAt);
    }

    long untilConnectTimeout(Slot<?> slot, long now) {
        return connectNanos - (now - slot.dialledAt);
    }

    /** For a slot that is not idle, the soonest that it could time out. */
    long untilIdleTimeout(Slot<?> slot, long now) {
        return (long) (idleNanos * slot.jitter) - (slot.state == Slot.State.IDLE ? now - slot.idleSince : 0);
    }

    long untilEndOfLife(Slot<?> slot, long now) {
        if (lifetimeNanos == 0) {
            return slot.everLeased ? 0 : NEVER;
        }
        return (long) (lifetimeNanos * slot.jitter) - (now - slot.dialledAt);
    }
}
