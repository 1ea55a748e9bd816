package dev.headroom.bench;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import org.HdrHistogram.Histogram;

/** Latencies in microseconds, sorted by whether any part of the request fell within an event, such as a lock. Times are nanoTime's. */
final class EventLatencies {
    final Histogram during = Statistics.histogram();
    final Histogram outside = Statistics.histogram();

    private final long startsAt;
    private boolean underWay;
    private long endedAt;

    /** Requests that were sent before this time do not count. */
    EventLatencies(long startsAt) {
        this.startsAt = startsAt;
        endedAt = startsAt;
    }

    synchronized void begin() {
        underWay = true;
    }

    synchronized void end(long now) {
        underWay = false;
        endedAt = now;
    }

    synchronized void answered(long sentAt, long now) {
        if (sentAt - startsAt >= 0) {
            (underWay || sentAt - endedAt < 0 ? during : outside).recordValue(NANOSECONDS.toMicros(now - sentAt));
        }
    }

    @Override
    public synchronized String toString() {
        return "worst " + Table.number(Statistics.millisAt(100, during)) + " ms during, "
                + Table.number(Statistics.millisAt(100, outside)) + " ms outside";
    }
}
