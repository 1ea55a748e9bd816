package dev.headroom.core.admission;

import dev.headroom.core.admission.Slot.State;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Function;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * One pool's lock, the parts that it guards, and what a request does to them. {@link ConnectionLifecycle} and {@link PoolCapacity} make
 * the other changes, under the same lock.
 *
 * <p>Slots that are {@linkplain AffinityCache cached} are used without the lock, so a method first recalls those that bear on it. Every
 * change ends in {@link #settle}, after which no idle slot is one that a waiter is entitled to. Callbacks are only
 * posted here, and the caller runs them once it holds no lock. Locks nest in the order residency, pool, then groups or due times, and no
 * thread holds two pools' locks.
 */
final class PoolState<C> {
    /** What a pool tells the owner of all pools. It is called outside locks. */
    interface Owner {
        /** The pool was {@linkplain PoolCapacity#isVacant vacant} a moment ago. */
        void vacant(long now);

        void serverFull(long now);
    }

    final Allowances.Turn turn = new Allowances.Turn();
    final PoolCapacity<C> capacity;
    final ConnectionLifecycle<C> lifecycle;

    final Owner owner;
    final DueTimes.Alarm alarm;
    final Slots<C> slots;
    final Lanes<C> lanes = new Lanes<>();
    private final WaiterWakeup<C> wakeup = new WaiterWakeup<>(lanes);
    final Backoffs backoffs;
    private final Dispatcher<C> dispatcher;
    final Refusals refusals;
    final Timeouts<C> timeouts;
    final Demand demand;
    final LastUse lastUse;
    final AffinityCache<C> cache;
    private final IdleSlotSearch<C> idleSlots;
    final PoolGroups places;
    final MinimumSize minimum;

    PoolState(
            Pool<C> pool,
            PoolLimits limits,
            Owner owner,
            AdmissionContext context,
            Function<Object, List<Group>> groupsOf,
            SplittableRandom random,
            long now) {
        CommonCap cap = context.cap();
        this.owner = owner;
        this.alarm = context.dueTimes().create(this::ring);
        this.places = new PoolGroups(context.groups(), this, groupsOf);
        this.slots = new Slots<>(
                pool,
                cap,
                places,
                pool.connector().isBudgeted() && !pool.connector().isReplica() ? context.budget() : null,
                random);
        this.minimum = new MinimumSize(slots, alarm);
        this.backoffs = new Backoffs(slots, alarm);
        this.dispatcher = new Dispatcher<>(slots, lanes, backoffs, places);
        this.refusals = new Refusals(pool, slots, lanes, backoffs, cap, places);
        this.timeouts = new Timeouts<>(slots, lanes, backoffs, refusals, alarm);
        this.demand = new Demand(slots, lanes, backoffs, now);
        this.lastUse = new LastUse(now);
        this.cache = new AffinityCache<>(slots, lanes, lastUse);
        this.idleSlots = new IdleSlotSearch<>(slots, lanes, cache, demand, cap);
        this.capacity = new PoolCapacity<>(this, limits);
        this.lifecycle = new ConnectionLifecycle<>(this);
    }

    @Nullable
    Slot<C> tryTakeParked(Lane lane, Object key, int affinity, @Nullable Object preference) {
        return cache.tryTake(lane, key, affinity, preference);
    }

    boolean tryPark(Slot<C> slot, @Nullable Object preference, long now) {
        return cache.tryPark(slot, preference, capacity.expiry(), now);
    }

    synchronized @Nullable Slot<C> tryAcquire(
            Lane lane, Object key, int affinity, @Nullable Object preference, long now) {
        Slot<C> slot = idleSlots.tryLease(lane, key, affinity, preference, wakeup.isPending());
        if (slot != null) {
            slot.holds.begin(lane, now);
            lastUse.note(now);
        }
        return slot;
    }

    synchronized boolean enqueue(Waiter<C> waiter, long now) {
        if (!capacity.isLoaded() && !capacity.isClosed()) {
            return false;
        }
        cache.recallAll();
        lanes.add(waiter, now);
        if (capacity.isClosed()) {
            lanes.refuse(waiter, refusals.closed(), now);
        } else {
            admit(waiter, now);
        }
        return true;
    }

    private void admit(Waiter<C> waiter, long now) {
        lastUse.note(now);
        demand.observe();
        settle(now);
        if (waiter.waitingIn == null) {
            return;
        }
        if (lanes.waiting(waiter.lane) > capacity.limits().maxWaiters()) {
            lanes.refuse(waiter, refusals.queueFull(waiter.lane), now);
        } else {
            timeouts.enforceDeadline(waiter, capacity.limits().overflow(), now);
        }
    }

    synchronized void letGo(Waiter<C> waiter, long now) {
        if (waiter.waitingIn == lanes && waiter.held) {
            cache.recallAll();
            lanes.letGo(waiter);
            settle(now);
        }
    }

    synchronized boolean cancel(Waiter<C> waiter, long now) {
        if (waiter.waitingIn != lanes) {
            return false;
        }
        lanes.remove(waiter, now);
        settle(now);
        return true;
    }

    boolean hasWaiters() {
        return lanes.hasWaiters();
    }

    synchronized boolean isFull(Lane lane) {
        cache.recallAll();
        int readsLeft = Math.max(0, slots.readShare() - slots.leasedReads());
        int reads = lanes.queue(Lane.READ).size();
        int room = backoffs.isEmpty() && !places.anyFull() ? slots.room() : 0;
        int supply = slots.idle.size() + slots.opening.size() + room;
        return (lane == Lane.READ && reads >= readsLeft)
                || supply <= lanes.queue(Lane.WRITE).size() + Math.min(reads, readsLeft);
    }

    boolean isBudgeted() {
        return slots.budget() != null;
    }

    synchronized long longestWaitNanos(long now) {
        long longest = 0;
        for (Lane lane : Lane.values()) {
            for (IntrusiveList<Waiter<C>> waiters : List.of(lanes.queue(lane), lanes.held(lane))) {
                Waiter<C> oldest = waiters.oldest();
                longest = oldest == null ? longest : Math.max(longest, now - oldest.arrivedAt);
            }
        }
        return longest;
    }

    synchronized @Nullable OpenFailure openFailure() {
        return backoffs.anyFailure();
    }

    synchronized void countRefusal(Lane lane, Refusal.Limit limit) {
        lanes.record(lane).refusedAt(limit);
    }

    synchronized PoolStats stats() {
        cache.recallAll();
        return PoolStats.of(slots, lanes);
    }

    synchronized Histogram waitTimes(Lane lane) {
        cache.recallAll();
        return lanes.record(lane).granted.copy();
    }

    synchronized LaneTotals totals(Lane lane) {
        cache.recallAll();
        return lanes.record(lane).totals(slots);
    }

    synchronized void release(Slot<C> slot, @Nullable Object preference, boolean offered, long now) {
        cache.recall(slot);
        if (slot.state == State.CLOSING || slot.state == State.GONE) {
            return;
        }
        if (slot.state != State.LEASED) {
            throw new IllegalStateException("the slot is not leased");
        }
        lastUse.note(now);
        slot.preference = preference;
        if (!lifecycle.closeIfSpent(slot, now)) {
            slots.makeIdle(slot, now);
            if (offered && slots.live() <= slots.allowance() && wakeup.trySend(now)) {
                return;
            }
        }
        settle(now);
        if (slot.state == State.IDLE) {
            cache.byAffinity.add(slot);
        }
    }

    synchronized void serve(long now) {
        wakeup.answered();
        settle(now);
    }

    synchronized void promote(Slot<C> slot, long now) {
        cache.recall(slot);
        slots.stopReading(slot);
        settle(now);
    }

    /** Sheds what the pool may not hold, serves whoever can be served, and notices when nothing is left. */
    void settle(long now) {
        PoolLimits limits = capacity.limits();
        if (limits.overflow().isOn()) {
            capacity.allowSlots(limits.overflow().inUse(limits, slots, lanes, now));
        }
        if (slots.live() > slots.allowance()) {
            slots.shed(capacity.reasonToShed());
        }
        if (lanes.hasWaiters()) {
            dispatcher.dispatch(now);
        }
        if (!lanes.hasWaiters()) {
            minimum.fill(limits, now);
        }
        if (isBudgeted() && lanes.hasWaiters() && slots.total() < slots.allowance()) {
            // Permits come from outside and unannounced.
            alarm.ringWithin(0, now);
        }
        Slot<C> oldest = slots.opening.oldest();
        if (oldest != null) {
            alarm.ringWithin(capacity.expiry().untilConnectTimeout(oldest, now), now);
        }
        if (slots.total() == 0) {
            capacity.noticeVacancy(now);
        }
    }

    private synchronized void ring(long now) {
        cache.recallAll();
        timeouts.enforceAll(capacity.limits(), capacity.expiry(), now);
        settle(now);
    }

    synchronized void offerPlace(long now) {
        slots.leftQueueForPlace();
        settle(now);
    }

    synchronized void reconsider(long now) {
        settle(now);
    }
}
