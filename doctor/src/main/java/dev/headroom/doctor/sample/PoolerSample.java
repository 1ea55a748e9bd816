package dev.headroom.doctor.sample;

import dev.headroom.core.fleet.FleetStatus;
import dev.headroom.core.replicas.ServerReads;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One pooler process.
 *
 * @param file the name of its configuration file, or null if it has none
 * @param timeout how long a request may wait; zero for ever
 * @param traffic by the name that clients ask for
 * @param connectErrors empty for PgBouncer, whose console has none
 * @param residency null for PgBouncer
 * @param share null without a budget, or while it cannot reach the fleet
 * @param fleetError why it cannot, or else null
 * @param servers empty unless reads go to replicas
 */
public record PoolerSample(
        Dialect dialect,
        @Nullable String file,
        Duration timeout,
        List<PoolSample> pools,
        Map<String, DatabaseTraffic> traffic,
        List<Cap> caps,
        Clients clients,
        List<ConnectError> connectErrors,
        @Nullable Residency residency,
        @Nullable Share share,
        @Nullable String fleetError,
        List<ServerReads> servers) {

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
     * Its clients. Those that were turned away count from the start of the process, and only Headroom counts them.
     *
     * @param limit zero for none
     * @param refused at that limit
     * @param refusedByDatabase at max_db_client_connections
     * @param refusedByUser at max_user_client_connections
     */
    public record Clients(int connected, int limit, long refused, long refusedByDatabase, long refusedByUser) {}

    /**
     * A fleet's budget.
     *
     * @param auto whether it follows the server's limits
     * @param connections the whole fleet's
     * @param strays those of them that belong to no instance
     * @param work the connections that the instances share for requests
     * @param wanted how many of those their recent peaks add up to
     */
    public record Budget(int limit, boolean auto, int instances, int connections, int strays, int work, int wanted) {}

    /**
     * This instance's part of the budget.
     *
     * @param serving false while it waits for its connections, or there is no room for it
     * @param heldBy null unless a narrower limit than the budget holds it back
     */
    public record Share(
            Budget budget,
            boolean serving,
            int connections,
            @Nullable Narrower heldBy) {}

    /**
     * A limit on only some of a fleet's instances.
     *
     * @param name the role's or the database's
     * @param connections what those instances may use of it
     */
    public record Narrower(FleetStatus.Limit.Kind kind, String name, int connections) {}

    public @Nullable Budget budget() {
        return share == null ? null : share.budget;
    }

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
