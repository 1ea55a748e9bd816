package dev.headroom.core.admission;

import dev.headroom.core.admission.Slot.State;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * One tenant's connections and waiters. Any thread may call it.
 *
 * <p>One lock guards everything in a pool, and acquiring or releasing touches nothing outside it. Every change ends in
 * {@link #settle}, after which no idle slot is one that a waiter is entitled to. Callbacks run once the lock is free.
 * Locks nest in the order residency, pool, alarms, and no thread holds two pools' locks.
 *
 * <p>The package-private methods that {@link Residency} and {@link Admission} call leave running the callbacks to them.
 */
public final class Pool<C> {
    /** How long a pool with no connections and no waiters stays loaded. */
    private static final long LINGER = TimeUnit.SECONDS.toNanos(5);

    /** What a pool tells the owner of all pools. It is called outside locks. */
    interface Owner {
        /** The pool holds nothing, and either is unloaded or has been unused for a while. */
        void vacant(long now);

        void serverFull(long now);
    }

    final Object lock = new Object();
    final Allowances.Turn turn = new Allowances.Turn();

    private final String name;
    private final Connector<C> connector;
    private final Owner owner;
    private final Alarms.Alarm alarm;
    private final Slots<C> slots;
    private final Lanes<C> lanes = new Lanes<>();
    private final Backoffs backoffs;
    private final Dispatcher<C> dispatcher;
    private final Refusals refusals;
    private final Timeouts<C> timeouts;
    private final Demand demand;

    private volatile PoolLimits limits;
    private volatile boolean loaded;
    private boolean closed;
    private Expiry expiry;
    private int capShare;
    private long lastUsed;

    Pool(
            String name,
            PoolLimits limits,
            Connector<C> connector,
            Owner owner,
            CommonCap cap,
            Alarms alarms,
            SplittableRandom random,
            long now) {
        this.name = name;
        this.limits = limits;
        this.expiry = Expiry.of(limits);
        this.connector = connector;
        this.owner = owner;
        this.alarm = alarms.create(this::ring);
        this.slots = new Slots<>(this, cap, random);
        this.backoffs = new Backoffs(slots, alarm);
        this.dispatcher = new Dispatcher<>(slots, lanes, backoffs);
        this.refusals = new Refusals(this, slots, lanes, backoffs, cap);
        this.timeouts = new Timeouts<>(slots, lanes, backoffs, refusals, alarm);
        this.demand = new Demand(slots, lanes, backoffs, now);
    }

    /**
     * Leases an idle connection without waiting or allocating. Null means that the caller should {@link #enqueue}.
     *
     * @param preference favours a slot that was released with the identical object, after affinity
     */
    public @Nullable Slot<C> tryAcquire(Lane lane, Object key, int affinity, @Nullable Object preference, long now) {
        synchronized (lock) {
            if (lanes.waiting(lane) > 0 || (lane == Lane.READ && slots.leasedReads() >= slots.readShare())) {
                return null;
            }
            Slot<C> slot = slots.bestIdle(key, affinity, preference);
            if (slot != null) {
                slots.lease(slot, lane, affinity);
                lanes.times(lane).recordImmediate();
                demand.observe();
                lastUsed = now;
            }
            return slot;
        }
    }

    /**
     * Queues a waiter, which may be granted or refused before this returns.
     *
     * @return false if the pool is unloaded. The waiter is then unused, and the caller looks the pool up again.
     */
    public boolean enqueue(Waiter<C> waiter, long now) {
        synchronized (lock) {
            if (!loaded && !closed) {
                return false;
            }
            lanes.add(waiter, now);
            if (closed) {
                lanes.refuse(waiter, refusals.closed());
            } else {
                admit(waiter, now);
            }
        }
        Callbacks.runPosted();
        return true;
    }

    private void admit(Waiter<C> waiter, long now) {
        lastUsed = now;
        demand.observe();
        settle(now);
        if (waiter.waitingIn == null) {
            return;
        }
        if (lanes.waiting(waiter.lane) > limits.maxWaiters()) {
            lanes.refuse(waiter, refusals.queueFull(waiter.lane));
        } else {
            timeouts.enforceDeadline(waiter, now);
        }
    }

    /** True if the waiter was still waiting, in which case it gets no callback. Otherwise one has come or is coming. */
    public boolean cancel(Waiter<C> waiter, long now) {
        synchronized (lock) {
            if (waiter.waitingIn != lanes) {
                return false;
            }
            lanes.remove(waiter);
            settle(now);
        }
        Callbacks.runPosted();
        return true;
    }

    public boolean isLoaded() {
        return loaded;
    }

    public boolean hasWaiters() {
        return lanes.hasWaiters();
    }

    /** Whether a new request would find no idle connection, no unclaimed one opening, and no way to open one. */
    public boolean isFull(Lane lane) {
        synchronized (lock) {
            int readsLeft = Math.max(0, slots.readShare() - slots.leasedReads());
            int reads = lanes.waiting(Lane.READ);
            int supply = slots.idle.size() + slots.opening.size() + (backoffs.isEmpty() ? slots.room() : 0);
            return (lane == Lane.READ && reads >= readsLeft)
                    || supply <= lanes.waiting(Lane.WRITE) + Math.min(reads, readsLeft);
        }
    }

    public Connector<C> connector() {
        return connector;
    }

    public String name() {
        return name;
    }

    public PoolLimits limits() {
        return limits;
    }

    /** Applies new limits. A pool that shrinks closes idle connections now, and leased ones as they are released. */
    public void reconfigure(PoolLimits newLimits, long now) {
        if (limits.equals(newLimits)) {
            return;
        }
        synchronized (lock) {
            applyLimits(newLimits, now);
        }
        Callbacks.runPosted();
    }

    /** Closes idle connections now, leased ones when released, and opening ones when they open. */
    public void retireAll(long now) {
        synchronized (lock) {
            slots.opening.forEach(slot -> slot.retired = true);
            slots.leased.forEach(slot -> slot.retired = true);
            slots.idle.forEach(slot -> slots.close(slot, CloseReason.RETIRED));
            settle(now);
        }
        Callbacks.runPosted();
    }

    public PoolStats stats() {
        synchronized (lock) {
            return PoolStats.of(slots, lanes);
        }
    }

    /** A copy of how long this lane's granted requests waited, in microseconds. */
    public Histogram waitTimes(Lane lane) {
        synchronized (lock) {
            return lanes.times(lane).copy();
        }
    }

    void release(Slot<C> slot, @Nullable Object preference, long now) {
        synchronized (lock) {
            if (slot.state == State.CLOSING || slot.state == State.GONE) {
                return;
            }
            if (slot.state != State.LEASED) {
                throw new IllegalStateException("the slot is not leased");
            }
            lastUsed = now;
            slot.preference = preference;
            if (expiry.untilEndOfLife(slot, now) <= 0) {
                slots.close(slot, CloseReason.LIFETIME);
            } else {
                offer(slot, now);
            }
            settle(now);
        }
        Callbacks.runPosted();
    }

    void promote(Slot<C> slot, long now) {
        synchronized (lock) {
            slots.stopReading(slot);
            settle(now);
        }
        Callbacks.runPosted();
    }

    void discard(Slot<C> slot, CloseReason reason, long now) {
        synchronized (lock) {
            if (slot.state == State.CLOSING || slot.state == State.GONE) {
                return;
            }
            slots.close(slot, reason);
            settle(now);
        }
        Callbacks.runPosted();
    }

    void opened(Slot<C> slot, long now) {
        synchronized (lock) {
            if (slot.state != State.OPENING) {
                return;
            }
            backoffs.reset(slot.key());
            offer(slot, now);
            timeouts.watch(slot, expiry, now);
            settle(now);
        }
        Callbacks.runPosted();
    }

    /** The slot is gone. The failure counts only if it was still opening. */
    void ended(Slot<C> slot, OpenFailure failure, @Nullable Exception cause, long now) {
        synchronized (lock) {
            if (slot.state == State.GONE) {
                return;
            }
            if (slot.state == State.OPENING && !slot.retired) {
                connectFailed(slot, failure, cause, now);
            }
            slots.remove(slot, now);
            settle(now);
        }
        Callbacks.runPosted();
    }

    private void connectFailed(Slot<C> slot, OpenFailure failure, @Nullable Exception cause, long now) {
        if (failure == OpenFailure.REJECTED) {
            backoffs.reset(slot.key());
            lanes.refuseAll(waiter -> slot.serves(waiter.key), refusals.rejected(cause));
            return;
        }
        backoffs.failed(slot, failure, cause, now);
        if (failure == OpenFailure.SERVER_FULL) {
            Callbacks.post(() -> owner.serverFull(now));
        }
    }

    private void offer(Slot<C> slot, long now) {
        if (slot.retired) {
            slots.close(slot, CloseReason.RETIRED);
        } else {
            slots.makeIdle(slot, now);
        }
    }

    /** Sheds what the pool may not hold, serves whoever can be served, and notices when nothing is left. */
    private void settle(long now) {
        if (slots.live() > slots.allowance()) {
            slots.shed(closed ? CloseReason.SHUTDOWN : loaded ? CloseReason.SURPLUS : CloseReason.UNLOADED);
        }
        if (lanes.hasWaiters()) {
            dispatcher.dispatch(now);
            Slot<C> oldest = slots.opening.oldest();
            if (oldest != null) {
                alarm.ringWithin(expiry.untilConnectTimeout(oldest, now), now);
            }
        }
        if (slots.total() > 0) {
            return;
        }
        if (!loaded) {
            alarm.clear();
            Callbacks.post(() -> owner.vacant(now));
        } else {
            // Also when there are waiters, since the last of them may be refused with no further call of this method.
            long remaining = LINGER - (now - lastUsed);
            alarm.ringWithin(remaining > 0 ? remaining : LINGER, now);
            if (remaining <= 0 && !lanes.hasWaiters()) {
                Callbacks.post(() -> owner.vacant(now));
            }
        }
    }

    private void ring(long now) {
        synchronized (lock) {
            timeouts.enforceAll(expiry, now);
            settle(now);
        }
    }

    private void applyLimits(PoolLimits newLimits, long now) {
        limits = newLimits;
        expiry = Expiry.of(newLimits);
        alarm.ringWithin(0, now);
        applyAllowance(now);
    }

    private void applyAllowance(long now) {
        slots.allow(loaded ? capShare : 0, limits);
        settle(now);
    }

    Demand.Sample demand(long now) {
        synchronized (lock) {
            return demand.sample(limits, now);
        }
    }

    void allow(int connections, long now) {
        synchronized (lock) {
            if (capShare != connections) {
                capShare = connections;
                applyAllowance(now);
            }
        }
    }

    void offerPlace(long now) {
        synchronized (lock) {
            slots.leftQueueForPlace();
            settle(now);
        }
    }

    /** Closes one connection that has been idle for longer than this, if there is one. */
    boolean yieldIdle(long idleNanos, long now) {
        synchronized (lock) {
            Slot<C> slot = slots.idle.oldest();
            if (slot == null || now - slot.idleSince <= idleNanos) {
                return false;
            }
            slots.close(slot, CloseReason.SERVER_FULL);
            return true;
        }
    }

    /** How long it has had no request in flight, or -1 if it has one. */
    long idleNanos(long now) {
        synchronized (lock) {
            return demand.inFlight() > 0 ? -1 : Math.max(0, now - lastUsed);
        }
    }

    boolean isVacant() {
        synchronized (lock) {
            return slots.total() == 0 && !lanes.hasWaiters();
        }
    }

    void load(PoolLimits newLimits, int share, long now) {
        synchronized (lock) {
            loaded = true;
            lastUsed = now;
            capShare = share;
            applyLimits(newLimits, now);
        }
    }

    /** Unloads it unless a request is in flight. */
    boolean tryUnload(long now) {
        synchronized (lock) {
            if (demand.inFlight() > 0) {
                return false;
            }
            loaded = false;
            applyAllowance(now);
            return true;
        }
    }

    void close(long now) {
        synchronized (lock) {
            closed = true;
            loaded = false;
            lanes.refuseAll(waiter -> true, refusals.closed());
            slots.opening.forEach(slot -> slots.close(slot, CloseReason.SHUTDOWN));
            applyAllowance(now);
        }
    }
}
