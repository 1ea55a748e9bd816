package dev.headroom.planner.model;

import java.util.LinkedHashSet;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A count, and where it came from. With unknowns, it is the least that the count can be: enough to prove that a fleet
 * does not fit, and never that it does.
 *
 * @param source a file and line, a flag or a named default; empty for a result of arithmetic
 */
public record Figure(long value, String source, Set<Unknown> unknowns) {
    private static final long NO_BOUND = 1L << 53;

    public static final Figure ZERO = of(0, "");
    public static final Figure ONE = of(1, "");
    public static final Figure UNBOUNDED = unbounded("");

    public Figure {
        value = Math.min(value, NO_BOUND);
    }

    public static Figure of(long value, String source) {
        return new Figure(value, source, Set.of());
    }

    public static Figure unbounded(String source) {
        return of(NO_BOUND, source);
    }

    public static Figure atLeast(long least, Unknown unknown) {
        return new Figure(least, unknown.what(), Set.of(unknown));
    }

    public static Figure sum(Stream<Figure> figures) {
        long total = 0;
        Set<Unknown> unknowns = new LinkedHashSet<>();
        for (Figure figure : figures.toList()) {
            total = Math.min(NO_BOUND, total + figure.value);
            unknowns.addAll(figure.unknowns);
        }
        return new Figure(total, "", unknowns);
    }

    public boolean isKnown() {
        return unknowns.isEmpty();
    }

    public boolean isUnbounded() {
        return value == NO_BOUND;
    }

    public boolean is(long exactly) {
        return isKnown() && value == exactly;
    }

    public Figure from(String otherSource) {
        return new Figure(value, otherSource, unknowns);
    }

    public Figure plus(Figure other) {
        return with(other, value + other.value);
    }

    public Figure times(Figure other) {
        if (is(0) || other.is(0)) {
            return ZERO;
        }
        return with(other, (double) value * other.value >= NO_BOUND ? NO_BOUND : value * other.value);
    }

    /** A cap that the other figure is sure to reach settles what was unknown about it. */
    public Figure min(Figure other) {
        if (isKnown() && value <= other.value) {
            return this;
        }
        return other.isKnown() && other.value <= value ? other : with(other, Math.min(value, other.value));
    }

    public Figure max(Figure other) {
        return with(other, Math.max(value, other.value));
    }

    Figure withValue(long changed) {
        return new Figure(changed, "", unknowns);
    }

    private Figure with(Figure other, long result) {
        if (unknowns.containsAll(other.unknowns)) {
            return withValue(result);
        }
        Set<Unknown> both = new LinkedHashSet<>(unknowns);
        both.addAll(other.unknowns);
        return new Figure(result, "", both);
    }

    @Override
    public String toString() {
        return isUnbounded() ? "unbounded" : isKnown() ? Long.toString(value) : "?";
    }
}
