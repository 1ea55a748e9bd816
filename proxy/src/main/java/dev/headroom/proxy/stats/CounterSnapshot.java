package dev.headroom.proxy.stats;

import java.util.concurrent.TimeUnit;

/**
 * Counters as they stood at one moment.
 *
 * @param recent the part of the totals that came in the last {@code recentNanos}
 */
public record CounterSnapshot(Totals totals, Totals recent, long recentNanos) {
    public static final CounterSnapshot NONE = new CounterSnapshot(Totals.ZERO, Totals.ZERO, 0);

    /** For snapshots that cover the same time. */
    public CounterSnapshot plus(CounterSnapshot other) {
        return new CounterSnapshot(
                totals.plus(other.totals), recent.plus(other.recent), Math.max(recentNanos, other.recentNanos));
    }

    public long total(Counter counter) {
        return totals.get(counter);
    }

    /** A time is averaged over the things that were timed, and anything else is a rate per second. */
    public long average(Counter counter) {
        long amount = recent.get(counter);
        return switch (counter) {
            case TRANSACTION_MICROS -> each(amount, Counter.TRANSACTIONS);
            case QUERY_MICROS -> each(amount, Counter.QUERIES);
            case WAIT_MICROS -> each(amount, Counter.ASSIGNMENTS);
            default -> (long) ((double) amount * TimeUnit.SECONDS.toNanos(1) / Math.max(1, recentNanos));
        };
    }

    private long each(long amount, Counter things) {
        return recent.get(things) == 0 ? 0 : amount / recent.get(things);
    }
}
