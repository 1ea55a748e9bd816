package dev.headroom.core.queries;

import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The figures of one tenant's statements of one shape, application or tag.
 *
 * @param firstQueryId of the statement that began the transactions in which they held connections most
 * @param calls those that ran, with or without an error
 * @param refusals those that were given no connection, and never ran
 * @param transactions the calls that began a transaction, which are the ones that can be made to wait
 * @param waited for a connection, of those that began a transaction or were refused
 * @param ran from when it was sent until it was answered
 * @param held the run, and the time until its transaction's next statement
 */
public record QueryRow(
        Key key,
        String firstQueryId,
        long calls,
        long errors,
        long refusals,
        long transactions,
        Times waited,
        Times ran,
        Times held) {
    /** What the rows of a table tell apart. */
    public enum By {
        QUERY,
        APPLICATION,
        TAG
    }

    /**
     * What a row is about.
     *
     * @param role the tenant's, where each role has a pool of its own
     * @param name a query's id, an application's name, or a tag as {@code key=value}
     * @param text a query's text, and otherwise empty
     */
    public record Key(String database, @Nullable String role, String name, String text) {
        /** Adds up the rows, of all tenants, for which there was no room. */
        public static final Key OTHER = new Key("", null, "other", "");

        /** Of the rows of one table in which a statement counts. They have no text. */
        public static List<Key> allOf(By by, Caller caller, Query query, Tags tags) {
            return switch (by) {
                case QUERY -> List.of(new Key(caller.database, caller.role, query.hexId(), ""));
                case APPLICATION -> List.of(new Key(caller.database, caller.role, caller.application, ""));
                case TAG ->
                    tags.pairs().stream()
                            .map(pair -> new Key(caller.database, caller.role, pair, ""))
                            .toList();
            };
        }

        // Texts of one id can differ in letter case, blanks and what is hidden.
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Key key
                    && name.equals(key.name)
                    && database.equals(key.database)
                    && Objects.equals(role, key.role);
        }

        @Override
        public int hashCode() {
            return 31 * (31 * name.hashCode() + database.hashCode()) + Objects.hashCode(role);
        }
    }

    /** In microseconds. A percentile is within an eighth of the true value. */
    public record Times(long total, long p50, long p99, long max) {
        private static Times of(long total, Latencies each) {
            return new Times(total, each.percentile(50), each.percentile(99), each.max());
        }
    }

    static QueryRow of(Key key, QueryTotals totals) {
        return new QueryRow(
                totals.query == null ? key : new Key(key.database, key.role, key.name, totals.query.text()),
                HexFormat.of().toHexDigits(totals.firstQuery),
                totals.calls,
                totals.errors,
                totals.refusals,
                totals.transactions,
                Times.of(totals.waitMicros, totals.waits),
                Times.of(totals.runMicros, totals.runs),
                Times.of(totals.holdMicros, totals.holds));
    }

    /** Picks out the requests that a throttle has to hold up to limit the row, if it can be limited. */
    public @Nullable QueryFilter filter(By by) {
        if (isOther() || key.name().isEmpty()) {
            return null;
        }
        return switch (by) {
            case QUERY -> QueryFilter.ofQuery(firstQueryId);
            case TAG -> QueryFilter.ofTags(List.of(key.name()));
            case APPLICATION -> QueryFilter.ofApplication(key.name());
        };
    }

    public boolean isOther() {
        return key.equals(Key.OTHER);
    }
}
