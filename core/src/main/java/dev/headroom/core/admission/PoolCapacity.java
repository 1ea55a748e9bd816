package dev.headroom.core.admission;

import org.jspecify.annotations.Nullable;

/** What a pool may hold: its limits, its share of a common cap, and whether it is loaded, paused or closed. */
final class PoolCapacity<C> {
    private final PoolState<C> state;
    private final Slots<C> slots;
    private final Lanes<C> lanes;
    private final AffinityCache<C> cache;
    private final Refusals refusals;
    private final Demand demand;
    private final LastUse lastUse;
    private final MinimumSize minimum;
    private final DueTimes.Alarm alarm;
    private final PoolState.Owner owner;

    private volatile PoolLimits limits;
    private volatile boolean loaded;
    private volatile Expiry expiry;
    private volatile boolean paused;
    private boolean closed;
    private int capShare;

    PoolCapacity(PoolState<C> state, PoolLimits limits) {
        this.state = state;
        slots = state.slots;
        lanes = state.lanes;
        cache = state.cache;
        refusals = state.refusals;
        demand = state.demand;
        lastUse = state.lastUse;
        minimum = state.minimum;
        alarm = state.alarm;
        owner = state.owner;
        this.limits = limits;
        expiry = Expiry.of(limits);
    }

    Expiry expiry() {
        return expiry;
    }

    /** Called under the lock. */
    boolean isClosed() {
        return closed;
    }

    PoolLimits limits() {
        return limits;
    }

    boolean isLoaded() {
        return loaded;
    }

    boolean isPaused() {
        return paused;
    }

    void load(PoolLimits newLimits, int share, boolean pause, long now) {
        synchronized (state) {
            loaded = true;
            paused = pause;
            minimum.setCeiling(share == Integer.MAX_VALUE && !state.isBudgeted() ? share : 0);
            lastUse.note(now);
            Budget budget = slots.budget();
            capShare = budget == null ? share : Math.min(share, budget.limit());
            reconfigure(newLimits, now);
        }
    }

    /** Unloads it unless a request is in flight. */
    boolean tryUnload(long now) {
        synchronized (state) {
            cache.recallAll();
            if (demand.inFlight() > 0) {
                return false;
            }
            loaded = false;
            applyAllowance(now);
            return true;
        }
    }

    void close(long now) {
        synchronized (state) {
            closed = true;
            loaded = false;
            lanes.refuseAll(waiter -> true, refusals.closed(), now);
            slots.opening.forEach(slot -> slots.close(slot, CloseReason.SHUTDOWN));
            applyAllowance(now);
        }
    }

    void setPaused(boolean pause, long now) {
        synchronized (state) {
            if (paused != pause) {
                paused = pause;
                if (pause) {
                    slots.opening.forEach(slot -> slots.close(slot, CloseReason.PAUSED));
                }
                applyAllowance(now);
            }
        }
    }

    void reconfigure(PoolLimits newLimits, long now) {
        synchronized (state) {
            limits = newLimits;
            expiry = Expiry.of(newLimits);
            alarm.ringWithin(0, now);
            applyAllowance(now);
        }
    }

    void allow(int connections, int forMinimum, long now) {
        synchronized (state) {
            if (minimum.setCeiling(forMinimum) || capShare != connections) {
                capShare = connections;
                applyAllowance(now);
            }
        }
    }

    void keepOpenAs(MinimumSize.@Nullable Login login, long now) {
        synchronized (state) {
            minimum.openAs(login);
            state.settle(now);
        }
    }

    private void applyAllowance(long now) {
        cache.recallAll();
        allowSlots(0);
        state.settle(now);
    }

    /** This and the next are called under the lock. */
    void allowSlots(int overflow) {
        slots.allow(loaded && !paused ? capShare : 0, limits, overflow);
    }

    CloseReason reasonToShed() {
        if (!loaded) {
            return closed ? CloseReason.SHUTDOWN : CloseReason.UNLOADED;
        }
        return paused ? CloseReason.PAUSED : CloseReason.SURPLUS;
    }

    Demand.Sample demand(long now) {
        synchronized (state) {
            cache.recallAll();
            Demand.Sample sample = demand.sample(limits, minimum.isKept(limits) ? limits.minimum() : 0, now);
            return paused ? sample.paused() : sample;
        }
    }

    /** How long it has had no request in flight, or -1 if it has one. */
    long idleNanos(long now) {
        synchronized (state) {
            cache.recallAll();
            return demand.inFlight() > 0 ? -1 : lastUse.idleNanos(now);
        }
    }

    /** Whether it holds nothing, and either is unloaded or has been unused for a while and keeps no minimum. */
    boolean isVacant(long now) {
        synchronized (state) {
            return slots.total() == 0
                    && lanes.waiting() == 0
                    && (!loaded || (lastUse.hasLingered(now) && !minimum.isKept(limits)));
        }
    }

    /** Called under the lock, when the pool holds nothing. */
    void noticeVacancy(long now) {
        if (isVacant(now)) {
            Callbacks.post(() -> owner.vacant(now));
        }
        if (loaded) {
            // Keeps asking, since the owner may say no, and since a waiter may yet be refused with no call of settle.
            alarm.ringWithin(lastUse.untilNextCheck(now), now);
        } else {
            alarm.clear();
        }
    }
}
