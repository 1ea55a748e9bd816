package dev.headroom.core.admission;

import java.util.concurrent.TimeUnit;

/** The most requests that a pool has had in flight in the last half second to a second. Guarded by the pool's lock. */
final class Demand {
    private static final long WINDOW = TimeUnit.MILLISECONDS.toNanos(500);

    /**
     * What a pool asks of the common cap.
     *
     * @param wanted connections for its recent peak, with room for the write reserve
     * @param held connections that are not closing
     * @param busy whether it has requests in flight right now
     * @param leasing whether any of those holds a connection
     * @param attempts a count that moves whenever it serves a request or fails to connect
     * @param lacking connections that it would open, past those wanted or held, to reach its minimum
     */
    record Sample(int wanted, int held, boolean busy, boolean leasing, long attempts, int lacking) {
        /** A paused pool can use no place, however many requests wait. */
        Sample paused() {
            return new Sample(0, held, false, leasing, attempts, 0);
        }
    }

    private final Slots<?> slots;
    private final Lanes<?> lanes;
    private final Backoffs backoffs;
    private long windowStart;
    private int peakReads;
    private int peakRequests;
    private int wantedBefore;

    Demand(Slots<?> slots, Lanes<?> lanes, Backoffs backoffs, long now) {
        this.slots = slots;
        this.lanes = lanes;
        this.backoffs = backoffs;
        this.windowStart = now;
    }

    void observe() {
        peakReads = Math.max(peakReads, readsInFlight());
        peakRequests = Math.max(peakRequests, inFlight());
    }

    /** Whether one more request in this lane would raise a peak. */
    boolean isAtPeak(Lane lane) {
        return inFlight() >= peakRequests || (lane == Lane.READ && readsInFlight() >= peakReads);
    }

    private int readsInFlight() {
        return slots.leasedReads() + lanes.waiting(Lane.READ);
    }

    int inFlight() {
        return slots.leased.size() + lanes.waiting();
    }

    Sample sample(PoolLimits limits, int minimum, long now) {
        if (now - windowStart >= WINDOW) {
            wantedBefore = now - windowStart < 2 * WINDOW ? wantedInWindow(limits) : 0;
            windowStart = now;
            peakReads = 0;
            peakRequests = 0;
            observe();
        }
        int wanted = Math.min(slots.size(), Math.max(wantedBefore, wantedInWindow(limits)));
        return new Sample(
                wanted,
                slots.live(),
                inFlight() > 0,
                slots.leased.size() > 0,
                lanes.record(Lane.READ).granted.count()
                        + lanes.record(Lane.WRITE).granted.count()
                        + backoffs.failures(),
                Math.max(0, Math.min(minimum, limits.size()) - Math.max(wanted, slots.live())));
    }

    private int wantedInWindow(PoolLimits limits) {
        return Math.max(peakRequests, limits.connectionsFor(peakReads));
    }
}
