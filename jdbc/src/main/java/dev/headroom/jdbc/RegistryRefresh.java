package dev.headroom.jdbc;

import dev.headroom.core.admission.Pool;
import dev.headroom.jdbc.internal.session.Backend;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the loaded tenants' entries again. A busy tenant is never unloaded, and would stay on a database that it has left. */
final class RegistryRefresh {
    private static final Logger LOG = LoggerFactory.getLogger(RegistryRefresh.class);

    private final PoolConfigs configs;
    private final SlotConnections connections;
    private final long intervalNanos;
    private volatile long endedAt = System.nanoTime();
    private volatile boolean running;

    RegistryRefresh(PoolConfigs configs, SlotConnections connections, Duration interval) {
        this.configs = configs;
        this.connections = connections;
        intervalNanos = interval.toNanos();
    }

    /** Called on the clock's thread. */
    void startIfDue(Collection<Pool<Backend>> pools, long now) {
        if (!running && now - endedAt >= intervalNanos) {
            running = true;
            List<Pool<Backend>> named = pools.stream()
                    .filter(pool -> TenantPool.of(pool).name.kind() == PoolName.Kind.NAMED
                            && !pool.connector().isReplica())
                    .toList();
            connections.runInBackground(() -> {
                try {
                    named.forEach(this::refresh);
                } finally {
                    endedAt = System.nanoTime();
                    running = false;
                }
            });
        }
    }

    private void refresh(Pool<Backend> pool) {
        TenantPool tenant = TenantPool.of(pool);
        try {
            PoolConfig config = configs.config(tenant.name);
            if (pool.isLoaded()) {
                tenant.follow(pool, config);
                pool.reconfigure(config.limits(), System.nanoTime());
            }
        } catch (UnknownTenantException e) {
            tenant.remove();
        } catch (SQLException | RuntimeException e) {
            LOG.warn("Tenant \"{}\" keeps its entry, which cannot be read again: {}", tenant.name, e.getMessage());
        }
    }
}
