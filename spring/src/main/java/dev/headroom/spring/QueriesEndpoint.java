package dev.headroom.spring;

import dev.headroom.core.queries.QueryHolder;
import dev.headroom.core.queries.QueryReport;
import dev.headroom.core.queries.QueryRow;
import dev.headroom.jdbc.Headroom;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;

/** {@code /actuator/headroomqueries}: what holds the pools' connections. Like most endpoints, it has to be exposed first. */
@Endpoint(id = "headroomqueries")
public final class QueriesEndpoint {
    private static final int MOST_ROWS = 50;
    private static final int MOST_HOLDERS = 500;

    private final Headroom pools;

    QueriesEndpoint(Headroom pools) {
        this.pools = pools;
    }

    /** Maps and lists alone, which every JSON library writes alike. */
    @ReadOperation
    public Map<String, Object> queries() {
        Map<String, Object> all = new LinkedHashMap<>();
        all.put(
                "holders",
                pools.holders().stream()
                        .limit(MOST_HOLDERS)
                        .map(QueriesEndpoint::holder)
                        .toList());
        all.put("lastMinute", tables(QueryReport.Window.LAST_MINUTE));
        all.put("lastFiveMinutes", tables(QueryReport.Window.LAST_FIVE_MINUTES));
        all.put("total", tables(QueryReport.Window.SINCE_START));
        return all;
    }

    private Map<String, Object> tables(QueryReport.Window window) {
        Map<String, Object> tables = new LinkedHashMap<>();
        tables.put("queries", rows(QueryRow.By.QUERY, "queryId", window));
        tables.put("tags", rows(QueryRow.By.TAG, "tag", window));
        tables.put("applications", rows(QueryRow.By.APPLICATION, "application", window));
        return tables;
    }

    private List<Map<String, Object>> rows(QueryRow.By by, String nameKey, QueryReport.Window window) {
        QueryReport report = pools.queries(by, window, MOST_ROWS);
        List<Map<String, Object>> rows = new ArrayList<>();
        for (QueryRow row : report.rows()) {
            Map<String, Object> fields = new LinkedHashMap<>();
            fields.put("tenant", row.key().database());
            fields.put(nameKey, row.key().name());
            if (by == QueryRow.By.QUERY) {
                fields.put("query", row.key().text());
            }
            fields.put("averageConnections", report.connections(row));
            fields.put("calls", row.calls());
            fields.put("errors", row.errors());
            fields.put("refusals", row.refusals());
            fields.put("holdMicros", times(row.held()));
            fields.put("runMicros", times(row.ran()));
            fields.put("waitMicros", times(row.waited()));
            rows.add(fields);
        }
        return rows;
    }

    private static Map<String, Long> times(QueryRow.Times times) {
        return new TreeMap<>(
                Map.of("total", times.total(), "p50", times.p50(), "p99", times.p99(), "max", times.max()));
    }

    private static Map<String, Object> holder(QueryHolder holder) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("tenant", holder.tenant());
        fields.put("pid", holder.pid());
        fields.put("application", holder.application());
        fields.put("thread", holder.thread());
        fields.put("running", holder.running());
        fields.put("heldMicros", TimeUnit.MICROSECONDS.convert(holder.held()));
        fields.put("queryId", holder.query().hexId());
        fields.put("query", holder.query().text());
        fields.put("tags", holder.tags());
        return fields;
    }
}
