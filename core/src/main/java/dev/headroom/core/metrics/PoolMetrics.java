package dev.headroom.core.metrics;

import static dev.headroom.core.metrics.Metric.counter;
import static dev.headroom.core.metrics.Metric.gauge;
import static dev.headroom.core.metrics.Metric.histogram;

import dev.headroom.core.admission.Admission;
import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.LaneTotals;
import dev.headroom.core.admission.Pool;
import dev.headroom.core.admission.PoolStats;
import dev.headroom.core.admission.Refusal.Limit;
import dev.headroom.core.admission.Turnover;
import java.util.List;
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

    private PoolMetrics() {}

    public static Readings read(Admission<?, ?> admission, Ledger<?> ledger) {
        Readings readings = new Readings();
        ledger.read().forEach(entry -> add(readings, entry));
        readings.addLimit(CAP, admission.limits().maxConnections());
        readings.add(RESIDENTS, admission.residents());
        readings.addLimit(MAX_RESIDENT, admission.limits().maxResident());
        Turnover turnover = admission.turnover();
        readings.add(LOADS, turnover.loads());
        readings.add(UNLOADS, turnover.evictions(), "evicted");
        readings.add(UNLOADS, turnover.unused(), "unused");
        readings.add(OVERDUE_WAKES, admission.overdueWakes());
        return readings;
    }

    /** Every series is there from the start, since a counter that first appears at one shows no increase. */
    private static void add(Readings readings, Ledger.Entry entry) {
        String tenant = entry.name().tenant();
        Ledger.Kind kind = entry.name().kind();
        List<PoolStats> stats = entry.pools().stream().map(Pool::stats).toList();
        for (Lane lane : Lane.values()) {
            LaneTotals totals = entry.totals(lane);
            readings.add(WAIT, totals.waits(), tenant, kind, lane);
            readings.add(HOLD, totals.holds(), tenant, kind, lane);
            for (Limit limit : Limit.values()) {
                readings.add(REFUSALS, totals.refused(limit), tenant, kind, lane, limit);
            }
            boolean read = lane == Lane.READ;
            readings.add(
                    WAITING, sum(stats, read ? PoolStats::waitingReads : PoolStats::waitingWrites), tenant, kind, lane);
            readings.add(LIMIT, sum(stats, read ? PoolStats::readShare : PoolStats::allowance), tenant, kind, lane);
        }
        readings.add(CONNECTIONS, sum(stats, PoolStats::opening), tenant, kind, "opening");
        readings.add(CONNECTIONS, sum(stats, pool -> pool.idle() + pool.checking()), tenant, kind, "idle");
        readings.add(CONNECTIONS, sum(stats, PoolStats::leasedReads), tenant, kind, "reading");
        readings.add(CONNECTIONS, sum(stats, PoolStats::leasedWrites), tenant, kind, "writing");
        readings.add(CONNECTIONS, sum(stats, PoolStats::closing), tenant, kind, "closing");
        readings.add(
                SIZE, sum(entry.pools(), pool -> pool.isLoaded() ? pool.limits().size() : 0), tenant, kind);
    }

    private static <T> long sum(List<T> items, ToIntFunction<T> figure) {
        return items.stream().mapToLong(figure::applyAsInt).sum();
    }
}
