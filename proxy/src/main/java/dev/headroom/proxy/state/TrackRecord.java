package dev.headroom.proxy.state;

import java.util.concurrent.TimeUnit;

/** Whether a kind of read has been quick and small, and what it is expected to cost the server. */
public final class TrackRecord {
    /** A reply above this is not small. */
    public static final int SMALL_BYTES = 16 * 1024;

    /** A run above this is not quick, even on a busy machine. */
    public static final long QUICK_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private static final long SLOW_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final long MIN_COST = TimeUnit.MICROSECONDS.toNanos(10);
    private static final int RUNS_TO_QUALIFY = 8;
    private static final int RUNS_AFTER_SLOW = 200;

    private int runsNeeded = RUNS_TO_QUALIFY;
    private long cost = QUICK_NANOS;

    public boolean isGood() {
        return runsNeeded == 0;
    }

    /** In nanoseconds. */
    public long cost() {
        return cost;
    }

    /**
     * Takes the time that a run took, less the network's. Waiting for a processor adds to some runs and takes from none,
     * so the cost falls fast and rises slowly: it follows the quicker runs.
     */
    public void ran(long nanos, long bytes) {
        cost = nanos < cost ? Math.max(MIN_COST, (cost + nanos) / 2) : cost + cost / 128;
        if (nanos > SLOW_NANOS || bytes > SMALL_BYTES) {
            runsNeeded = RUNS_AFTER_SLOW;
        } else if (runsNeeded > 0) {
            runsNeeded = nanos > QUICK_NANOS ? Math.max(runsNeeded, RUNS_TO_QUALIFY) : runsNeeded - 1;
        }
    }

    /** It has held others up. */
    public void reset() {
        runsNeeded = Math.max(runsNeeded, RUNS_TO_QUALIFY);
    }
}
