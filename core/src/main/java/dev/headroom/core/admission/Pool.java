package dev.headroom.core.admission;

import java.util.SplittableRandom;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** One tenant's connections and waiters. Any thread may call it. */
public final class Pool<C> {
    final PoolState<C> state;

    private final String name;
    private final Connector<C> connector;

    Pool(
            String name,
            PoolLimits limits,
            Connector<C> connector,
            PoolState.Owner owner,
            CommonCap cap,
            Alarms alarms,
            SplittableRandom random,
            long now) {
        this.name = name;
        this.connector = connector;
        this.state = new PoolState<>(this, limits, owner, cap, alarms, random, now);
    }

    /**
     * Leases an idle connection without waiting. Null means that the caller should {@link #enqueue}. While nobody
     * waits, an affinity that keeps acquiring and releasing takes no lock and writes no memory that another one uses.
     *
     * @param preference favours a slot that was released with the identical object, after affinity
     */
    public @Nullable Slot<C> tryAcquire(Lane lane, Object key, int affinity, @Nullable Object preference, long now) {
        Slot<C> parked = state.tryTakeParked(lane, key, affinity, preference);
        return parked != null ? parked : state.tryAcquire(lane, key, affinity, preference, now);
    }

    /**
     * Queues a waiter, which may be granted or refused before this returns.
     *
     * @return false if the pool is unloaded. The waiter is then unused, and the caller looks the pool up again.
     */
    public boolean enqueue(Waiter<C> waiter, long now) {
        boolean accepted = state.enqueue(waiter, now);
        Callbacks.runPosted();
        return accepted;
    }

    /** True if the waiter was still waiting, in which case it gets no callback. Otherwise one has come or is coming. */
    public boolean cancel(Waiter<C> waiter, long now) {
        boolean wasWaiting = state.cancel(waiter, now);
        Callbacks.runPosted();
        return wasWaiting;
    }

    /** Takes no lock. */
    public boolean isLoaded() {
        return state.isLoaded();
    }

    /** Takes no lock. */
    public boolean hasWaiters() {
        return state.hasWaiters();
    }

    /** Whether a new request would find no idle connection, no unclaimed one opening, and no way to open one. */
    public boolean isFull(Lane lane) {
        return state.isFull(lane);
    }

    public Connector<C> connector() {
        return connector;
    }

    public String name() {
        return name;
    }

    public PoolLimits limits() {
        return state.limits();
    }

    /** Applies new limits. A pool that shrinks closes idle connections now, and leased ones as they are released. */
    public void reconfigure(PoolLimits limits, long now) {
        if (!limits.equals(state.limits())) {
            state.reconfigure(limits, now);
            Callbacks.runPosted();
        }
    }

    /** Closes leased connections when they are released, and the others now. No later request gets one of them. */
    public void retireAll(long now) {
        state.retireAll(now);
        Callbacks.runPosted();
    }

    public PoolStats stats() {
        return state.stats();
    }

    /** A copy of how long this lane's granted requests waited, in microseconds. */
    public Histogram waitTimes(Lane lane) {
        return state.waitTimes(lane);
    }
}
