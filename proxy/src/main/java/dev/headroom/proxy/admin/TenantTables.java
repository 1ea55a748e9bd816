package dev.headroom.proxy.admin;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.stream.Collectors.joining;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.fleet.FleetStatus;
import dev.headroom.proxy.admin.ProxyStatus.DatabaseView;
import dev.headroom.proxy.admin.ProxyStatus.TenantView;
import dev.headroom.proxy.config.Directory;
import dev.headroom.proxy.pool.ConnectErrors;
import dev.headroom.proxy.session.HoldView;
import dev.headroom.proxy.session.SocketView;
import dev.headroom.proxy.session.StatementView;
import dev.headroom.proxy.stats.Counter;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** What PgBouncer has no columns for: SHOW TENANTS, PINS, HOLDERS, CONNECT_ERRORS, BATCHING and FLEET. */
final class TenantTables {
    private TenantTables() {}

    static ShowTable<?> tenants(ProxyStatus status) {
        ShowTable<TenantView> table = new ShowTable<>(status.tenants())
                .text("database", tenant -> tenant.route().tenant().database())
                .text("user", tenant -> tenant.route().tenant().role())
                .text("pool_mode", tenant -> PoolTables.name(tenant.route().mode()))
                .int4("pool_size", tenant -> tenant.route().limits().size())
                .int4("allowance", tenant -> tenant.pool().allowance())
                .int4("read_share", tenant -> tenant.pool().readShare())
                .int4("opening", tenant -> tenant.pool().opening())
                .int4("idle", tenant -> tenant.pool().idle())
                .int4("reading", tenant -> tenant.pool().leasedReads())
                .int4("writing", tenant -> tenant.pool().leasedWrites())
                .int4("closing", tenant -> tenant.pool().closing())
                .int4("waiting_reads", tenant -> tenant.pool().waitingReads())
                .int4("waiting_writes", tenant -> tenant.pool().waitingWrites())
                .int8("granted_reads", tenant -> tenant.pool().grantedReads())
                .int8("granted_writes", tenant -> tenant.pool().grantedWrites())
                .int8("refused_reads", tenant -> tenant.pool().refusedReads())
                .int8("refused_writes", tenant -> tenant.pool().refusedWrites());
        addWaits(table, "read", tenant -> tenant.waits().apply(Lane.READ));
        addWaits(table, "write", tenant -> tenant.waits().apply(Lane.WRITE));
        return table.int4("loops", TenantView::loops)
                .int8("longest_wait_us", tenant -> NANOSECONDS.toMicros(tenant.longestWaitNanos()))
                .constant("obstacle", TenantView::obstacle)
                .constant("size_from", tenant -> tenant.route().sizeSource())
                .int4("write_reserve_percent", tenant -> tenant.route().limits().writeReservePercent())
                .text("held_back", TenantView::heldBack)
                .text("replica", tenant -> tenant.route().tenant().replica());
    }

    private static void addWaits(ShowTable<TenantView> table, String lane, Function<TenantView, Histogram> waits) {
        table.int8(lane + "_wait_p50_us", tenant -> waits.apply(tenant).getValueAtPercentile(50))
                .int8(lane + "_wait_p99_us", tenant -> waits.apply(tenant).getValueAtPercentile(99))
                .int8(lane + "_wait_max_us", tenant -> waits.apply(tenant).getMaxValue());
    }

    static ShowTable<?> pins(ProxyStatus status) {
        List<SocketView> pinned = status.backends().stream()
                .filter(backend -> !backend.pins().isEmpty())
                .toList();
        Map<Long, StatementView> causes = new HashMap<>();
        for (HoldView hold : pinned.isEmpty() ? List.<HoldView>of() : status.holders()) {
            Optional.ofNullable(hold.pinnedBy()).ifPresent(cause -> causes.put(hold.clientId(), cause));
        }
        ShowTable<SocketView> table = new ShowTable<>(pinned)
                .text("database", SocketView::database)
                .text("user", SocketView::user)
                .text("reasons", TenantTables::reasons)
                .int4("client_id", backend -> backend.status().linkedTo())
                .text("application_name", backend -> backend.status().applicationName())
                .int4("server_id", SocketView::id)
                .int4("remote_pid", backend -> backend.wire().pid());
        return QueryTables.withStatement(
                table, backend -> causes.get(backend.status().linkedTo()));
    }

    private static String reasons(SocketView backend) {
        return backend.pins().stream()
                .sorted()
                .map(pin -> pin.name().toLowerCase(Locale.ROOT))
                .collect(joining(","));
    }

    static ShowTable<?> holders(ProxyStatus status) {
        ShowTable<HoldView> table = new ShowTable<HoldView>(status.holders())
                .text("database", row -> row.tenant().database())
                .text("user", row -> row.tenant().role())
                .text("role", row -> row.holder().role())
                .constant("state", row -> row.holder().state())
                .int8(
                        "state_us",
                        row -> NANOSECONDS.toMicros(row.holder().duration().toNanos()))
                .int8("held_us", row -> NANOSECONDS.toMicros(row.held().toNanos()))
                .text("reasons", row -> String.join(",", row.holder().pins()))
                .int4("client_id", HoldView::clientId)
                .text("client_user", HoldView::user)
                .text("addr", HoldView::address)
                .text("application_name", row -> row.holder().application())
                .int4("remote_pid", row -> row.holder().pid())
                .flag("deferrable", HoldView::deferrable)
                .text(
                        "first_query_id",
                        QueryTables.part(
                                HoldView::statement, view -> view.first().hexId()));
        return QueryTables.withStatement(table, HoldView::statement)
                .text("replica", row -> row.tenant().replica());
    }

    static ShowTable<?> connectErrors(List<ConnectErrors.Failure> failures) {
        long now = System.nanoTime();
        return new ShowTable<>(failures)
                .text("database", row -> row.tenant().database())
                .text("user", row -> row.tenant().role())
                .text("role", row -> row.target().role())
                .constant("kind", ConnectErrors.Failure::kind)
                .text("error", ConnectErrors.Failure::message)
                .int8("age_us", row -> NANOSECONDS.toMicros(now - row.at()))
                .text("replica", row -> row.tenant().replica());
    }

    static ShowTable<?> batching(ProxyStatus status) {
        List<DatabaseView> databases = status.databases().stream()
                .filter(database -> !database.name().equals(Directory.CONSOLE))
                .toList();
        return new ShowTable<>(databases)
                .text("database", DatabaseView::name)
                .int8("total_query_count", database -> database.traffic().total(Counter.QUERIES))
                .int8("total_batched_reads", database -> database.traffic().total(Counter.BATCHED_READS))
                .int8("total_shared_reads", database -> database.traffic().total(Counter.SHARED_READS))
                .int8("avg_query_count", database -> database.traffic().average(Counter.QUERIES))
                .int8("avg_batched_reads", database -> database.traffic().average(Counter.BATCHED_READS))
                .int8("avg_shared_reads", database -> database.traffic().average(Counter.SHARED_READS))
                .int8("total_shared_plan_runs", database -> database.traffic().total(Counter.SHARED_PLAN_RUNS))
                .int8("avg_shared_plan_runs", database -> database.traffic().average(Counter.SHARED_PLAN_RUNS));
    }

    static ShowTable<?> fleet(@Nullable FleetStatus fleetStatus) {
        return new ShowTable<FleetStatus>(fleetStatus == null ? List.of() : List.of(fleetStatus))
                .constant("state", FleetStatus::state)
                .int4("instances", FleetStatus::instances)
                .int4("budget", FleetStatus::budget)
                .int4("own_budget", FleetStatus::ownBudget)
                .int4("connections", FleetStatus::connections)
                .int4("strays", FleetStatus::strays)
                .int4("share", FleetStatus::share)
                .int4("work", FleetStatus::work)
                .int4("wanted", FleetStatus::wanted)
                .text(
                        "held_by",
                        row -> ofLimit(row, limit -> limit.kind().name().toLowerCase(Locale.ROOT)))
                .text("held_by_name", row -> ofLimit(row, FleetStatus.Limit::name))
                .int4("held_to", row -> row.limit() == null ? 0 : row.limit().budget());
    }

    private static @Nullable String ofLimit(FleetStatus fleetStatus, Function<FleetStatus.Limit, String> value) {
        return fleetStatus.limit() == null ? null : value.apply(fleetStatus.limit());
    }
}
