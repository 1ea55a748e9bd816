package dev.headroom.proxy.admin;

import dev.headroom.core.replicas.ServerReads;
import dev.headroom.core.settings.FleetSettings;
import dev.headroom.doctor.sample.PoolerSample.Cap;
import dev.headroom.doctor.sample.PoolerSample.Cap.Scope;
import dev.headroom.proxy.admin.ProxyStatus.ProcessView;
import dev.headroom.proxy.admin.ProxyStatus.TenantView;
import dev.headroom.proxy.config.DatabaseRow;
import dev.headroom.proxy.config.Directory;
import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.config.TenantId;
import dev.headroom.proxy.session.ClientLimit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/** The limits that span pools: SHOW ADMISSION, RUNNING, REPLICAS and CAPS. */
final class LimitTables {
    private LimitTables() {}

    static ShowTable<?> admission(ProxyStatus status) {
        ProxyConfig config = status.config();
        return new ShowTable<>(List.of(status.process()))
                .text("configuration", row -> config.source().isIni() ? "ini" : "toml")
                .int8("acquire_timeout_us", row -> TimeUnit.MICROSECONDS.convert(config.acquireTimeout()))
                .int4("clients", ProcessView::clients)
                .int4("max_clients", row -> orZero(config.maxClients()))
                .int4("resident", ProcessView::residents)
                .int4("max_resident", row -> orZero(config.admission().maxResident()))
                .int8("loads", row -> row.unloadCounts().loads())
                .int8("evictions", row -> row.unloadCounts().evictions())
                .text("file", row -> config.source().file())
                .int8("refused_clients", row -> status.turnedAway(ClientLimit.PROXY))
                .int8("refused_database_clients", row -> status.turnedAway(ClientLimit.DATABASE))
                .int8("refused_user_clients", row -> status.turnedAway(ClientLimit.USER))
                .text(
                        "fleet_budget",
                        row -> config.source()
                                .settings()
                                .find(FleetSettings.BUDGET)
                                .orElse(null))
                .text("fleet_error", row -> status.fleetError())
                .int4("replica_servers", row -> status.serverReads().size());
    }

    static ShowTable<?> running(ProxyStatus status) {
        return new ShowTable<>(status.running().entrySet())
                .text("server", Map.Entry::getKey)
                .decimal("slow_read_limit", row -> row.getValue().slowReadLimit())
                .int4("slow_reads_running", row -> row.getValue().slowReadsRunning())
                .int4("slow_reads_held", row -> row.getValue().slowReadsHeld())
                .decimal("slowdown", row -> row.getValue().slowdown())
                .limit("write_limit", row -> row.getValue().writeLimit())
                .int4("writes_held", row -> row.getValue().writesHeld())
                .text("reason", row -> row.getValue().reason());
    }

    static ShowTable<?> replicas(ProxyStatus status) {
        return new ShowTable<>(status.serverReads())
                .text("server", ServerReads::server)
                .constant("role", ServerReads::role)
                .constant("state", ServerReads::state)
                .decimal(
                        "lag_ms",
                        row -> row.lag() == null
                                ? Double.NaN
                                : (double) row.lag().toNanos() / 1e6)
                .int8("reads", ServerReads::reads)
                .decimal("read_percent", row -> 100 * row.share())
                .text("detail", ServerReads::detail);
    }

    /** PgBouncer's tables show no limit as zero. */
    private static int orZero(int limit) {
        return limit == Integer.MAX_VALUE ? 0 : limit;
    }

    static ShowTable<?> caps(ProxyConfig config, ProxyStatus status) {
        Map<String, Integer> byDatabase = new TreeMap<>();
        Map<String, Integer> byRole = new TreeMap<>();
        for (TenantView tenant : status.tenants()) {
            TenantId id = tenant.route().tenant();
            if (id.replica() != null) {
                continue;
            }
            byDatabase.merge(id.database(), tenant.pool().connections(), Integer::sum);
            // A role with a cap has pools of its own.
            if (id.role() != null) {
                byRole.merge(id.role(), tenant.pool().connections(), Integer::sum);
            }
        }
        Directory directory = config.directory();
        List<Cap> caps = new ArrayList<>();
        int common = orZero(config.admission().maxConnections());
        caps.add(new Cap(Scope.ALL, "", false, common, status.process().backends()));
        int everyDatabase = config.source().databaseCap();
        byDatabase.forEach((name, used) -> {
            DatabaseRow database = directory.database(name);
            int limit = database == null ? 0 : database.maxConnections();
            caps.add(new Cap(Scope.DATABASE, name, limit != everyDatabase, limit, used));
        });
        int everyRole = config.source().userCap();
        byRole.forEach((name, used) -> {
            int limit = directory.userRow(name).maxConnections();
            caps.add(new Cap(Scope.ROLE, name, limit != everyRole, limit, used));
        });
        caps.removeIf(cap -> cap.limit() == 0);
        return new ShowTable<>(caps)
                .constant("scope", Cap::scope)
                .text("name", Cap::name)
                .flag("own", Cap::own)
                .int4("max_connections", Cap::limit)
                .int4("connections", Cap::used);
    }
}
