package dev.headroom.core.admission;

import dev.headroom.core.admission.Slot.State;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * Everything that changes in one pool, and the lock that guards it.
 *
 * <p>Acquiring and releasing touch nothing outside this lock. Every change ends in {@link #settle}, after which no idle
 * slot is one that a waiter is entitled to. Callbacks are only posted here, and the caller runs them once it holds no
 * lock. Locks nest in the order residency, pool, alarms, and no thread holds two pools' locks.
 */
final class PoolState<C> {
    /** How long a pool with no connections and no waiters stays loaded. */
    private static final long LINGER = TimeUnit.SECONDS.toNanos(5);

    /** What a pool tells the owner of all pools. It is called outside locks. */
    interface Owner {
        /** The pool was {@linkplain PoolState#isVacant vacant} a moment ago. */
        void vacant(long now);

        void serverFull(long now);
    }

    final Allowances.Turn turn = new Allowances.Turn();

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

    PoolState(
            Pool<C> pool,
            PoolLimits limits,
            Owner owner,
            CommonCap cap,
            Alarms alarms,
            SplittableRandom random,
            long now) {
        this.limits = limits;
        this.expiry = Expiry.of(limits);
        this.owner = owner;
        this.alarm = alarms.create(this::ring);
        this.slots = new Slots<>(pool, cap, random);
        this.backoffs = new Backoffs(slots, alarm);
        this.dispatcher = new Dispatcher<>(slots, lanes, backoffs);
        this.refusals = new Refusals(pool, slots, lanes, backoffs, cap);
        this.timeouts = new Timeouts<>(slots, lanes, backoffs, refusals, alarm);
        this.demand = new Demand(slots, lanes, backoffs, now);
    }

    synchronized @Nullable Slot<C> tryAcquire(
            Lane lane, Object key, int affinity, @Nullable Object preference, long now) {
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

    synchronized boolean enqueue(Waiter<C> waiter, long now) {
        if (!loaded && !closed) {
            return false;
        }
        lanes.add(waiter, now);
        if (closed) {
            lanes.refuse(waiter, refusals.closed());
        } else {
            admit(waiter, now);
        }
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

    synchronized boolean cancel(Waiter<C> waiter, long now) {
        if (waiter.waitingIn != lanes) {
            return false;
        }
        lanes.remove(waiter);
        settle(now);
        return true;
    }

    boolean isLoaded() {
        return loaded;
    }

    boolean hasWaiters() {
        return lanes.hasWaiters();
    }

    synchronized boolean isFull(Lane lane) {
        int readsLeft = Math.max(0, slots.readShare() - slots.leasedReads());
        int reads = lanes.waiting(Lane.READ);
        int supply = slots.idle.size() + slots.opening.size() + (backoffs.isEmpty() ? slots.room() : 0);
        return (lane == Lane.READ && reads >= readsLeft)
                || supply <= lanes.waiting(Lane.WRITE) + Math.min(reads, readsLeft);
    }

    PoolLimits limits() {
        return limits;
    }

    synchronized void retireAll(long now) {
        slots.opening.forEach(slot -> slots.close(slot, CloseReason.RETIRED));
        slots.leased.forEach(slot -> slot.retired = true);
        slots.idle.forEach(slot -> slots.close(slot, CloseReason.RETIRED));
        settle(now);
    }

    synchronized PoolStats stats() {
        return PoolStats.of(slots, lanes);
    }

    synchronized Histogram waitTimes(Lane lane) {
        return lanes.times(lane).copy();
    }

    synchronized void release(Slot<C> slot, @Nullable Object preference, long now) {
        if (slot.state == State.CLOSING || slot.state == State.GONE) {
            return;
        }
        if (slot.state != State.LEASED) {
            throw new IllegalStateException("the slot is not leased");
        }
        lastUsed = now;
        slot.preference = preference;
        if (slot.retired) {
            slots.close(slot, CloseReason.RETIRED);
        } else if (expiry.untilEndOfLife(slot, now) <= 0) {
            slots.close(slot, CloseReason.LIFETIME);
        } else {
            slots.makeIdle(slot, now);
        }
        settle(now);
    }

    synchronized void promote(Slot<C> slot, long now) {
        slots.stopReading(slot);
        settle(now);
    }

    synchronized void discard(Slot<C> slot, CloseReason reason, long now) {
        if (slot.state == State.CLOSING || slot.state == State.GONE) {
            return;
        }
        noteUse(slot, now);
        slots.close(slot, reason);
        settle(now);
    }

    synchronized void opened(Slot<C> slot, long now) {
        if (slot.state != State.OPENING) {
            return;
        }
        backoffs.reset(slot.key());
        slots.makeIdle(slot, now);
        timeouts.watch(slot, expiry, now);
        settle(now);
    }

    /** The slot is gone. The failure counts only if it was still opening. */
    synchronized void ended(Slot<C> slot, OpenFailure failure, @Nullable Exception cause, long now) {
        if (slot.state == State.GONE) {
            return;
        }
        if (slot.state == State.OPENING) {
            connectFailed(slot, failure, cause, now);
        }
        noteUse(slot, now);
        slots.remove(slot, now);
        settle(now);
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

    private void noteUse(Slot<C> ending, long now) {
        if (ending.state == State.LEASED) {
            lastUsed = now;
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
        if (slots.total() == 0) {
            noticeVacancy(now);
        }
    }

    private void noticeVacancy(long now) {
        if (isVacant(now)) {
            Callbacks.post(() -> owner.vacant(now));
        }
        if (loaded) {
            // Keeps asking, since the owner may say no, and since a waiter may yet be refused with no call of settle.
            long remaining = LINGER - (now - lastUsed);
            alarm.ringWithin(remaining > 0 ? remaining : LINGER, now);
        } else {
            alarm.clear();
        }
    }

    private synchronized void ring(long now) {
        timeouts.enforceAll(expiry, now);
        settle(now);
    }

    synchronized void reconfigure(PoolLimits newLimits, long now) {
        limits = newLimits;
        expiry = Expiry.of(newLimits);
        alarm.ringWithin(0, now);
        applyAllowance(now);
    }

    private void applyAllowance(long now) {
        slots.allow(loaded ? capShare : 0, limits);
        settle(now);
    }

    synchronized Demand.Sample demand(long now) {
        return demand.sample(limits, now);
    }

    synchronized void allow(int connections, long now) {
        if (capShare != connections) {
            capShare = connections;
            applyAllowance(now);
        }
    }

    synchronized void offerPlace(long now) {
        slots.leftQueueForPlace();
        settle(now);
    }

    /** Closes one connection that has been idle for longer than this, if there is one. */
    synchronized boolean yieldIdle(long idleNanos, long now) {
        Slot<C> slot = slots.idle.oldest();
        if (slot == null || now - slot.idleSince <= idleNanos) {
            return false;
        }
        slots.close(slot, CloseReason.SERVER_FULL);
        return true;
    }

    /** How long it has had no request in flight, or -1 if it has one. */
    synchronized long idleNanos(long now) {
        return demand.inFlight() > 0 ? -1 : Math.max(0, now - lastUsed);
    }

    /** Whether it holds nothing, and either is unloaded or has been unused for a while. */
    synchronized boolean isVacant(long now) {
        return slots.total() == 0 && !lanes.hasWaiters() && (!loaded || now - lastUsed >= LINGER);
    }

    synchronized void load(PoolLimits newLimits, int share, long now) {
        loaded = true;
        lastUsed = now;
        capShare = share;
        reconfigure(newLimits, now);
    }

    /** Unloads it unless a request is in flight. */
    synchronized boolean tryUnload(long now) {
        if (demand.inFlight() > 0) {
            return false;
        }
        loaded = false;
        applyAllowance(now);
        return true;
    }

    synchronized void close(long now) {
        closed = true;
        loaded = false;
        lanes.refuseAll(waiter -> true, refusals.closed());
        slots.opening.forEach(slot -> slots.close(slot, CloseReason.SHUTDOWN));
        applyAllowance(now);
    }
}
