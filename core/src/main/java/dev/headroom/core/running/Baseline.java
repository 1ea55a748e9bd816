package dev.headroom.core.running;

import java.util.concurrent.TimeUnit;

/**
 * How long quick requests take while no slow read computes. It is measured whenever that is so. If it does not happen by itself, slow
 * reads are <em>paused</em> for a moment. Guarded by the {@link RunningLimit}'s lock.
 *
 * <p>Comparing with the best time ever seen would need no pause, but would blame slow reads for locks, disks and the quick requests'
 * own load. Pauses start on a grid of the wall clock, so that all instances pause together.
 */
final class Baseline {
    private static final long FINEST_GRID = millis(250);
    private static final long SHORTEST_INTERVAL = 8 * FINEST_GRID;
    private static final long LONGEST_DRAIN = millis(2000);

    /** Other instances' slow reads are waited for as long as there are fewer of them each time that this has passed. */
    private static final long OTHERS_PATIENCE = millis(200);

    private static final long MEASURING = millis(55);
    private static final long LONGEST_MEASURING = millis(200);
    private static final int ENOUGH_REQUESTS = 24;

    /** An old baseline keeps the weight of this many requests, so that one or two new ones do not replace it. */
    private static final int LEAST_WEIGHT = 4;

    /** The time between pauses, as a multiple of their length. While reads are held back anyway, a pause wastes nothing. */
    private static final int INTERVAL_WHILE_LIMITING = 8;

    private static final int INTERVAL_OTHERWISE = 128;
    private static final int INTERVAL_AMONG_OTHERS = 4;
    private static final int MOST_RETRIES = 10;

    private final long wallClockOffset;
    private final RunTimes known = new RunTimes();
    private final RunTimes measured = new RunTimes();
    private long knownAt;
    private long measuringNanos;

    private boolean planned;
    private boolean pausing;

    /** When the pause began, or is to begin. */
    private long pauseAt;

    private long pauseEndedAt;

    /** How many pauses in a row have been spoilt by other instances, which had none just then. */
    private int spoilt;

    private int others;
    private int othersBefore;
    private int othersMeanwhile;
    private int fewestOthers;
    private long fewestOthersAt;

    Baseline(long wallClockOffset, long now) {
        this.wallClockOffset = wallClockOffset;
        knownAt = now;
        pauseEndedAt = now - SHORTEST_INTERVAL;
    }

    private static long millis(int count) {
        return TimeUnit.MILLISECONDS.toNanos(count);
    }

    boolean isKnown() {
        return known.count > 0;
    }

    double meanNanos() {
        return known.mean();
    }

    boolean isPausing() {
        return pausing;
    }

    /** Quick requests take another time from now on, for a reason other than slow reads. */
    void forget() {
        known.clear();
        restart();
    }

    /** Takes how many slow statements of other instances were computing at one moment. */
    void othersCompute(int count, long now) {
        others = count;
        if (count < fewestOthers) {
            fewestOthers = count;
            fewestOthersAt = now;
        }
    }

    /**
     * Slow reads may be in the way of quick requests. Plans a pause if the baseline is missing or old.
     *
     * @param slowReadNanos how long the reads that are running will take to end
     */
    void refreshIfDue(boolean limiting, long slowReadNanos, long now) {
        boolean retries = spoilt > 0 && spoilt <= MOST_RETRIES;
        // Instances that differ in how often they pause spoil each other's pauses.
        int factor = retries || (others > 0 && spoilt <= MOST_RETRIES)
                ? INTERVAL_AMONG_OTHERS
                : limiting ? INTERVAL_WHILE_LIMITING : INTERVAL_OTHERWISE;
        long spacing = (slowReadNanos + 2 * MEASURING) * factor;
        long interval = SHORTEST_INTERVAL;
        while (interval < spacing) {
            interval *= 2;
        }
        if (!isKnown() || retries || now - knownAt > interval / 4) {
            long grid =
                    !isKnown() || (now - pauseEndedAt > interval && !retries && others == 0) ? FINEST_GRID : interval;
            long next = now + grid - Math.floorMod(now + wallClockOffset, grid);
            pauseAt = planned && pauseAt - next < 0 ? pauseAt : next;
            planned = true;
        }
    }

    /** One that was planned for a time when no slow read ran is dropped. */
    void pauseIfPlanned(long now) {
        if (planned && now - pauseAt >= 0) {
            planned = false;
            pausing = now - pauseAt < FINEST_GRID;
            othersBefore = others;
            fewestOthers = others;
            fewestOthersAt = now;
        }
        restart();
    }

    /**
     * Takes the quick requests of a tick in which slow reads were paused, or nobody had any to run.
     *
     * @param idle none of this instance's ran during it
     */
    void observe(RunTimes quick, boolean idle, long elapsed, long now) {
        boolean drained =
                idle && (!pausing || others == 0 || measuringNanos > 0 || now - fewestOthersAt > OTHERS_PATIENCE);
        if (!drained && now - pauseAt < LONGEST_DRAIN) {
            return;
        }
        othersMeanwhile = Math.max(othersMeanwhile, others);
        measured.add(quick);
        measuringNanos += elapsed;
        if (measuringNanos >= (measured.count < ENOUGH_REQUESTS ? LONGEST_MEASURING : MEASURING)) {
            spoilt = !pausing ? spoilt : othersMeanwhile > othersBefore / 4 ? spoilt + 1 : 0;
            // What is measured beside reads that have not ended is only an upper bound.
            boolean exact = idle && (!pausing || spoilt == 0 || spoilt > MOST_RETRIES);
            if (measured.count > 0 && (exact || !isKnown() || measured.mean() < known.mean())) {
                adopt(now);
            }
            pauseEndedAt = pausing ? now : pauseEndedAt;
            pausing = false;
            restart();
        }
    }

    /** What was known may be of another mix, so it counts for less the older it is, and the more the two differ. */
    private void adopt(long now) {
        boolean changed = isKnown() && Math.abs(Math.log(measured.mean() / known.mean())) > Math.log(2);
        double factor = changed ? 0 : 0.9 * Math.pow(0.5, (double) (now - knownAt) / SHORTEST_INTERVAL);
        known.discount(Math.min(1, Math.max(factor, LEAST_WEIGHT / Math.max(1, known.count))));
        known.add(measured);
        knownAt = now;
    }

    private void restart() {
        measured.clear();
        measuringNanos = 0;
        othersMeanwhile = 0;
    }
}
