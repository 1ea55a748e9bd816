package dev.headroom.core.metrics;

import static dev.headroom.core.metrics.Metric.counter;
import static dev.headroom.core.metrics.Metric.gauge;
import static dev.headroom.core.metrics.Metric.histogram;

import dev.headroom.core.admission.Admission;
import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.Pool;
import dev.headroom.core.admission.PoolStats;
import dev.headroom.core.admission.Refusal.Limit;
import dev.headroom.core.admission.UnloadCounts;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.ToIntFunction;

/** The metrics of the pools and of residency. */
public final class PoolMetrics {
    private static final Metric WAIT = histogram(
            "pool.wait",
            "How long requests waited for a connection, whether or not they got one.",
            "tenant",
            "kind",
            "lane");
    private static final Metric HOLD =
            histogram("pool.hold", "How long connections were held, counted on release.", "tenant", "kind", "lane");
    private static final Metric REFUSALS = counter(
            "pool.refusals",
            "Requests that got no connection, by what stood in their way.",
            "tenant",
            "kind",
            "lane",
            "limit");
    public static final Metric WAITING =
            gauge("pool.waiting", "Requests that are waiting for a connection.", "tenant", "kind", "lane");
    private static final Metric CONNECTIONS =
            gauge("pool.connections", "Connections to the server, by state.", "tenant", "kind", "state");
    private static final Metric SIZE =
            gauge("pool.size", "The configured size of the pool, or 0 while it is not loaded.", "tenant", "kind");
    private static final Metric LIMIT = gauge(
            "pool.limit",
            "Connections that the lane may hold now, under the write reserve, the common cap and the budget.",
            "tenant",
            "kind",
            "lane");
    private static final Metric CAP = gauge("common.cap", "Connections that all pools may hold together.");
    public static final Metric RESIDENTS = gauge("tenant.residents", "Named tenants that are loaded.");
    private static final Metric MAX_RESIDENT = gauge("tenant.max.resident", "Named tenants that may be loaded.");
    private static final Metric LOADS = counter("tenant.loads", "Times that a named tenant was loaded.");
    private static final Metric UNLOADS = counter(
            "tenant.unloads", "Times that a named tenant was unloaded: evicted to make room, or unused.", "reason");
    private static final Metric OVERDUE_WAKES =
            gauge("tenant.overdue.wakes", "Tenants with due work that are waiting for a place.");

    /** They have the labels of {@link #WAITING}. */
    public static final List<Metric> HISTOGRAMS = List.of(WAIT, HOLD);

    private enum State {
        OPENING,
        IDLE,
        READING,
        WRITING,
        CLOSING;

        int countIn(PoolStats pool) {
            return switch (this) {
                case OPENING -> pool.opening();
                case IDLE -> pool.idle() + pool.checking();
                case READING -> pool.leasedReads();
                case WRITING -> pool.leasedWrites();
                case CLOSING -> pool.closing();
            };
        }
    }

    /** An account, and its pools as they are now. */
    private record Row(String tenant, TenantTotals.Kind kind, TenantTotals.Entry entry, List<PoolStats> stats) {
        Row(TenantTotals.Entry entry) {
            this(
                    entry.name().tenant(),
                    entry.name().kind(),
                    entry,
                    entry.pools().stream().map(Pool::stats).toList());
        }

        long sum(ToIntFunction<PoolStats> figure) {
            return stats.stream().mapToLong(figure::applyAsInt).sum();
        }

        long waiting(Lane lane) {
            return sum(lane == Lane.READ ? PoolStats::waitingReads : PoolStats::waitingWrites);
        }

        long limit(Lane lane) {
            return sum(lane == Lane.READ ? PoolStats::readShare : PoolStats::allowance);
        }

        long size() {
            return entry.pools().stream()
                    .filter(Pool::isLoaded)
                    .mapToLong(pool -> pool.limits().size())
                    .sum();
        }
    }

    private PoolMetrics() {}

    public static void read(Admission<?, ?> admission, TenantTotals<?> tenantTotals, Sink sink) {
        readPools(tenantTotals.read().stream().map(Row::new).toList(), sink);
        sink.limit(CAP, admission.limits().maxConnections());
        sink.count(RESIDENTS, admission.residents());
        sink.limit(MAX_RESIDENT, admission.limits().maxResident());
        UnloadCounts unloadCounts = admission.unloadCounts();
        sink.count(LOADS, unloadCounts.loads());
        sink.count(UNLOADS, unloadCounts.evictions(), "evicted");
        sink.count(UNLOADS, unloadCounts.unused(), "unused");
        sink.count(OVERDUE_WAKES, admission.overdueWakes());
        RunningMetrics.read(admission, sink);
    }

    /** Every series is there from the start, since a counter that first appears at one shows no increase. */
    private static void readPools(List<Row> rows, Sink sink) {
        each(
                rows,
                Lane.values(),
                (row, lane) -> sink.durations(WAIT, row.entry.totals(lane).waits(), row.tenant, row.kind, lane));
        each(
                rows,
                Lane.values(),
                (row, lane) -> sink.durations(HOLD, row.entry.totals(lane).holds(), row.tenant, row.kind, lane));
        each(rows, Lane.values(), (row, lane) -> {
            for (Limit limit : Limit.values()) {
                sink.count(REFUSALS, row.entry.totals(lane).refused(limit), row.tenant, row.kind, lane, limit);
            }
        });
        each(rows, Lane.values(), (row, lane) -> sink.count(WAITING, row.waiting(lane), row.tenant, row.kind, lane));
        each(rows, Lane.values(), (row, lane) -> sink.count(LIMIT, row.limit(lane), row.tenant, row.kind, lane));
        each(
                rows,
                State.values(),
                (row, state) -> sink.count(CONNECTIONS, row.sum(state::countIn), row.tenant, row.kind, state));
        rows.forEach(row -> sink.count(SIZE, row.size(), row.tenant, row.kind));
    }

    private static <T> void each(List<Row> rows, T[] values, BiConsumer<Row, T> action) {
        for (Row row : rows) {
            for (T value : values) {
                action.accept(row, value);
            }
        }
    }
}
