package dev.headroom.proxy.monitoring;

import dev.headroom.proxy.admin.ProxyStatus;
import dev.headroom.proxy.admin.QueryControls;
import dev.headroom.proxy.pool.PooledConnection;
import dev.headroom.proxy.pool.Tenants;
import dev.headroom.proxy.session.ClientLimit;
import dev.headroom.proxy.stats.Counter;
import dev.headroom.proxy.stats.Statistics;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the counters that the proxy keeps anyway, and makes a history of them. One thread uses it at a time. */
final class Sampler {
    /**
     * What one look found.
     *
     * @param total has every tenant in it, listed or not
     * @param holders null if nobody was looking
     * @param queries the same
     */
    record Look(
            Point now,
            Series total,
            int loadedTenants,
            List<ChartedTenants.Entry> tenants,
            ProxyStatus.ProcessView process,
            double queriesPerSecond,
            List<String> runningLimits,
            List<PageData.Server> servers,
            @Nullable Holders holders,
            @Nullable TopQueries queries) {}

    private static final int MOST_SERVERS = 5;

    private final ProxyStatus status;
    private final QueryControls queryControls;
    private final Tenants tenants;
    private final Statistics statistics;
    private final long startedAt = System.nanoTime();
    private final Series total = new Series();
    private final PoolReader<PooledConnection> pools = new PoolReader<>();
    private final ChartedTenants charted = new ChartedTenants();

    private long lastQueries;
    private long lastTurnedAway;
    private long lastAt = -1;

    Sampler(ProxyStatus status, QueryControls queryControls, Tenants tenants, Statistics statistics) {
        this.queryControls = queryControls;
        this.tenants = tenants;
        this.status = status;
        this.statistics = statistics;
        tenants.admission.watch(pools, System.nanoTime());
    }

    /** Keeps a history of this tenant, whether or not it is busy or loaded. Any thread may ask. */
    void choose(String tenant) {
        charted.choose(tenant, clock());
    }

    /** Milliseconds since the start. Any thread may ask. */
    long clock() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startedAt);
    }

    /** @param watched whether to find the holders, which takes a visit to each backend on its loop */
    Look look(boolean watched) {
        long at = Math.max(lastAt + 1, clock());
        Map<String, PoolCounts> readings = pools.read();
        PoolCounts all = readings.values().stream().reduce(PoolCounts.NONE, PoolCounts::plus);
        long turnedAway =
                Stream.of(ClientLimit.values()).mapToLong(status::turnedAway).sum();
        Point now = Point.of(at, all.under(status.config().admission().maxConnections()), turnedAway - lastTurnedAway);
        total.add(now);
        lastTurnedAway = turnedAway;
        // A pool's own counts miss the reads that joined a batch.
        long queries = statistics.total().get(Counter.QUERIES);
        double queriesPerSecond = 1000.0 * (double) (queries - lastQueries) / (double) (at - lastAt);
        lastQueries = queries;
        lastAt = at;
        return new Look(
                now,
                total,
                all.loaded(),
                charted.update(at, readings),
                status.process(),
                queriesPerSecond,
                status.running().entrySet().stream()
                        .filter(server -> !server.getValue().reason().isEmpty())
                        .limit(MOST_SERVERS)
                        .map(server -> "On " + server.getKey() + ", "
                                + server.getValue().reason() + ".")
                        .toList(),
                status.serverReads().stream()
                        .limit(PageData.Server.MOST)
                        .map(PageData.Server::of)
                        .toList(),
                watched ? Holders.of(status.holders()) : null,
                watched ? TopQueries.of(queryControls, tenants) : null);
    }
}
