package dev.headroom.spring;

import dev.headroom.core.admission.PoolStats;
import dev.headroom.jdbc.Headroom;
import dev.headroom.jdbc.PoolSaturatedException;
import dev.headroom.jdbc.Tenant;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;

/**
 * Whether the default tenant's server answers. A full pool is healthy: taking a busy instance out of service would only
 * fill the others.
 */
record DatabaseHealth(boolean up, Map<String, Object> details) {
    private static final int PING_SECONDS = 5;

    static DatabaseHealth of(Headroom pools) {
        List<PoolStats> loaded = pools.loadedTenants().stream()
                .flatMap(tenant -> tenant.stats().stream())
                .toList();
        Map<String, Object> details = new LinkedHashMap<>();
        details.put("database", "PostgreSQL");
        details.put("loadedTenants", loaded.size());
        details.put("leased", loaded.stream().mapToInt(PoolStats::leased).sum());
        details.put("waiting", loaded.stream().mapToInt(PoolStats::waiting).sum());
        details.put("overdueWakes", pools.overdueWakes());
        try (Connection connection = leastBusy(pools).getConnection()) {
            return new DatabaseHealth(connection.isValid(PING_SECONDS), details);
        } catch (PoolSaturatedException e) {
            return new DatabaseHealth(true, details);
        } catch (SQLException e) {
            details.put("error", String.valueOf(e.getMessage()));
            return new DatabaseHealth(false, details);
        }
    }

    /** The tenant's own pool also tests any pooler on the way, but a probe must not queue behind requests. */
    private static DataSource leastBusy(Headroom pools) {
        Tenant home = pools.defaultTenant();
        boolean full = home.stats()
                .filter(stats -> stats.leased() >= stats.allowance())
                .isPresent();
        return full ? pools.platform() : home.writes();
    }
}
