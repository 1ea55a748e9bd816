package dev.headroom.core.settings;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads and writes a quantity as a whole number of its smallest unit. */
enum Units {
    COUNT(new Unit(1, "")),
    SECONDS(new Unit(1000, "")),
    TIME(
            new Unit(86_400_000, "d"),
            new Unit(3_600_000, "h"),
            new Unit(60_000, "m|min"),
            new Unit(1000, "s|sec"),
            new Unit(1, "ms")),
    SIZE(new Unit(1 << 30, "GB|GiB"), new Unit(1 << 20, "MB|MiB"), new Unit(1 << 10, "kB|KiB"), new Unit(1, "B"));

    /** The first of the names is the one that is written. */
    private record Unit(long size, String names) {}

    private static final Pattern QUANTITY =
            Pattern.compile("([+-]?(?:\\d{1,30}(?:\\.\\d{1,30})?|\\.\\d{1,30})) *(\\w*)");

    @SuppressWarnings("ImmutableEnumChecker") // List.of, of records that hold a number and a string
    private final List<Unit> largestFirst;

    Units(Unit... largestFirst) {
        this.largestFirst = List.of(largestFirst);
    }

    long parse(String text, long min, long max) {
        Matcher quantity = QUANTITY.matcher(text);
        // In a count, "1.000" may be a thousand.
        if (!quantity.matches() || (this == COUNT && text.contains("."))) {
            throw new InvalidValue();
        }
        BigDecimal number = new BigDecimal(quantity.group(1));
        String unit = quantity.group(2);
        BigDecimal value = number.signum() == 0 && unit.isEmpty() ? number : number.multiply(sizeOf(unit));
        if (value.compareTo(BigDecimal.valueOf(min)) < 0 || value.compareTo(BigDecimal.valueOf(max)) > 0) {
            throw new InvalidValue("is out of range");
        }
        // Upwards, so that a tiny timeout never becomes the zero that switches it off.
        return value.setScale(0, RoundingMode.CEILING).longValueExact();
    }

    private BigDecimal sizeOf(String name) {
        for (Unit unit : largestFirst) {
            if (name.matches("(?i)" + unit.names())) {
                return BigDecimal.valueOf(unit.size());
            }
        }
        throw name.isEmpty() ? new InvalidValue("has no unit") : new InvalidValue();
    }

    String print(long value) {
        if (value == 0) {
            return "0";
        }
        Unit unit = largestFirst.stream()
                .filter(candidate -> value % candidate.size() == 0)
                .findFirst()
                .orElse(largestFirst.get(0));
        return BigDecimal.valueOf(value).divide(BigDecimal.valueOf(unit.size())).toPlainString()
                + unit.names().split("\\|", -1)[0];
    }
}
