package dev.headroom.core.admission;

import dev.headroom.core.running.RunTicket;
import dev.headroom.core.running.RunningLimits;
import dev.headroom.core.running.RunningShare;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Function;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** One tenant's connections and waiters. Any thread may call it. */
public final class Pool<C> {
    final PoolState<C> state;

    /** Written under the lock of residency. */
    volatile boolean provisional = true;

    private final String name;
    private final Connector<C> connector;
    private final RunningLimits runningLimits;
    private volatile RunningShare running;

    Pool(
            String name,
            PoolLimits limits,
            Connector<C> connector,
            PoolState.Owner owner,
            AdmissionContext context,
            Function<Object, List<Group>> groupsOf,
            SplittableRandom random,
            long now) {
        this.name = name;
        this.connector = connector;
        this.state = new PoolState<>(this, limits, owner, context, groupsOf, random, now);
        runningLimits = context.running();
        running = runningLimits.join(connector.server(), new Sizes(), now);
    }

    private final class Sizes implements RunningShare.PoolSizes {
        @Override
        public int allowance() {
            return state.slots.allowance();
        }

        @Override
        public int readShare() {
            return state.slots.readShare();
        }

        @Override
        public int pinShare() {
            return limits().readShareOf(limits().size());
        }
    }

    /** Its part in its server's limit on what runs at once. Takes no lock. */
    public RunningShare running() {
        return running;
    }

    /** Its connector leads to another {@linkplain Connector#server server} from now on. */
    public void followServer(long now) {
        running = runningLimits.join(connector.server(), new Sizes(), now);
    }

    /**
     * Leases an idle connection without waiting. Null means that the caller should {@link #enqueue}. While nobody
     * waits, an affinity that keeps acquiring and releasing takes no lock and writes no memory that another one uses.
     *
     * @param preference favours a slot that was released with the identical object, after affinity
     */
    public @Nullable Slot<C> tryAcquire(Lane lane, Object key, int affinity, @Nullable Object preference, long now) {
        Slot<C> parked = state.tryTakeParked(lane, key, affinity, preference);
        if (parked == null) {
            return state.tryAcquire(lane, key, affinity, preference, now);
        }
        parked.holds.begin(lane, now);
        return parked;
    }

    /**
     * Queues a waiter, which may be granted or refused before this returns.
     *
     * @return false if the pool is unloaded. The waiter is then unused, and the caller looks the pool up again.
     */
    public boolean enqueue(Waiter<C> waiter, long now) {
        RunTicket ticket = waiter.ticket;
        boolean held = ticket != null && !ticket.isAdmitted();
        waiter.held = held;
        boolean accepted = state.enqueue(waiter, now);
        if (accepted && held && ticket != null) {
            Overflow overflow = limits().overflow();
            long overflowAfter = overflow.isOn() ? Expiry.nanos(overflow.after()) : Long.MAX_VALUE;
            ticket.await(waiter.deadline - now, overflowAfter, at -> letGo(waiter, at), now);
        }
        Callbacks.runPosted();
        return accepted;
    }

    private void letGo(Waiter<C> waiter, long now) {
        state.letGo(waiter, now);
        Callbacks.runPosted();
    }

    /** A waiter that was woken is running, and is granted a slot if one is still there. */
    public void serve(long now) {
        state.serve(now);
        Callbacks.runPosted();
    }

    /** True if the waiter was still waiting, in which case it gets no callback. Otherwise one has come or is coming. */
    public boolean cancel(Waiter<C> waiter, long now) {
        boolean wasWaiting = state.cancel(waiter, now);
        Callbacks.runPosted();
        return wasWaiting;
    }

    /** Counts a request that the caller has refused without queueing it, because it knew how the wait would end. */
    public void countRefusal(Lane lane, Refusal.Limit limit) {
        state.countRefusal(lane, limit);
    }

    /** Takes no lock. */
    public boolean isLoaded() {
        return state.capacity.isLoaded();
    }

    /** See {@link Admission#provisionalPool}. Takes no lock. */
    public boolean isProvisional() {
        return provisional;
    }

    /** Whether a request waits for nothing but a connection. Takes no lock. */
    public boolean hasWaiters() {
        return state.hasWaiters();
    }

    /** Whether one waits for that, or is held back by the running limit. Takes no lock. */
    public boolean isWaitedFor() {
        return state.hasWaiters() || state.lanes.hasHeld();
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
        return state.capacity.limits();
    }

    /** Applies new limits. A pool that shrinks closes idle connections now, and leased ones as they are released. */
    public void reconfigure(PoolLimits limits, long now) {
        if (!limits.equals(state.capacity.limits())) {
            state.capacity.reconfigure(limits, now);
            Callbacks.runPosted();
        }
    }

    /** Closes leased connections when they are released, and the others now. No later request gets one of them. */
    public void retireAll(long now) {
        state.lifecycle.retireAll(now);
        Callbacks.runPosted();
    }

    /**
     * Has the pool open connections with this key whenever it holds fewer than its {@linkplain PoolLimits#minimum
     * minimum}. Null stops that.
     */
    public void keepOpenAs(@Nullable Object key, int affinity, long now) {
        state.capacity.keepOpenAs(key == null ? null : new MinimumSize.Login(key, affinity), now);
        Callbacks.runPosted();
    }

    /**
     * Takes idle connections that have been neither used nor checked for this long, longest idle first. Each must end
     * in {@link Slot#checked} or {@link Slot#discard}. A check is not a use: it adds to no demand or statistic, and
     * puts off no idle timeout.
     */
    public List<Slot<C>> takeForCheck(long quietNanos, int most, long now) {
        return state.lifecycle.takeForCheck(quietNanos, most, now);
    }

    /** See {@link Admission#pauseOnly}. Takes no lock. */
    public boolean isPaused() {
        return state.capacity.isPaused();
    }

    /** How long the oldest waiter has waited, or zero. */
    public long longestWaitNanos(long now) {
        return state.longestWaitNanos(now);
    }

    /** Why its connects are failing, or null if they are not. */
    public @Nullable OpenFailure openFailure() {
        return state.openFailure();
    }

    public PoolStats stats() {
        return state.stats();
    }

    /** Since the pool was created. */
    public LaneTotals totals(Lane lane) {
        return state.totals(lane);
    }

    /** A copy of how long this lane's granted requests waited, in microseconds. */
    public Histogram waitTimes(Lane lane) {
        return state.waitTimes(lane);
    }
}
