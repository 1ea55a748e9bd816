package dev.headroom.bench;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

/** A Markdown table with a caption above it and the failed runs below. */
final class Table {
    static final String ABSENT = "-";

    private static final MathContext DIGITS = new MathContext(3);

    private final String caption;
    private final List<String> lines = new ArrayList<>();
    private final List<String> failures = new ArrayList<>();
    private boolean complete = true;

    Table(String caption, String... headings) {
        this.caption = caption;
        row(headings);
        lines.add("|---|" + String.join("", Collections.nCopies(headings.length - 1, "--:|")));
    }

    /** Three significant digits, which is already more than runs agree on. */
    static String number(double value) {
        if (!Double.isFinite(value)) {
            return ABSENT;
        }
        BigDecimal rounded = BigDecimal.valueOf(value).round(DIGITS).stripTrailingZeros();
        return String.format(Locale.ROOT, "%,." + Math.max(0, rounded.scale()) + "f", rounded);
    }

    void row(String... cells) {
        lines.add("| " + String.join(" | ", cells) + " |");
    }

    void noteFailures(List<? extends Series<?>> all) {
        for (Series<?> series : all) {
            series.failure().ifPresent(failure -> {
                failures.add("- " + series + ": " + failure);
                complete &= series.contender() == Contender.PGBOUNCER;
            });
        }
    }

    /** A failure of PgBouncer is a finding like any other. Any other leaves a hole in the table. */
    boolean isComplete() {
        return complete;
    }

    String toMarkdown(String title) {
        String text = "### " + title + "\n\n" + caption + "\n\n" + String.join("\n", lines) + "\n";
        return failures.isEmpty() ? text : text + "\n" + String.join("\n", failures) + "\n";
    }
}
