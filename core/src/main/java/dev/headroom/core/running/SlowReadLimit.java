package dev.headroom.core.running;

import java.util.concurrent.TimeUnit;

/**
 * How many slow reads may compute at once: as many as leave quick requests at most {@link #SLOWDOWN} times as slow as their
 * {@link Baseline}. So there is no limit without quick requests, or with processors to spare. Guarded by the {@link RunningLimit}'s lock.
 *
 *
 * <p>The limit need not be whole. At 1.5, one read runs for half of the time and two for the other half.
 */
final class SlowReadLimit {
    /** Where both kinds could fill the server, this gives quick requests about three fifths of it. */
    private static final double SLOWDOWN = 1.6;

    private static final double FAIRNESS = 0.5;
    private static final double EVEN_SHARE = 0.2;
    private static final double NONE = Double.POSITIVE_INFINITY;
    private static final double LEAST = 0.1;
    private static final double LARGEST_RISE = 1.25;
    private static final double LARGEST_CUT = 0.125;

    /** Added to each rise. Small limits so grow faster, which evens them out among instances. */
    private static final double RISE = 0.02;

    /** The rise while quick requests are few, on the way back to where they were slowed. It so takes them there every 20 s or so. */
    private static final double CAUTIOUS_RISE = 1.002;

    private static final long WINDOW = millis(100);
    private static final long LONGEST_WINDOW = millis(1000);
    private static final int WINDOW_REQUESTS = 8;

    final Baseline baseline;
    private final RunTimes window = new RunTimes();

    private double limit = NONE;
    private double worstSlowdown = 1;
    private double others;

    /** Quick requests are few, so that the limit shows in their worst times long before it shows in their mean. */
    private boolean light;

    /** How many were running when the limit was last cut. */
    private double cutFrom;

    private int running;
    private int queued;
    private long queuePatience = Long.MAX_VALUE;
    private long usualNanos;
    private long changedAt;

    /** The number running, summed over time: in this tick, and in this window. */
    private double tickLoad;

    private double windowLoad;

    /** The time by which fewer have run than the limit allows. While it is positive, the limit is rounded up. */
    private double credit;

    private long tickAt;
    private long windowAt;
    private long heldAt;

    private boolean wasIdle = true;

    SlowReadLimit(long wallClockOffset, long now) {
        baseline = new Baseline(wallClockOffset, now);
        changedAt = now;
        tickAt = now;
        windowAt = now;
        heldAt = now;
    }

    private static long millis(int count) {
        return TimeUnit.MILLISECONDS.toNanos(count);
    }

    /** Infinite if there is none. */
    double limit() {
        return limit;
    }

    boolean isLimiting() {
        return limit != NONE;
    }

    /** How many times as long quick requests took, at the worst, since the limit was set. */
    double worstSlowdown() {
        return worstSlowdown;
    }

    /** The limit gives way as far as it must for the queue to be through in time. */
    boolean admitsAnother() {
        double needed = (double) queued * usualNanos / queuePatience;
        double allowed = baseline.isPausing() ? 0 : Math.max(light && limit > 1 ? Math.floor(limit) : limit, needed);
        return running + 1 <= allowed || (running < allowed && credit > 0);
    }

    void runningChanged(int count, long now) {
        accumulate(now);
        running = count;
    }

    /** Takes how many wait, and for how long the latest of them may. */
    void queueChanged(int count, long patience) {
        queued = count;
        queuePatience = Math.max(1, patience);
    }

    void finished(long nanos) {
        usualNanos += (nanos - usualNanos) / 8;
    }

    /** Takes how many slow statements of other instances were computing at one moment. */
    void othersCompute(int count, long now) {
        baseline.othersCompute(count, now);
        others += (count - others) / 4;
    }

    private void accumulate(long now) {
        long elapsed = now - changedAt;
        if (elapsed > 0) {
            changedAt = now;
            tickLoad += (double) running * elapsed;
            double bound = (double) Math.max(WINDOW / 2, usualNanos);
            credit = isLimiting() && !baseline.isPausing()
                    ? Math.max(-bound, Math.min(bound, credit + (limit - running) * elapsed))
                    : 0;
        }
    }

    /**
     * Takes the quick requests that have ended since the last call.
     *
     * @param inDoubt a slow read runs that does not count, though it has not been seen to wait
     */
    void update(RunTimes quick, boolean inDoubt, long now) {
        accumulate(now);
        boolean idle = tickLoad == 0 && wasIdle && !inDoubt;
        wasIdle = running == 0 && !inDoubt;
        heldAt = queued > 0 ? now : heldAt;
        if (baseline.isPausing() || (idle && queued == 0)) {
            baseline.observe(quick, idle, now - tickAt, now);
            startWindow(now);
            relaxIfUnneeded(now);
        } else {
            window.add(quick);
            windowLoad += tickLoad;
            judgeIfDue(now);
            baseline.pauseIfPlanned(now);
        }
        tickLoad = 0;
        tickAt = now;
    }

    private void judgeIfDue(long now) {
        long length = now - windowAt;
        boolean plain = baseline.isKnown()
                && window.nanos > (window.count + 2 * WINDOW_REQUESTS) * SLOWDOWN * baseline.meanNanos();
        if (length < (window.count >= WINDOW_REQUESTS || plain ? WINDOW : LONGEST_WINDOW)) {
            return;
        }
        double used = windowLoad / length;
        light = baseline.isKnown() && window.count * baseline.meanNanos() < length / 2.0;
        if (window.count == 0) {
            lift();
        } else if (used < LEAST || window.nanos <= SLOWDOWN * window.bestNanos) {
            adjust(1, used, now);
        } else {
            baseline.refreshIfDue(isLimiting(), usualNanos, now);
            if (baseline.isKnown()) {
                adjust(window.mean() / baseline.meanNanos(), used, now);
            }
        }
        startWindow(now);
    }

    private void adjust(double slowdown, double used, long now) {
        // Baselines differ a little among instances, and the one with the highest would take all. So a large share asks
        // for more.
        double share = used / (used + others + LEAST);
        double wanted =
                SLOWDOWN / slowdown * (others < Math.max(1, used / 4) ? 1 : 1 + FAIRNESS * (EVEN_SHARE - share));
        // One slow read may always run on the server, whichever instance it comes from.
        double least = Math.max(LEAST, 1 / (1 + others));
        if (wanted >= 1) {
            if (now - heldAt < WINDOW) {
                boolean nearCut = light && limit > 1 && limit < cutFrom && limit + 1 >= cutFrom * 0.8;
                limit = nearCut ? limit * CAUTIOUS_RISE : limit * Math.min(LARGEST_RISE, Math.sqrt(wanted)) + RISE;
            }
            relaxIfUnneeded(now);
        } else if (used >= least / 2) {
            // Near the mark most of the difference is noise, so half of it is acted on.
            double cut = wanted > 0.5 ? Math.sqrt(wanted) : Math.max(LARGEST_CUT, wanted);
            double from = Math.max(used, Math.min(limit, running));
            cutFrom = light && from > 1.2 ? Math.ceil(from - 0.2) : cutFrom;
            limit = Math.min(limit, from * cut);
            worstSlowdown = Math.max(worstSlowdown, slowdown);
            heldAt = now;
        }
        limit = Math.max(limit, least);
    }

    private void relaxIfUnneeded(long now) {
        if (now - heldAt > LONGEST_WINDOW) {
            lift();
        }
    }

    private void lift() {
        limit = NONE;
        worstSlowdown = 1;
    }

    private void startWindow(long now) {
        window.clear();
        windowLoad = 0;
        windowAt = now;
    }
}
