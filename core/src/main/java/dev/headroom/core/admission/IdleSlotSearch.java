package dev.headroom.core.admission;

import org.jspecify.annotations.Nullable;

/**
 * Leases an idle slot to a request that found none parked. Guarded by the pool's lock.
 *
 * <p>It recalls other affinities' cached slots only when the answer depends on them. Each recall sends a borrower here, so if
 * every visit recalled them all, busy threads would keep each other on the lock for good.
 */
final class IdleSlotSearch<C> {
    private final Slots<C> slots;
    private final Lanes<C> lanes;
    private final AffinityCache<C> cache;
    private final Demand demand;
    private final CommonCap cap;

    IdleSlotSearch(Slots<C> slots, Lanes<C> lanes, AffinityCache<C> cache, Demand demand, CommonCap cap) {
        this.slots = slots;
        this.lanes = lanes;
        this.cache = cache;
        this.demand = demand;
        this.cap = cap;
    }

    @Nullable
    Slot<C> tryLease(Lane lane, Object key, int affinity, @Nullable Object preference, boolean mayOvertake) {
        // Only exact counts may raise a peak that shares are divided by. What is cached then never exceeds the peak.
        if (isAtShare(lane) || ((cap.isSet() || slots.budget() != null) && demand.isAtPeak(lane))) {
            cache.recallAll();
        }
        if ((lanes.queue(lane).size() > 0 && !mayOvertake) || isAtShare(lane)) {
            return null;
        }
        Slot<C> slot = find(key, affinity, preference);
        if (slot != null) {
            slots.lease(slot, lane, affinity);
            lanes.record(lane).grantedAtOnce(1);
            demand.observe();
            if (!lanes.hasWaiters() && !slots.isRoundRobin()) {
                cache.add(slot, lane);
            }
        }
        return slot;
    }

    private boolean isAtShare(Lane lane) {
        return lane == Lane.READ && slots.leasedReads() >= slots.readShare();
    }

    private @Nullable Slot<C> find(Object key, int affinity, @Nullable Object preference) {
        Slot<C> slot = slots.bestIdle(key, affinity, preference);
        if (slot == null || slot.affinity != affinity || slot.preference != preference) {
            cache.recallParked(key, affinity);
            slot = slots.bestIdle(key, affinity, preference);
        }
        if (slot == null) {
            cache.recallAll();
            slot = slots.bestIdle(key, affinity, preference);
        }
        return slot;
    }
}
