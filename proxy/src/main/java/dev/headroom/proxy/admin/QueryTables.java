package dev.headroom.proxy.admin;

import dev.headroom.core.queries.QueryReport;
import dev.headroom.core.queries.QueryRow;
import dev.headroom.core.queries.Throttles;
import dev.headroom.proxy.session.StatementView;
import dev.headroom.proxy.session.WaitView;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** SHOW QUERIES, TAGS, APPLICATIONS, WAITERS and THROTTLES. */
final class QueryTables {
    private static final Pattern OPTIONS = Pattern.compile("(?i)(1m|5m|total)?\\s*+(?:LIMIT\\s++(\\d{1,9}))?");

    private QueryTables() {}

    static ShowTable<?> statistics(QueryRow.By by, CommandLine request, QueryControls queries, ProxyStatus status) {
        Matcher options = OPTIONS.matcher(request.rest());
        if (!options.matches()) {
            throw new CommandError("the form is SHOW " + request.keyword() + " [1m|5m|total] [LIMIT rows]");
        }
        QueryReport.Window window =
                switch (Objects.requireNonNullElse(options.group(1), "").toLowerCase(Locale.ROOT)) {
                    case "1m" -> QueryReport.Window.LAST_MINUTE;
                    case "total" -> QueryReport.Window.SINCE_START;
                    default -> QueryReport.Window.LAST_FIVE_MINUTES;
                };
        queries.catchUp();
        QueryReport report = queries.report(
                by, window, options.group(2) == null ? Integer.MAX_VALUE : Integer.parseInt(options.group(2)));
        Map<QueryRow.Key, Long> holding = status.holding(by);
        ShowTable<QueryRow> table = new ShowTable<>(report.rows())
                .text("database", row -> row.isOther() ? null : row.key().database())
                .text("user", row -> row.key().role())
                .text(nameColumn(by), row -> row.key().name());
        if (by == QueryRow.By.QUERY) {
            table.text("first_query_id", row -> row.isOther() ? null : row.firstQueryId());
        }
        table.int4("holding", row -> holding.getOrDefault(row.key(), 0L))
                .decimal("avg_connections", report::connections)
                .int8("calls", QueryRow::calls)
                .int8("errors", QueryRow::errors)
                .int8("refusals", QueryRow::refusals)
                .int8("transactions", QueryRow::transactions);
        addTimes(table, "hold", QueryRow::held);
        addTimes(table, "run", QueryRow::ran);
        addTimes(table, "wait", QueryRow::waited);
        return by == QueryRow.By.QUERY ? table.text("query", row -> row.key().text()) : table;
    }

    private static String nameColumn(QueryRow.By by) {
        return switch (by) {
            case QUERY -> "query_id";
            case APPLICATION -> "application_name";
            case TAG -> "tag";
        };
    }

    private static void addTimes(ShowTable<QueryRow> table, String name, Function<QueryRow, QueryRow.Times> times) {
        table.int8(name + "_total_us", row -> times.apply(row).total())
                .int8(name + "_p50_us", row -> times.apply(row).p50())
                .int8(name + "_p99_us", row -> times.apply(row).p99())
                .int8(name + "_max_us", row -> times.apply(row).max());
    }

    static ShowTable<?> waiters(QueryControls queries) {
        ShowTable<WaitView> table = new ShowTable<>(queries.waiters())
                .text("database", row -> row.statement().caller().database)
                .text("user", row -> row.statement().caller().role)
                .text("waits_for", row -> row.throttled() ? "throttle" : "pool")
                .int8(
                        "wait_us",
                        row -> TimeUnit.NANOSECONDS.toMicros(row.waited().toNanos()))
                .int4("client_id", WaitView::clientId)
                .text("client_user", row -> row.statement().caller().user)
                .text("application_name", row -> row.statement().caller().application);
        return withStatement(table, WaitView::statement);
    }

    /** Adds the columns that name a client's statement. */
    static <R> ShowTable<R> withStatement(ShowTable<R> table, Function<R, @Nullable StatementView> statement) {
        return table.text("tags", part(statement, StatementView::tags))
                .text("query_id", part(statement, view -> view.query().hexId()))
                .text("query", part(statement, view -> view.query().text()));
    }

    static <R> Function<R, @Nullable Object> part(
            Function<R, @Nullable StatementView> statement, Function<StatementView, Object> part) {
        return row -> Optional.ofNullable(statement.apply(row)).map(part).orElse(null);
    }

    static ShowTable<?> throttles(QueryControls queries) {
        return new ShowTable<>(queries.throttles.statuses())
                .text("name", row -> row.throttle().name())
                .text("filter", row -> row.throttle().filter())
                .int4("max_connections", row -> row.throttle().maxConnections())
                .flag("dry_run", row -> row.throttle().dryRun())
                .int4("holding", Throttles.Status::holding)
                .int4("waiting", Throttles.Status::waiting)
                .int8("matched", Throttles.Status::matched)
                .int8("delayed", Throttles.Status::delayed)
                .int8("refused", Throttles.Status::refused);
    }
}
