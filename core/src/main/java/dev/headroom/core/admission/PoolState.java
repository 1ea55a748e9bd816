package dev.headroom.core.admission;

import dev.headroom.core.admission.Slot.State;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Function;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * Everything that changes in one pool, and the lock that guards it.
 *
 * <p>Slots on {@linkplain Loans loan} are used without the lock, so a method first recalls those that bear on it. Every
 * change ends in {@link #settle}, after which no idle slot is one that a waiter is entitled to. Callbacks are only
 * posted here, and the caller runs them once it holds no lock. Locks nest in the order residency, pool, then groups or alarms, and no
 * thread holds two pools' locks.
 */
final class PoolState<C> {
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
    private final Summons<C> summons = new Summons<>(lanes);
    private final Backoffs backoffs;
    private final Dispatcher<C> dispatcher;
    private final Refusals refusals;
    private final Timeouts<C> timeouts;
    private final Demand demand;
    private final Usage usage;
    private final Loans<C> loans;
    private final Attempts<C> attempts;
    private final Groups.Places places;
    private final Minimum minimum;

    private volatile PoolLimits limits;
    private volatile boolean loaded;
    private volatile Expiry expiry;
    private volatile boolean paused;
    private boolean closed;
    private int capShare;

    PoolState(
            Pool<C> pool,
            PoolLimits limits,
            Owner owner,
            Shared shared,
            Function<Object, List<Group>> groupsOf,
            SplittableRandom random,
            long now) {
        CommonCap cap = shared.cap();
        this.limits = limits;
        this.expiry = Expiry.of(limits);
        this.owner = owner;
        this.alarm = shared.alarms().create(this::ring);
        this.places = shared.groups().new Places(this, groupsOf);
        this.slots = new Slots<>(pool, cap, places, pool.connector().isBudgeted() ? shared.budget() : null, random);
        this.minimum = new Minimum(slots, alarm);
        this.backoffs = new Backoffs(slots, alarm);
        this.dispatcher = new Dispatcher<>(slots, lanes, backoffs, places);
        this.refusals = new Refusals(pool, slots, lanes, backoffs, cap, places);
        this.timeouts = new Timeouts<>(slots, lanes, backoffs, refusals, alarm);
        this.demand = new Demand(slots, lanes, backoffs, now);
        this.usage = new Usage(now);
        this.loans = new Loans<>(slots, lanes, usage);
        this.attempts = new Attempts<>(slots, lanes, loans, demand, cap);
    }

    @Nullable
    Slot<C> tryTakeParked(Lane lane, Object key, int affinity, @Nullable Object preference) {
        return loans.tryTake(lane, key, affinity, preference);
    }

    boolean tryPark(Slot<C> slot, @Nullable Object preference, long now) {
        return loans.tryPark(slot, preference, expiry, now);
    }

    synchronized @Nullable Slot<C> tryAcquire(
            Lane lane, Object key, int affinity, @Nullable Object preference, long now) {
        Slot<C> slot = attempts.tryLease(lane, key, affinity, preference, summons.isOut());
        if (slot != null) {
            slot.holds.begin(lane, now);
            usage.note(now);
        }
        return slot;
    }

    synchronized boolean enqueue(Waiter<C> waiter, long now) {
        if (!loaded && !closed) {
            return false;
        }
        loans.recallAll();
        lanes.add(waiter, now);
        if (closed) {
            lanes.refuse(waiter, refusals.closed(), now);
        } else {
            admit(waiter, now);
        }
        return true;
    }

    private void admit(Waiter<C> waiter, long now) {
        usage.note(now);
        demand.observe();
        settle(now);
        if (waiter.waitingIn == null) {
            return;
        }
        if (lanes.waiting(waiter.lane) > limits.maxWaiters()) {
            lanes.refuse(waiter, refusals.queueFull(waiter.lane), now);
        } else {
            timeouts.enforceDeadline(waiter, limits.overflow(), now);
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

    boolean isLoaded() {
        return loaded;
    }

    boolean hasWaiters() {
        return lanes.hasWaiters();
    }

    synchronized boolean isFull(Lane lane) {
        loans.recallAll();
        int readsLeft = Math.max(0, slots.readShare() - slots.leasedReads());
        int reads = lanes.waiting(Lane.READ);
        int room = backoffs.isEmpty() && !places.anyFull() ? slots.room() : 0;
        int supply = slots.idle.size() + slots.opening.size() + room;
        return (lane == Lane.READ && reads >= readsLeft)
                || supply <= lanes.waiting(Lane.WRITE) + Math.min(reads, readsLeft);
    }

    PoolLimits limits() {
        return limits;
    }

    synchronized void retireAll(long now) {
        loans.recallAll();
        slots.forEach(slot -> slot.retired = true);
        slots.opening.forEach(slot -> slots.close(slot, CloseReason.RETIRED));
        slots.idle.forEach(slot -> slots.close(slot, CloseReason.RETIRED));
        settle(now);
    }

    synchronized void keepOpenAs(Minimum.@Nullable Login login, long now) {
        minimum.openAs(login);
        settle(now);
    }

    synchronized List<Slot<C>> takeForCheck(long quietNanos, int most, long now) {
        loans.recallAll();
        List<Slot<C>> taken = new ArrayList<>();
        slots.idle.forEach(slot -> {
            if (taken.size() < most && Math.min(now - slot.idleSince, now - slot.checkedAt) >= quietNanos) {
                slots.startCheck(slot);
                taken.add(slot);
            }
        });
        return taken;
    }

    synchronized void checked(Slot<C> slot, long now) {
        if (slot.state == State.CLOSING || slot.state == State.GONE) {
            return;
        }
        if (slot.state != State.CHECKING) {
            throw new IllegalStateException("the slot is not being checked");
        }
        slot.checkedAt = now;
        if (!closeIfSpent(slot, now)) {
            slots.makeIdle(slot, slot.idleSince);
            timeouts.watch(slot, expiry, now);
        }
        settle(now);
    }

    boolean isBudgeted() {
        return slots.budget() != null;
    }

    boolean isPaused() {
        return paused;
    }

    synchronized void setPaused(boolean pause, long now) {
        if (paused != pause) {
            paused = pause;
            if (pause) {
                slots.opening.forEach(slot -> slots.close(slot, CloseReason.PAUSED));
            }
            applyAllowance(now);
        }
    }

    synchronized Census<C> census(long now) {
        loans.recallAll();
        return Census.of(slots, lanes, now);
    }

    synchronized @Nullable OpenFailure openFailure() {
        return backoffs.anyFailure();
    }

    synchronized PoolStats stats() {
        loans.recallAll();
        return PoolStats.of(slots, lanes);
    }

    synchronized Histogram waitTimes(Lane lane) {
        loans.recallAll();
        return lanes.record(lane).granted.copy();
    }

    synchronized LaneTotals totals(Lane lane) {
        loans.recallAll();
        return lanes.record(lane).totals(slots);
    }

    synchronized void release(Slot<C> slot, @Nullable Object preference, boolean offered, long now) {
        loans.recall(slot);
        if (slot.state == State.CLOSING || slot.state == State.GONE) {
            return;
        }
        if (slot.state != State.LEASED) {
            throw new IllegalStateException("the slot is not leased");
        }
        usage.note(now);
        slot.preference = preference;
        if (!closeIfSpent(slot, now)) {
            slots.makeIdle(slot, now);
            if (offered && slots.live() <= slots.allowance() && summons.trySend(now)) {
                return;
            }
        }
        settle(now);
        if (slot.state == State.IDLE) {
            loans.shelves.add(slot);
        }
    }

    private boolean closeIfSpent(Slot<C> slot, long now) {
        if (slot.retired) {
            slots.close(slot, CloseReason.RETIRED);
        } else if (expiry.untilEndOfLife(slot, now) <= 0) {
            slots.close(slot, CloseReason.LIFETIME);
        } else if (places.reclaims(slot, now)) {
            slots.close(slot, CloseReason.GROUP_FULL);
        }
        return slot.state == State.CLOSING;
    }

    synchronized void serve(long now) {
        summons.answered();
        settle(now);
    }

    synchronized void promote(Slot<C> slot, long now) {
        loans.recall(slot);
        slots.stopReading(slot);
        settle(now);
    }

    synchronized void discard(Slot<C> slot, CloseReason reason, long now) {
        if (slot.state == State.CLOSING || slot.state == State.GONE) {
            return;
        }
        endUse(slot, now);
        slots.close(slot, reason);
        settle(now);
    }

    synchronized void opened(Slot<C> slot, long now) {
        if (slot.state != State.OPENING) {
            return;
        }
        backoffs.reset(slot.key());
        minimum.opened(now);
        slots.opened(slot, now);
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
        endUse(slot, now);
        minimum.ended(slot, now);
        loans.shelves.remove(slot);
        lanes.takeOverHolds(slot);
        slots.remove(slot, now);
        settle(now);
    }

    private void connectFailed(Slot<C> slot, OpenFailure failure, @Nullable Exception cause, long now) {
        if (failure == OpenFailure.REJECTED) {
            backoffs.reset(slot.key());
            lanes.refuseAll(waiter -> slot.serves(waiter.key), refusals.rejected(cause), now);
            return;
        }
        backoffs.failed(slot, failure, cause, now);
        if (failure == OpenFailure.SERVER_FULL && lanes.hasWaiters()) {
            Callbacks.post(() -> owner.serverFull(now));
        }
    }

    private void endUse(Slot<C> ending, long now) {
        loans.recall(ending);
        if (ending.state == State.LEASED) {
            ending.holds.cutShort(lanes, now);
            usage.note(now);
        }
    }

    /** Sheds what the pool may not hold, serves whoever can be served, and notices when nothing is left. */
    private void settle(long now) {
        if (limits.overflow().isOn()) {
            allowSlots(limits.overflow().inUse(limits, slots, lanes, now));
        }
        if (slots.live() > slots.allowance()) {
            slots.shed(reasonToShed());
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
            alarm.ringWithin(expiry.untilConnectTimeout(oldest, now), now);
        }
        if (slots.total() == 0) {
            noticeVacancy(now);
        }
    }

    private CloseReason reasonToShed() {
        if (!loaded) {
            return closed ? CloseReason.SHUTDOWN : CloseReason.UNLOADED;
        }
        return paused ? CloseReason.PAUSED : CloseReason.SURPLUS;
    }

    private void noticeVacancy(long now) {
        if (isVacant(now)) {
            Callbacks.post(() -> owner.vacant(now));
        }
        if (loaded) {
            // Keeps asking, since the owner may say no, and since a waiter may yet be refused with no call of settle.
            alarm.ringWithin(usage.untilNextCheck(now), now);
        } else {
            alarm.clear();
        }
    }

    private synchronized void ring(long now) {
        loans.recallAll();
        timeouts.enforceAll(limits, expiry, now);
        settle(now);
    }

    synchronized void reconfigure(PoolLimits newLimits, long now) {
        limits = newLimits;
        expiry = Expiry.of(newLimits);
        alarm.ringWithin(0, now);
        applyAllowance(now);
    }

    private void applyAllowance(long now) {
        loans.recallAll();
        allowSlots(0);
        settle(now);
    }

    private void allowSlots(int overflow) {
        slots.allow(loaded && !paused ? capShare : 0, limits, overflow);
    }

    synchronized Demand.Sample demand(long now) {
        loans.recallAll();
        Demand.Sample sample = demand.sample(limits, minimum.isKept(limits) ? limits.minimum() : 0, now);
        return paused ? sample.paused() : sample;
    }

    synchronized void allow(int connections, int forMinimum, long now) {
        if (minimum.setCeiling(forMinimum) || capShare != connections) {
            capShare = connections;
            applyAllowance(now);
        }
    }

    synchronized void offerPlace(long now) {
        slots.leftQueueForPlace();
        settle(now);
    }

    synchronized void reconsider(long now) {
        settle(now);
    }

    /** How long this key's least recently used connection has been idle, or -1 if none is. */
    synchronized long longestIdle(Object key, long now) {
        loans.recallAll();
        Slot<C> slot = slots.oldestFor(slots.idle, key);
        return slot == null ? -1 : Math.max(0, now - slot.idleSince);
    }

    /** Closes that connection if a group wants its place. */
    synchronized boolean yieldToGroup(Object key, long now) {
        Slot<C> slot = slots.oldestFor(slots.idle, key);
        if (slot == null || !places.reclaims(slot, now)) {
            return false;
        }
        slots.close(slot, CloseReason.GROUP_FULL);
        return true;
    }

    /** Closes one connection that has been idle for longer than this, if there is one. */
    synchronized boolean yieldIdle(long idleNanos, long now) {
        loans.recallAll();
        Slot<C> slot = slots.idle.oldest();
        if (slot == null || now - slot.idleSince <= idleNanos) {
            return false;
        }
        slots.close(slot, CloseReason.SERVER_FULL);
        return true;
    }

    /** How long it has had no request in flight, or -1 if it has one. */
    synchronized long idleNanos(long now) {
        loans.recallAll();
        return demand.inFlight() > 0 ? -1 : usage.idleNanos(now);
    }

    /** Whether it holds nothing, and either is unloaded or has been unused for a while and keeps no minimum. */
    synchronized boolean isVacant(long now) {
        return slots.total() == 0
                && !lanes.hasWaiters()
                && (!loaded || (usage.hasLingered(now) && !minimum.isKept(limits)));
    }

    synchronized void load(PoolLimits newLimits, int share, boolean pause, long now) {
        loaded = true;
        paused = pause;
        minimum.setCeiling(share == Integer.MAX_VALUE && !isBudgeted() ? share : 0);
        usage.note(now);
        Budget budget = slots.budget();
        capShare = budget == null ? share : Math.min(share, budget.limit());
        reconfigure(newLimits, now);
    }

    /** Unloads it unless a request is in flight. */
    synchronized boolean tryUnload(long now) {
        loans.recallAll();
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
        lanes.refuseAll(waiter -> true, refusals.closed(), now);
        slots.opening.forEach(slot -> slots.close(slot, CloseReason.SHUTDOWN));
        applyAllowance(now);
    }
}
