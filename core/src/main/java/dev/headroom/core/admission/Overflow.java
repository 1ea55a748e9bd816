package dev.headroom.core.admission;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Connections past a pool's size, for requests that have waited long. PgBouncer calls it the reserve pool.
 *
 * @param after how long a request must have waited. Zero turns the overflow off, as a size of zero does.
 */
public record Overflow(int size, Duration after) {
    public static final Overflow NONE = new Overflow(0, Duration.ZERO);

    boolean isOn() {
        return size > 0 && !after.isZero();
    }

    long untilOverdue(Waiter<?> waiter, long now) {
        return Expiry.nanos(after) - (now - waiter.arrivedAt);
    }

    /** How many of them the pool may hold now: those that it has, or enough for its overdue waiters. */
    int inUse(PoolLimits limits, Slots<?> slots, Lanes<?> lanes, long now) {
        long most = (long) limits.size() + size;
        int reads = overdue(lanes.queue(Lane.READ).oldest(), most, now);
        int writes = overdue(lanes.queue(Lane.WRITE).oldest(), most, now);
        int pastSize = Math.max(slots.live(), slots.leased.size() + reads + writes) - limits.size();
        int pastReadShare = reads == 0 ? 0 : slots.leasedReads() + reads - limits.readShareOf(limits.size());
        return Math.min(size, Math.max(0, Math.max(pastSize, pastReadShare)));
    }

    private int overdue(@Nullable Waiter<?> oldest, long most, long now) {
        int count = 0;
        for (Waiter<?> w = oldest; w != null && count < most && untilOverdue(w, now) <= 0; w = w.later) {
            count++;
        }
        return count;
    }
}
