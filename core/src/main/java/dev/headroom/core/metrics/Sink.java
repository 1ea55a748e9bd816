package dev.headroom.core.metrics;

import dev.headroom.core.admission.Durations;
import java.util.Locale;

/**
 * Takes the value of each series, with those of one metric in a row. There is a {@linkplain #label value} for each of
 * the metric's labels. A scrape can so be written as it is read: thousands of series held at once would outlive the
 * proxy's small young generation, and bring on pauses.
 */
public interface Sink {
    void number(Metric metric, double value, Object... labels);

    void durations(Metric metric, Durations value, Object... labels);

    default void count(Metric metric, long value, Object... labels) {
        number(metric, (double) value, labels);
    }

    /** {@link Integer#MAX_VALUE} is no limit. */
    default void limit(Metric metric, int limit) {
        number(metric, limit == Integer.MAX_VALUE ? Double.POSITIVE_INFINITY : limit);
    }

    /** A label's value is text, or an enum's constant, which goes by its name in lower case. */
    static String label(Object value) {
        return value instanceof Enum<?> constant ? constant.name().toLowerCase(Locale.ROOT) : value.toString();
    }
}
