package dev.headroom.bench;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;

/** The arithmetic behind the tables. A figure that has no samples is NaN. */
final class Statistics {
    private Statistics() {}

    static double median(double[] values) {
        double[] sorted =
                Arrays.stream(values).filter(Double::isFinite).sorted().toArray();
        return sorted.length == 0 ? Double.NaN : (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    /** Runs that are neighbours in time share the machine's moods, so each is divided by its own partner. */
    static double[] pairedRatios(double[] numerators, double[] denominators) {
        return IntStream.range(0, Math.min(numerators.length, denominators.length))
                .mapToDouble(i -> numerators[i] / denominators[i])
                .toArray();
    }

    /** For durations in microseconds, to three significant digits. */
    static Histogram histogram() {
        return new Histogram(3);
    }

    static double millisAt(double percentile, Histogram micros) {
        return micros.getTotalCount() == 0 ? Double.NaN : micros.getValueAtPercentile(percentile) / 1e3;
    }
}
