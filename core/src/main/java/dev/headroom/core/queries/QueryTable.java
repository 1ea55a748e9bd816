package dev.headroom.core.queries;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Rows within a bound in bytes. Past it, those that have held connections the least are added to the "other" row. */
final class QueryTable {
    /** A map's entry, the key, and the headers of its strings. */
    private static final long BYTES_PER_KEY = 240;

    private static final Comparator<Map.Entry<QueryRow.Key, QueryTotals>> GREATEST_HOLD_FIRST =
            Comparator.<Map.Entry<QueryRow.Key, QueryTotals>>comparingLong(row -> -row.getValue().holdMicros)
                    .thenComparingLong(row -> -row.getValue().waitMicros);

    private final Map<QueryRow.Key, QueryTotals> rows = new HashMap<>();
    private long bytes;

    void add(QueryRow.Key key, QueryTotals more) {
        QueryTotals totals = rows.get(key);
        if (totals == null) {
            totals = new QueryTotals();
            rows.put(key, totals);
            bytes += bytesOf(key) + totals.bytes();
        }
        bytes -= totals.bytes();
        totals.add(more);
        totals.describe(key.equals(QueryRow.Key.OTHER) ? null : more.query);
        bytes += totals.bytes();
    }

    void add(QueryTable other) {
        other.rows.forEach(this::add);
    }

    /** Makes room for many rows at once, so that a stream of new ones is not sorted for each. */
    void keepWithin(long maxBytes) {
        if (bytes <= maxBytes) {
            return;
        }
        List<Map.Entry<QueryRow.Key, QueryTotals>> sorted = sorted();
        for (int i = sorted.size() - 1; i >= 0 && bytes > maxBytes * 2 / 3; i--) {
            foldIntoOther(sorted.get(i));
        }
    }

    /** The greatest hold time first, with at most this many besides the "other" row, which is last. */
    List<QueryRow> toRows(int limit) {
        sorted().stream().skip(limit).forEach(this::foldIntoOther);
        List<QueryRow> result = new ArrayList<>();
        sorted().forEach(row -> result.add(QueryRow.of(row.getKey(), row.getValue())));
        QueryTotals other = rows.get(QueryRow.Key.OTHER);
        if (other != null) {
            result.add(QueryRow.of(QueryRow.Key.OTHER, other));
        }
        return List.copyOf(result);
    }

    long bytes() {
        return bytes;
    }

    private List<Map.Entry<QueryRow.Key, QueryTotals>> sorted() {
        return rows.entrySet().stream()
                .filter(row -> !row.getKey().equals(QueryRow.Key.OTHER))
                .map(row -> Map.entry(row.getKey(), row.getValue()))
                .sorted(GREATEST_HOLD_FIRST)
                .toList();
    }

    private void foldIntoOther(Map.Entry<QueryRow.Key, QueryTotals> row) {
        rows.remove(row.getKey());
        bytes -= bytesOf(row.getKey()) + row.getValue().bytes();
        add(QueryRow.Key.OTHER, row.getValue());
    }

    private static long bytesOf(QueryRow.Key key) {
        return BYTES_PER_KEY + bytesOf(key.database()) + bytesOf(key.name());
    }

    /** A string of Latin-1 characters alone takes a byte for each. */
    static int bytesOf(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) > 0xff) {
                return Character.BYTES * text.length();
            }
        }
        return text.length();
    }
}
