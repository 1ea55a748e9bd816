package dev.headroom.proxy.pool;

import dev.headroom.core.admission.Pool;
import dev.headroom.core.admission.PoolStats;
import dev.headroom.proxy.io.Loops;
import java.lang.management.ManagementFactory;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Measures the loops' processor time and the tenants' requests, and applies what the {@link Balancer} makes of them. */
final class LoadMeter {
    private static final long INTERVAL = TimeUnit.MILLISECONDS.toNanos(250);

    private final Loops loops;
    private final Balancer balancer;
    private final long[] processorTime;
    private Map<Tenant, Long> granted = Map.of();
    private long sampledAt = System.nanoTime();

    LoadMeter(Loops loops, Balancer balancer) {
        this.loops = loops;
        this.balancer = balancer;
        processorTime = new long[loops.size()];
    }

    void tick(long now, Collection<Pool<PooledConnection>> pools) {
        if (now - sampledAt < INTERVAL || loops.size() == 1 || pools.isEmpty()) {
            return;
        }
        double[] load = new double[loops.size()];
        for (int i = 0; i < load.length; i++) {
            long time = ManagementFactory.getThreadMXBean().getThreadCpuTime(loops.threadId(i));
            load[i] = (double) (time - processorTime[i]) / (now - sampledAt);
            processorTime[i] = time;
        }
        sampledAt = now;
        Map<Tenant, Long> totals = new HashMap<>();
        Map<Tenant, Long> recent = new HashMap<>();
        for (Pool<PooledConnection> pool : pools) {
            PoolStats stats = pool.stats();
            long total = stats.grantedReads() + stats.grantedWrites();
            totals.put(ServerPool.of(pool).tenant, total);
            // Clients are placed by their tenant's pool on the primary, wherever they read.
            Tenant tenant = ServerPool.of(pool).tenant;
            Pool<PooledConnection> primary =
                    tenant.id.replica() == null ? pool : tenant.tenants.admission.loaded(tenant.id.on(null));
            if (primary != null) {
                recent.merge(ServerPool.of(primary).tenant, total - granted.getOrDefault(tenant, 0L), Long::sum);
            }
        }
        granted = totals;
        if (balancer.sample(load)) {
            balancer.place(recent).forEach(Tenant::place);
        }
    }
}
