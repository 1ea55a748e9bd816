package dev.headroom.proxy.monitoring;

import dev.headroom.core.queries.QueryFilter;
import dev.headroom.core.queries.QueryReport;
import dev.headroom.core.queries.QueryRow;
import dev.headroom.core.queries.Throttle;
import dev.headroom.core.queries.Throttles;
import dev.headroom.proxy.admin.QueryControls;
import dev.headroom.proxy.pool.Tenants;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The dashboard's panel of the queries, tags and applications that held connections most.
 *
 * @param tables one for each span and each thing to tell apart
 */
record TopQueries(List<Table> tables, List<Throttled> throttles) {
    static final int MOST_ROWS = 10;
    static final int MOST_THROTTLES = 20;

    record Table(QueryReport.Window window, QueryRow.By by, List<Row> rows) {}

    /**
     * @param connections held on average
     * @param throttle the console's command that would limit it, or null if none would
     */
    record Row(
            QueryRow figures,
            boolean other,
            double connections,
            @Nullable String throttle) {}

    record Throttled(
            String name,
            String filter,
            int limit,
            boolean dryRun,
            int holding,
            int waiting,
            long delayed,
            long refused) {
        static Throttled of(Throttles.Status status) {
            Throttle throttle = status.throttle();
            return new Throttled(
                    throttle.name(),
                    throttle.filter().toString(),
                    throttle.maxConnections(),
                    throttle.dryRun(),
                    status.holding(),
                    status.waiting(),
                    status.delayed(),
                    status.refused());
        }
    }

    static TopQueries of(QueryControls queries, Tenants tenants) {
        Map<String, Integer> sizes = new HashMap<>();
        tenants.pools()
                .forEach(pool -> sizes.merge(
                        pool.tenant.id.database(), pool.tenant.route().limits().size(), Math::min));
        List<Table> tables = new ArrayList<>();
        for (QueryReport.Window window :
                List.of(QueryReport.Window.LAST_MINUTE, QueryReport.Window.LAST_FIVE_MINUTES)) {
            for (QueryRow.By by : QueryRow.By.values()) {
                QueryReport report = queries.report(by, window, MOST_ROWS);
                List<Row> rows = report.rows().stream()
                        .map(row -> new Row(row, row.isOther(), report.connections(row), throttle(row, by, sizes)))
                        .toList();
                tables.add(new Table(window, by, rows));
            }
        }
        return new TopQueries(
                tables,
                queries.throttles.statuses().stream()
                        .limit(MOST_THROTTLES)
                        .map(Throttled::of)
                        .toList());
    }

    private static @Nullable String throttle(QueryRow row, QueryRow.By by, Map<String, Integer> poolSizes) {
        QueryFilter filter = row.filter(by);
        String database = row.key().database();
        return filter == null
                ? null
                : Throttle.suggested(filter, database, poolSizes.getOrDefault(database, 0))
                        .command();
    }
}
