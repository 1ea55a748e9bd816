package dev.headroom.proxy.session;

import dev.headroom.core.queries.LongHolds;
import dev.headroom.core.queries.QueryRecorder;
import dev.headroom.core.queries.QueryStatistics;
import dev.headroom.core.queries.Throttle;
import dev.headroom.core.queries.Throttles;
import dev.headroom.core.settings.QuerySettings;
import dev.headroom.core.settings.Settings;
import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.config.ThrottleSettings;
import dev.headroom.proxy.io.Loop;
import dev.headroom.proxy.pool.PooledConnection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The statistics about queries and the throttles, with each event loop's part of them. Any thread may ask. */
public final class QueryTracking {
    private static final Logger LOG = LoggerFactory.getLogger(QueryTracking.class);

    /** What the clients of one loop share. */
    record OnLoop(QueryRecorder recorder, StatementReader reader) {}

    public final QueryStatistics statistics;
    public final Throttles throttles = new Throttles();

    private final List<OnLoop> loops;
    private Map<String, Throttle> configured = Map.of();

    QueryTracking(ProxyConfig config, int countOfLoops) {
        Settings settings = config.source().settings();
        statistics = new QueryStatistics(
                settings.get(QuerySettings.MAX_MEMORY),
                new LongHolds(settings.get(QuerySettings.LONG_HOLD), hold -> LOG.warn("{}", hold)),
                System.nanoTime());
        loops = Stream.generate(() -> new OnLoop(new QueryRecorder(statistics), new StatementReader(statistics.words)))
                .limit(countOfLoops)
                .toList();
        follow(config);
    }

    /** Changes only the throttles whose entries have changed, so that what an operator did outlasts a reload. */
    public synchronized void follow(ProxyConfig config) {
        Settings settings = config.source().settings();
        statistics.setMaxBytes(settings.get(QuerySettings.MAX_MEMORY));
        statistics.longHolds.setThreshold(settings.get(QuerySettings.LONG_HOLD));
        Map<String, Throttle> next = ThrottleSettings.throttles(settings);
        configured.keySet().stream().filter(name -> !next.containsKey(name)).forEach(throttles::remove);
        next.values().stream()
                .filter(throttle -> !throttle.equals(configured.get(throttle.name())))
                .forEach(throttles::put);
        configured = next;
    }

    OnLoop on(Loop loop) {
        return loops.get(loop.index());
    }

    /** Brings the figures of a backend's client up to date, if it has one. Called on the backend's loop. */
    public static void review(PooledConnection pooled) {
        Session client = ((Backend) pooled).client();
        if (client != null && !client.isClosed()) {
            client.queries.review();
        }
    }

    /** To be used only on that loop. */
    public QueryRecorder recorder(Loop loop) {
        return on(loop).recorder();
    }
}
