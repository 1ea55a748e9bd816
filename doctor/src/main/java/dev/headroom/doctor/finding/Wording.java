package dev.headroom.doctor.finding;

import java.time.Duration;
import java.util.Collection;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/** Figures as findings and reports word them. */
public final class Wording {
    private static final int NAMES = 3;

    private Wording() {}

    public static String count(long count, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", count, noun, count == 1 ? "" : "s");
    }

    /** A mean, with a decimal only where it says something. */
    public static String mean(double mean) {
        return String.format(Locale.ROOT, mean < 9.95 ? "%.1f" : "%.0f", mean).replaceFirst("\\.0$", "");
    }

    public static String percent(double share) {
        return Math.round(100 * share) + "%";
    }

    public static String time(Duration time) {
        double seconds = time.getSeconds() + time.getNano() / 1e9;
        if (seconds < 0.9995) {
            return mean(seconds * 1000) + " ms";
        }
        if (seconds < 120) {
            return mean(seconds) + " s";
        }
        return seconds < 7200 ? mean(seconds / 60) + " min" : mean(seconds / 3600) + " h";
    }

    /** Another program's message, with a full stop. */
    public static String sentence(String message) {
        return message.endsWith(".") ? message : message + ".";
    }

    /** The start of a statement's text, if that is longer than the most. */
    public static String shorten(String text, int most) {
        return text.length() <= most ? text : text.substring(0, most) + " ...";
    }

    public static String application(String name) {
        return name.isEmpty() ? "an unnamed application" : '"' + name + '"';
    }

    /** The first few, and how many more there are. */
    public static String list(Collection<String> names) {
        String first = names.stream().limit(NAMES).collect(Collectors.joining(", "));
        return names.size() > NAMES ? first + " and " + (names.size() - NAMES) + " more" : first;
    }

    /** The names with the largest figures, each with its figure. */
    public static String ranking(Map<String, ? extends Number> figures) {
        return list(figures.entrySet().stream()
                .sorted((a, b) -> {
                    int order = Double.compare(
                            b.getValue().doubleValue(), a.getValue().doubleValue());
                    return order != 0 ? order : a.getKey().compareTo(b.getKey());
                })
                .map(entry -> entry.getKey() + " (" + mean(entry.getValue().doubleValue()) + ")")
                .toList());
    }
}
