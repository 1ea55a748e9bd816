package dev.headroom.core.metrics;

import dev.headroom.core.admission.Durations;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The value of each series at one moment. One thread fills it. */
public final class Readings {
    /** @param labels a value for each of the metric's labels */
    public record Series(Metric metric, List<String> labels) {
        public Series {
            if (labels.size() != metric.labels().size()) {
                throw new IllegalArgumentException(metric.name() + " has the labels " + metric.labels());
            }
        }
    }

    private final Map<Series, Double> numbers = new LinkedHashMap<>();
    private final Map<Series, Durations> histograms = new LinkedHashMap<>();

    /** Each label is text, or an enum's constant, which goes by its name in lower case. */
    public void add(Metric metric, long value, Object... labels) {
        numbers.put(series(metric, labels), (double) value);
    }

    public void add(Metric metric, Durations value, Object... labels) {
        histograms.put(series(metric, labels), value);
    }

    /** {@link Integer#MAX_VALUE} is no limit. */
    public void addLimit(Metric metric, int limit) {
        numbers.put(series(metric), limit == Integer.MAX_VALUE ? Double.POSITIVE_INFINITY : limit);
    }

    public void addUnknown(Metric metric) {
        numbers.put(series(metric), Double.NaN);
    }

    private static Series series(Metric metric, Object... labels) {
        return new Series(metric, Arrays.stream(labels).map(Readings::label).toList());
    }

    public static String label(Object value) {
        return value instanceof Enum<?> constant ? constant.name().toLowerCase(Locale.ROOT) : value.toString();
    }

    public Map<Series, Double> numbers() {
        return Collections.unmodifiableMap(numbers);
    }

    public Map<Series, Durations> histograms() {
        return Collections.unmodifiableMap(histograms);
    }
}
