package dev.headroom.jdbc.internal.queries;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.headroom.core.queries.Caller;
import dev.headroom.core.queries.LongHold;
import dev.headroom.core.queries.LongHolds;
import dev.headroom.core.queries.Query;
import dev.headroom.core.queries.QueryHolder;
import dev.headroom.core.queries.QueryRecorder;
import dev.headroom.core.queries.QueryReport;
import dev.headroom.core.queries.QueryRow;
import dev.headroom.core.queries.QueryStatistics;
import dev.headroom.core.queries.TagReader;
import dev.headroom.core.queries.Tags;
import dev.headroom.core.settings.QuerySettings;
import dev.headroom.core.settings.Settings;
import dev.headroom.sql.Dialect;
import dev.headroom.sql.QueryText;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The statistics of all pools of one {@code Headroom}, and the connections that feed them. Thread-safe. */
public final class QueryTracker {
    private static final Logger LOG = LoggerFactory.getLogger("dev.headroom.jdbc.LongHolds");
    private static final long REVIEW_INTERVAL = TimeUnit.SECONDS.toNanos(1);
    private static final int STRIPES = 8;
    private static final int REMEMBERED_SHAPES = 2048;

    /** What some of the connections share, since a recorder for each would be too large. Its monitor guards their timers too. */
    record Stripe(QueryRecorder recorder, TagReader tags) {}

    private record Known(long shape, Query query) {}

    final Query commit;
    final Query rollback;

    private final QueryStatistics statistics;
    private final List<Stripe> stripes;
    private final AtomicInteger dealt = new AtomicInteger();
    private final Set<ConnectionQueries> connections = ConcurrentHashMap.newKeySet();

    /** Read and written without a lock. An entry is immutable, and one that is missed is worked out again. */
    private final @Nullable Known[] known = new Known[REMEMBERED_SHAPES];

    /** Long holds are found under a lock that other borrowers need, and a log can be slow. */
    private final Queue<LongHold> toLog = new ConcurrentLinkedQueue<>();

    /** That of the latest connection, for borrowers who got none. */
    private volatile String application = "";

    private long reviewedAt = System.nanoTime();

    public QueryTracker(Settings settings) {
        statistics = new QueryStatistics(
                settings.get(QuerySettings.MAX_MEMORY),
                new LongHolds(settings.get(QuerySettings.LONG_HOLD), toLog::add),
                System.nanoTime());
        stripes = Stream.generate(() -> new Stripe(new QueryRecorder(statistics), new TagReader()))
                .limit(STRIPES)
                .toList();
        commit = queryOf("COMMIT", Dialect.STANDARD);
        rollback = queryOf("ROLLBACK", Dialect.STANDARD);
    }

    Stripe add(ConnectionQueries connection, String itsApplication) {
        connections.add(connection);
        application = itsApplication;
        return nextStripe();
    }

    private Stripe nextStripe() {
        return stripes.get(Math.floorMod(dealt.getAndIncrement(), STRIPES));
    }

    Query query(String sql, long shape, Dialect dialect) {
        int index = (int) (shape >>> 40) & (REMEMBERED_SHAPES - 1);
        Known entry = known[index];
        if (entry == null || entry.shape != shape) {
            Query query = queryOf(sql, dialect);
            // A text that is not valid can have the shape of one that is.
            if (query.equals(Query.INVALID)) {
                return query;
            }
            entry = new Known(shape, query);
            known[index] = entry;
        }
        return entry.query;
    }

    private Query queryOf(String sql, Dialect dialect) {
        byte[] bytes = sql.getBytes(UTF_8);
        QueryText text = QueryText.of(bytes, bytes.length, dialect, UTF_8);
        return text == null ? Query.INVALID : statistics.words.query(text.id(), text.text());
    }

    /** A borrower has waited this long, and got no connection. */
    public void refused(String tenant, long waitedNanos) {
        Stripe stripe = nextStripe();
        synchronized (stripe) {
            stripe.recorder.refused(new Caller(tenant, null, "", application), Query.NONE_YET, Tags.NONE, waitedNanos);
        }
    }

    /** Called by the pools' clock. */
    public void tick(long now) {
        if (now - reviewedAt >= REVIEW_INTERVAL) {
            reviewedAt = now;
            statistics.tick(now);
            review(QueryRecorder::tick);
        }
        for (LongHold hold = toLog.poll(); hold != null; hold = toLog.poll()) {
            LOG.warn("{}", hold);
        }
    }

    private void review(Consumer<QueryRecorder> then) {
        connections.removeIf(connection -> !connection.review());
        for (Stripe stripe : stripes) {
            synchronized (stripe) {
                then.accept(stripe.recorder);
            }
        }
    }

    public QueryReport report(QueryRow.By by, QueryReport.Window window, int limit) {
        review(QueryRecorder::flush);
        return statistics.report(by, window, limit, System.nanoTime());
    }

    /** The longest hold first. */
    public List<QueryHolder> holders() {
        return connections.stream()
                .flatMap(connection -> Stream.ofNullable(connection.holder()))
                .sorted(Comparator.comparing(QueryHolder::held).reversed())
                .toList();
    }
}
