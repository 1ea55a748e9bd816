package dev.headroom.jdbc;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.Pool;
import dev.headroom.core.admission.PoolStats;
import java.util.Optional;

record TenantLanes(Pools pools, PoolName pool, LaneDataSource reads, LaneDataSource writes) implements Tenant {
    TenantLanes(Pools pools, PoolName pool) {
        this(pools, pool, new LaneSource(pools, pool, Lane.READ), new LaneSource(pools, pool, Lane.WRITE));
    }

    @Override
    public String name() {
        return pool.name();
    }

    @Override
    public Optional<PoolStats> stats() {
        return Optional.ofNullable(pools.loaded(pool)).map(Pool::stats);
    }

    @Override
    public Optional<TenantLocation> location() {
        return pools.location(pool);
    }

    @Override
    public void retireConnections() {
        Optional.ofNullable(pools.loaded(pool)).ifPresent(loaded -> loaded.retireAll(System.nanoTime()));
        if (pools.replicas != null) {
            pools.replicas.retireAll(pool);
        }
    }

    @Override
    public String toString() {
        return "tenant \"" + pool + "\"";
    }
}
