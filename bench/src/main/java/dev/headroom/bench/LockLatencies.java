package dev.headroom.bench;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import org.HdrHistogram.Histogram;

/** Latencies in microseconds, sorted by whether any part of the read fell within a lock. Times are nanoTime's. */
final class LockLatencies {
    final Histogram during = Statistics.histogram();
    final Histogram outside = Statistics.histogram();

    private final long startsAt;
    private boolean locked;
    private long unlockedAt;

    /** Reads that were sent before this time do not count. */
    LockLatencies(long startsAt) {
        this.startsAt = startsAt;
        unlockedAt = startsAt;
    }

    synchronized void locking() {
        locked = true;
    }

    synchronized void unlocked(long now) {
        locked = false;
        unlockedAt = now;
    }

    synchronized void answered(long sentAt, long now) {
        if (sentAt - startsAt >= 0) {
            (locked || sentAt - unlockedAt < 0 ? during : outside).recordValue(NANOSECONDS.toMicros(now - sentAt));
        }
    }

    @Override
    public synchronized String toString() {
        return "worst " + Table.number(Statistics.millisAt(100, during)) + " ms during the locks, "
                + Table.number(Statistics.millisAt(100, outside)) + " ms outside";
    }
}
