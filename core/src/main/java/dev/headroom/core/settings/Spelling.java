package dev.headroom.core.settings;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Finds the key that a misspelt one was meant to be. */
public final class Spelling {
    private Spelling() {}

    public static String unknown(String key, Optional<String> meant) {
        return Excerpt.ofKey(key) + " is not a setting. "
                + meant.map(name -> "Did you mean " + name + "?").orElse("docs/settings.md lists them all.");
    }

    public static Optional<String> nearest(String written, Collection<String> candidates) {
        return nearest(written, candidates, UnaryOperator.identity());
    }

    private static Optional<String> nearest(String written, Collection<String> candidates, UnaryOperator<String> part) {
        int tolerance = Math.min(4, 1 + written.length() / 5);
        return candidates.stream()
                .filter(candidate -> Math.abs(part.apply(candidate).length() - written.length()) <= tolerance)
                .min(Comparator.comparingInt(candidate -> edits(written, part.apply(candidate))))
                .filter(best -> edits(written, part.apply(best)) <= tolerance);
    }

    /** For a key that is in the wrong table. */
    static Optional<String> nearestByLastPart(String written, Collection<String> candidates) {
        return nearest(written, candidates, key -> key.substring(key.lastIndexOf('.') + 1));
    }

    /** Levenshtein's distance, whatever the letter case. */
    private static int edits(String written, String candidate) {
        String from = written.toLowerCase(Locale.ROOT);
        String to = candidate.toLowerCase(Locale.ROOT);
        int[] row = new int[to.length() + 1];
        for (int i = 0; i <= from.length(); i++) {
            int[] above = row.clone();
            for (int j = 0; j <= to.length(); j++) {
                if (i == 0 || j == 0) {
                    row[j] = i + j;
                } else {
                    int change = from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1;
                    row[j] = Math.min(above[j - 1] + change, Math.min(above[j], row[j - 1]) + 1);
                }
            }
        }
        return row[to.length()];
    }
}
