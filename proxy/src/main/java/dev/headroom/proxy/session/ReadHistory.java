package dev.headroom.proxy.session;

import java.util.concurrent.TimeUnit;

/**
 * Whether a kind of read has been quick and small, and what it is expected to cost the server.
 *
 * <p>On a busy server most of a run's time is spent waiting for a processor, so that time only bounds the cost. What
 * shows it is the time between two replies in a batch. So a read that is quick enough gets a trial in batches.
 *
 * <p>A busy loop sees a reply late, so times come as two bounds. Only the upper speaks for a read, and the lower against it.
 */
final class ReadHistory {
    /** A reply above this is not small. */
    static final int SMALL_BYTES = 16 * 1024;

    /** A run above this is not quick, even on a busy machine. */
    static final long QUICK_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private static final long SLOW_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final long TRIAL_NANOS = TimeUnit.MICROSECONDS.toNanos(750);
    private static final long TRIAL_COST = TimeUnit.MICROSECONDS.toNanos(50);
    private static final long MIN_COST = TimeUnit.MICROSECONDS.toNanos(10);
    private static final int UNUSUAL_WAIT = 4;
    private static final int RUNS_TO_QUALIFY = 8;
    private static final int RUNS_AFTER_SLOW = 200;
    private static final int RUNS_BETWEEN_TRIALS = 2000;

    private int runsNeeded = RUNS_TO_QUALIFY;
    private int runsUntilTrial;
    private long cost = QUICK_NANOS;

    boolean isGood() {
        return runsNeeded == 0;
    }

    /** In nanoseconds. */
    long cost() {
        return cost;
    }

    /**
     * Takes a run with nothing ahead of it on its backend: its time, less the network's, and its reply's size.
     *
     * @param usualWait how long the cheapest reads take just now. On a crowded server, a run that is no slower is no sign of cost.
     */
    void ran(long leastNanos, long mostNanos, long usualWait, long bytes) {
        long ownNanos = leastNanos - UNUSUAL_WAIT * usualWait;
        cost = Math.min(cost, Math.max(MIN_COST, mostNanos));
        if (--runsUntilTrial < 0 && mostNanos < Math.max(TRIAL_NANOS, usualWait)) {
            runsUntilTrial = RUNS_BETWEEN_TRIALS;
            cost = Math.min(cost, TRIAL_COST);
        }
        if (ownNanos > SLOW_NANOS || bytes > SMALL_BYTES) {
            runsNeeded = RUNS_AFTER_SLOW;
        } else if (runsNeeded > 0) {
            runsNeeded = ownNanos > QUICK_NANOS ? Math.max(runsNeeded, RUNS_TO_QUALIFY) : runsNeeded - 1;
        }
    }

    /**
     * Takes the time since the reply before it in a batch. Delays lengthen many of those and shorten few, so the cost
     * falls faster than it rises, and settles where about one in seven is shorter.
     */
    void followed(long leastNanos, long mostNanos) {
        if (leastNanos > cost) {
            cost = Math.min(QUICK_NANOS, cost + cost / 32);
        } else if (mostNanos <= cost) {
            cost = Math.max(MIN_COST, cost - cost / 6);
        }
    }

    /** It has held others up. */
    void reset() {
        runsNeeded = Math.max(runsNeeded, RUNS_TO_QUALIFY);
    }
}
