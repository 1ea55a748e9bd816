package dev.headroom.core.running;

/**
 * Whether one shape of statement has been quick or slow, and whether it computes or waits while it is slow.
 *
 * <p>Threads may share one without a lock. A lost update costs one observation, and a shape that stays quick writes nothing.
 */
public final class RunRecord {
    /** Each slow run adds one to the score and each quick run takes one off, so a single wait for a lock changes nothing. */
    private static final int SLOW_FROM = 2;

    private static final int MOST = 3;

    /** A scan of what the kernel has cached shows as a wait for the disk about half of the time. */
    private static final float COMPUTES_FROM = 0.25f;

    private static final int SAMPLES_REMEMBERED = 8;

    private boolean known;
    private int score;
    private long bestNanos = Long.MAX_VALUE;
    private long usualNanos;
    private int samples;
    private float computingShare;

    public boolean isSlow() {
        return score >= SLOW_FROM;
    }

    /** Whether more speaks for that than a first run, which a cold backend may have slowed. */
    public boolean isSurelySlow() {
        return score == MOST;
    }

    /** False as long as no run of it has been timed. */
    public boolean isQuick() {
        return known && score < SLOW_FROM;
    }

    /** Whether it is slow, and the server has been seen to spend that time on a processor. */
    boolean computes() {
        return isSlow() && computingShare >= COMPUTES_FROM;
    }

    boolean isSampled() {
        return samples >= SAMPLES_REMEMBERED;
    }

    long bestNanos() {
        return bestNanos;
    }

    /** Of its slow runs. */
    long usualNanos() {
        return usualNanos;
    }

    /** Between the two bounds a run says nothing new, or holding a read back would make it count as quick. */
    void ran(long nanos, long quickBelow, long slowAbove) {
        if (nanos < bestNanos) {
            bestNanos = nanos;
        }
        if (nanos > slowAbove) {
            ranSlowly();
        } else if (!known) {
            known = true;
        } else if (nanos < quickBelow || score < SLOW_FROM) {
            ranQuickly();
        }
        if (isSlow()) {
            usualNanos = usualNanos == 0 ? nanos : (3 * usualNanos + nanos) / 4;
        }
    }

    void ranQuickly() {
        if (score > 0) {
            score--;
        }
    }

    void ranSlowly() {
        score = known ? Math.min(MOST, score + 1) : SLOW_FROM;
        known = true;
    }

    void sampled(boolean computing) {
        samples = Math.min(SAMPLES_REMEMBERED, samples + 1);
        computingShare += ((computing ? 1 : 0) - computingShare) / samples;
    }
}
