package dev.headroom.contract;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A page in Prometheus' text format. Label values stay escaped. */
record Scrape(String text) {
    private static final Pattern SAMPLE = Pattern.compile("(\\w+)(?:\\{(.*)})? (\\S+)");
    private static final Pattern LABEL = Pattern.compile("(\\w+)=\"((?:[^\"\\\\]|\\\\.)*)\"");

    record Series(String name, Map<String, String> labels) {}

    List<String> headings() {
        return text.lines().filter(line -> line.startsWith("#")).toList();
    }

    Map<Series, Double> samples() {
        Map<Series, Double> samples = new HashMap<>();
        text.lines().filter(line -> !line.startsWith("#")).forEach(line -> {
            Matcher sample = SAMPLE.matcher(line);
            if (!sample.matches()) {
                throw new AssertionError("not a sample: " + line);
            }
            Map<String, String> labels = new TreeMap<>();
            LABEL.matcher(String.valueOf(sample.group(2)))
                    .results()
                    .forEach(label -> labels.put(label.group(1), label.group(2)));
            samples.put(
                    new Series(sample.group(1), labels),
                    Double.valueOf(sample.group(3).replace("Inf", "Infinity")));
        });
        return samples;
    }

    /** Of the series with these labels, each as {@code name=value}. */
    double sum(String name, String... labels) {
        return samples().entrySet().stream()
                .filter(sample -> sample.getKey().name().equals(name))
                .filter(sample -> sample.getKey().labels().entrySet().stream()
                        .map(Object::toString)
                        .toList()
                        .containsAll(List.of(labels)))
                .mapToDouble(Map.Entry::getValue)
                .reduce(Double::sum)
                .orElseThrow(() -> new AssertionError("no " + name + List.of(labels) + " in\n" + text));
    }
}
