package dev.headroom.sql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Map;

/** A comment such as {@code headroom:stale=5s}, which says how old a read's data may be. */
final class StaleComment {
    static final long NONE = -1;
    static final byte[] START = "headroom:stale=".getBytes(ISO_8859_1);

    private static final int MOST_DIGITS = 6;
    private static final Map<String, Long> UNITS =
            Map.of("ms", 1L, "s", 1000L, "m", 60_000L, "min", 60_000L, "h", 3_600_000L);

    private StaleComment() {}

    /** The milliseconds that are written from this index on. What is no whole number with a unit allows none. */
    static long millis(byte[] sql, int from, int limit) {
        int at = from;
        long number = 0;
        for (; at < limit && at - from < MOST_DIGITS && sql[at] >= '0' && sql[at] <= '9'; at++) {
            number = 10 * number + (sql[at] - '0');
        }
        int unit = at;
        while (at < limit && Character.isLetter(sql[at])) {
            at++;
        }
        return number * UNITS.getOrDefault(Sql.fold(new String(sql, unit, at - unit, ISO_8859_1)), 0L);
    }
}
