package dev.headroom.core.admission;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

/** The count of places over all pools. It is touched when a connection is dialled or gone, never by a lease. */
final class CommonCap {
    private final AtomicInteger taken = new AtomicInteger();

    /** Pools within their allowance that found no place. */
    private final Queue<PoolState<?>> queued = new ConcurrentLinkedQueue<>();

    private volatile int limit;
    private volatile boolean scarce;

    CommonCap(int limit) {
        this.limit = limit;
    }

    int limit() {
        return limit;
    }

    boolean isSet() {
        return limit != Integer.MAX_VALUE;
    }

    void setLimit(int limit) {
        this.limit = limit;
    }

    /** Records whether the pools want more places than there are. */
    void setScarce(boolean scarce) {
        this.scarce = scarce;
    }

    /** What a newly loaded pool may hold until the next tick. While places are scarce, all are spoken for. */
    int firstAllowance() {
        return scarce ? 0 : limit;
    }

    int taken() {
        return taken.get();
    }

    int free() {
        return Math.max(0, limit - taken.get());
    }

    boolean tryTake() {
        int most = limit;
        return taken.getAndUpdate(count -> count < most ? count + 1 : count) < most;
    }

    /** Undoes a take that came to nothing. Offering the place at once could go round in circles, so a tick does. */
    void putBack() {
        taken.decrementAndGet();
    }

    void giveBack(long now) {
        putBack();
        if (!queued.isEmpty()) {
            Callbacks.post(() -> offerFreePlaces(now));
        }
    }

    void queueForPlace(PoolState<?> pool) {
        queued.add(pool);
    }

    void forget(PoolState<?> pool) {
        queued.remove(pool);
    }

    /** Call with no lock held. Every tick does, which also serves a pool that queued just as a place came back. */
    void offerFreePlaces(long now) {
        while (free() > 0) {
            PoolState<?> pool = queued.poll();
            if (pool == null) {
                return;
            }
            pool.offerPlace(now);
        }
    }
}
