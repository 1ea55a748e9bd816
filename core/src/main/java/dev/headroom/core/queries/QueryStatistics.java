package dev.headroom.core.queries;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The figures of a whole process, by query, application and tag. Thread-safe, and no request takes its lock unless its
 * {@link QueryRecorder} is full.
 *
 * <p>Each period of 30 seconds has tables of its own, so a statement that is new can never be crowded out by old ones.
 * Each table has its share of the memory, so a flood of tag values does not displace the queries.
 */
public final class QueryStatistics {
    private static final long PERIOD = TimeUnit.SECONDS.toNanos(30);
    private static final int PERIODS_IN_A_MINUTE = 2;
    private static final int PERIODS_KEPT = 5 * PERIODS_IN_A_MINUTE;

    private record Period(long beganAt, Map<QueryRow.By, QueryTable> tables) {
        Period(long beganAt) {
            this(beganAt, new EnumMap<>(QueryRow.By.class));
            for (QueryRow.By by : QueryRow.By.values()) {
                tables.put(by, new QueryTable());
            }
        }

        QueryTable table(QueryRow.By by) {
            return requireNonNull(tables.get(by));
        }
    }

    public final LongHolds longHolds;
    public final AcceptedWords words = new AcceptedWords();

    /** The latest first. They no longer change. */
    private final Deque<Period> ended = new ArrayDeque<>();

    /** All that came before those. */
    private final Period earlier;

    private Period current;
    private volatile long maxBytes;

    public QueryStatistics(long maxBytes, LongHolds longHolds, long now) {
        this.maxBytes = maxBytes;
        this.longHolds = longHolds;
        earlier = new Period(now);
        current = new Period(now);
    }

    /** A lower bound applies to each period as it is next written. */
    public void setMaxBytes(long bytes) {
        maxBytes = bytes;
    }

    /** Takes the totals of one query, or else those of all that had these tags. */
    synchronized void add(Caller caller, @Nullable Tags tags, QueryTotals totals) {
        if (tags == null) {
            add(QueryRow.By.QUERY, caller, requireNonNull(totals.query), Tags.NONE, totals);
        } else {
            add(QueryRow.By.APPLICATION, caller, Query.INVALID, tags, totals);
            add(QueryRow.By.TAG, caller, Query.INVALID, tags, totals);
        }
    }

    private void add(QueryRow.By by, Caller caller, Query query, Tags tags, QueryTotals totals) {
        QueryTable table = current.table(by);
        QueryRow.Key.allOf(by, caller, query, tags).forEach(key -> table.add(key, totals));
        table.keepWithin(shareOf(by));
    }

    private long shareOf(QueryRow.By by) {
        int percent = switch (by) {
            case QUERY -> 65;
            case TAG -> 25;
            case APPLICATION -> 10;
        };
        return maxBytes / (PERIODS_KEPT + 2) * percent / 100;
    }

    /** To be called about once a second. */
    public synchronized void tick(long now) {
        if (now - current.beganAt() < PERIOD) {
            return;
        }
        ended.addFirst(current);
        current = new Period(now);
        if (ended.size() > PERIODS_KEPT) {
            ended.removeLast().tables().forEach((by, table) -> {
                earlier.table(by).add(table);
                earlier.table(by).keepWithin(shareOf(by));
            });
        }
    }

    /** Has at most {@code limit} rows besides the "other" row. */
    public QueryReport report(QueryRow.By by, QueryReport.Window window, int limit, long now) {
        QueryTable sum = new QueryTable();
        List<Period> periods;
        long since;
        synchronized (this) {
            periods = ended.stream()
                    .limit(window == QueryReport.Window.LAST_MINUTE ? PERIODS_IN_A_MINUTE : PERIODS_KEPT)
                    .toList();
            since = (periods.isEmpty() ? current : periods.get(periods.size() - 1)).beganAt();
            sum.add(current.table(by));
            if (window == QueryReport.Window.SINCE_START) {
                sum.add(earlier.table(by));
                since = earlier.beganAt();
            }
        }
        periods.forEach(period -> sum.add(period.table(by)));
        return new QueryReport(Duration.ofNanos(now - since), sum.toRows(limit));
    }

    /** The memory that its rows take. */
    public synchronized long bytes() {
        return Stream.concat(ended.stream(), Stream.of(current, earlier))
                .flatMap(period -> period.tables().values().stream())
                .mapToLong(QueryTable::bytes)
                .sum();
    }
}
