package dev.headroom.core.queries;

import java.time.Duration;
import java.util.List;

/**
 * The rows of one table over a span of time.
 *
 * @param span how long a time they cover, which is less than was asked for just after a start
 * @param rows the greatest hold time first, and the "other" row last
 */
public record QueryReport(Duration span, List<QueryRow> rows) {
    /** How far back a report goes. It starts on a boundary of 30 seconds, so it can go back that much further. */
    public enum Window {
        LAST_MINUTE,
        LAST_FIVE_MINUTES,
        SINCE_START
    }

    /** How many connections a row's statements held on average. */
    public double connections(QueryRow row) {
        return perSecond((double) row.held().total() / 1e6);
    }

    public double perSecond(double amount) {
        return amount * 1e9 / (double) Math.max(1, span.toNanos());
    }
}
