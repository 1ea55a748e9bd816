package dev.headroom.proxy.metrics;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.headroom.core.admission.Durations;
import dev.headroom.core.metrics.Metric;
import dev.headroom.core.metrics.Readings;
import dev.headroom.core.metrics.Readings.Series;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.BiConsumer;

/** Prometheus' text format. */
final class Exposition {
    static final String CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

    private final StringBuilder text = new StringBuilder();

    private Exposition() {}

    static String of(Readings readings) {
        Exposition page = new Exposition();
        page.families(readings.histograms(), page::histogram);
        page.families(readings.numbers(), (series, value) -> page.line(series, "", "", value));
        return page.text.toString();
    }

    private <V> void families(Map<Series, V> values, BiConsumer<Series, V> writer) {
        values.entrySet().stream()
                .collect(groupingBy(entry -> entry.getKey().metric(), LinkedHashMap::new, toList()))
                .forEach((metric, entries) -> {
                    heading(metric);
                    entries.forEach(entry -> writer.accept(entry.getKey(), entry.getValue()));
                });
    }

    private void heading(Metric metric) {
        String name = metric.prometheusName();
        text.append("# HELP " + name + " " + metric.help() + "\n");
        text.append("# TYPE " + name + " " + metric.type().name().toLowerCase(Locale.ROOT) + "\n");
    }

    private void histogram(Series series, Durations durations) {
        for (int bucket = 0; bucket <= Durations.BOUNDS.size(); bucket++) {
            line(series, "_bucket", Durations.label(bucket), (double) durations.upTo(bucket));
        }
        line(series, "_sum", "", durations.seconds());
        line(series, "_count", "", (double) durations.count());
    }

    private void line(Series series, String suffix, String bound, double value) {
        StringJoiner labels = new StringJoiner(",", "{", "}").setEmptyValue("");
        for (int i = 0; i < series.labels().size(); i++) {
            labels.add(series.metric().labels().get(i) + "="
                    + quote(series.labels().get(i)));
        }
        if (!bound.isEmpty()) {
            labels.add("le=" + quote(bound));
        }
        text.append(series.metric().prometheusName()).append(suffix).append(labels);
        text.append(' ').append(number(value)).append('\n');
    }

    private static String quote(String value) {
        return '"' + value.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n") + '"';
    }

    private static String number(double value) {
        if (value == Double.POSITIVE_INFINITY) {
            return "+Inf";
        }
        return value == Math.rint(value) ? Long.toString((long) value) : Double.toString(value);
    }
}
