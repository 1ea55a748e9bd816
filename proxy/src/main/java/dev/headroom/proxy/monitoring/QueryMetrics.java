package dev.headroom.proxy.monitoring;

import static dev.headroom.core.metrics.Metric.counter;
import static dev.headroom.core.metrics.Metric.gauge;

import dev.headroom.core.metrics.Metric;
import dev.headroom.core.metrics.Sink;
import dev.headroom.core.queries.QueryReport;
import dev.headroom.core.queries.QueryRow;
import dev.headroom.core.queries.QueryStatistics;
import dev.headroom.core.queries.Throttle;
import dev.headroom.core.queries.Throttles;
import dev.headroom.proxy.config.TenantId;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;

/**
 * The metrics of the queries, tags and applications that held connections most in the last minute, and of the throttles.
 * The former are gauges, since a series that drops out of the first few would take its count with it.
 */
final class QueryMetrics {
    /** Of each kind, besides "other". */
    private static final int ROWS = 20;

    private record Figure(String name, String help, ToDoubleFunction<QueryRow> total) {}

    private static final List<Figure> FIGURES = List.of(
            new Figure(
                    "connections",
                    "Connections held",
                    row -> (double) row.held().total() / 1e6),
            new Figure(
                    "waiting", "Requests waiting", row -> (double) row.waited().total() / 1e6),
            new Figure("calls.per.second", "Statements run each second", row -> (double) row.calls()),
            new Figure("errors.per.second", "Statements that failed each second", row -> (double) row.errors()),
            new Figure("refusals.per.second", "Requests refused each second", row -> (double) row.refusals()));

    private record ThrottleFigure(Metric metric, ToLongFunction<Throttles.Status> value) {}

    private static final List<ThrottleFigure> THROTTLE_FIGURES = List.of(
            new ThrottleFigure(
                    gauge("proxy.throttle.limit", "The throttle's max_connections.", "throttle", "dry_run"),
                    status -> status.throttle().maxConnections()),
            new ThrottleFigure(
                    gauge("proxy.throttle.holding", "Requests that have one of its places.", "throttle", "dry_run"),
                    Throttles.Status::holding),
            new ThrottleFigure(
                    gauge("proxy.throttle.waiting", "Requests that wait for one.", "throttle", "dry_run"),
                    Throttles.Status::waiting),
            new ThrottleFigure(
                    counter(
                            "proxy.throttle.delayed",
                            "Requests that found all of its places taken.",
                            "throttle",
                            "dry_run"),
                    Throttles.Status::delayed),
            new ThrottleFigure(
                    counter("proxy.throttle.refusals", "Requests that it refused.", "throttle", "dry_run"),
                    Throttles.Status::refused));

    private QueryMetrics() {}

    static void read(QueryStatistics statistics, Throttles throttles, Sink sink, long now) {
        for (QueryRow.By by : QueryRow.By.values()) {
            read(Sink.label(by), statistics.report(by, QueryReport.Window.LAST_MINUTE, ROWS, now), sink);
        }
        List<Throttles.Status> statuses = throttles.statuses();
        for (ThrottleFigure figure : THROTTLE_FIGURES) {
            for (Throttles.Status status : statuses) {
                Throttle throttle = status.throttle();
                sink.count(figure.metric, figure.value.applyAsLong(status), throttle.name(), throttle.dryRun());
            }
        }
    }

    private static void read(String kind, QueryReport report, Sink sink) {
        for (Figure figure : FIGURES) {
            Metric metric = gauge(
                    "proxy." + kind + "." + figure.name,
                    figure.help + ", on average over the last minute.",
                    "tenant",
                    kind);
            for (QueryRow row : report.rows()) {
                QueryRow.Key key = row.key();
                String tenant = row.isOther() ? "other" : new TenantId(key.database(), key.role()).toString();
                sink.number(metric, report.perSecond(figure.total.applyAsDouble(row)), tenant, key.name());
            }
        }
    }
}
