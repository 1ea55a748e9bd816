package dev.headroom.doctor.sample;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One pooler process.
 *
 * @param timeout how long a request may wait; zero for ever
 * @param traffic by the name that clients ask for
 * @param maxClients zero for no limit
 * @param residency null for PgBouncer
 * @param budget null without one
 */
public record PoolerSample(
        Dialect dialect,
        Duration timeout,
        List<PoolSample> pools,
        Map<String, Traffic> traffic,
        List<Cap> caps,
        int clients,
        int maxClients,
        @Nullable Residency residency,
        @Nullable Budget budget) {

    /** What is running, and from which kind of file. That decides what its settings are called. */
    public enum Dialect {
        HEADROOM_TOML,
        HEADROOM_INI,
        PGBOUNCER
    }

    /**
     * A limit on the backends of several pools.
     *
     * @param name of the database or role; empty for the common cap
     * @param own whether that name has a limit of its own, and not the one that all have
     */
    public record Cap(Scope scope, String name, boolean own, int limit, int used) {
        public enum Scope {
            ALL,
            DATABASE,
            ROLE
        }

        public boolean covers(PoolId pool) {
            return switch (scope) {
                case ALL -> true;
                case DATABASE -> name.equals(pool.database());
                case ROLE -> name.equals(pool.role());
            };
        }
    }

    /**
     * The named tenants. The totals count from the start of the process.
     *
     * @param evictions times that one was unloaded to make room for another
     */
    public record Residency(int resident, int limit, long loads, long evictions) {}

    /**
     * The fleet's budget, as this instance sees it.
     *
     * @param serving false while it waits for a share, or there is no room for it
     * @param connections the whole fleet's
     * @param share this instance's
     * @param work the places that the instances share for requests
     * @param wanted how many of those their recent peaks add up to
     */
    public record Budget(
            boolean serving, int limit, int instances, int connections, int strays, int share, int work, int wanted) {}

    public int waiting() {
        return pools.stream().mapToInt(PoolSample::waiting).sum();
    }

    public int held() {
        return pools.stream().mapToInt(PoolSample::held).sum();
    }

    public int connections() {
        return pools.stream().mapToInt(PoolSample::connections).sum();
    }
}
