package dev.headroom.proxy.config;

import dev.headroom.core.admission.PoolLimits;
import dev.headroom.core.replicas.Replica;
import dev.headroom.core.tenancy.TenantEntry;
import dev.headroom.doctor.sample.PoolSample.SizeSource;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a login leads to.
 *
 * @param defaultTenant outside the residency limit
 * @param serverUser whose secret opens backends: the client's user, unless the database forces one
 * @param parameters startup parameters that the configuration gives every client; a client's own come on top
 * @param maxDatabaseClients for the name that the client asked for; zero for no limit
 * @param maxUserClients for the name that the client logged in with; zero for no limit
 * @param maxStaleness how old the data of the client's reads on replicas may be
 * @param entry null unless it leads to a tenant of the registry
 */
public record Route(
        TenantId tenant,
        boolean defaultTenant,
        PoolLimits limits,
        SizeSource sizeSource,
        PoolMode mode,
        Target target,
        User serverUser,
        boolean forcedUser,
        Map<String, String> parameters,
        ClientTimeouts timeouts,
        int maxDatabaseClients,
        int maxUserClients,
        boolean readFromReplicas,
        Duration maxStaleness,
        @Nullable TenantEntry entry) {

    /** The same login by way of the tenant's pool on a replica, which is outside the residency limit and goes with the tenant. */
    public Route on(Replica replica) {
        return with(tenant.on(replica), limits.onReplica(), readFromReplicas);
    }

    /** The same server and login by way of a pool of one, which is outside the residency limit and keeps nothing open. */
    public Route separate() {
        return with(
                new TenantId(tenant.database(), serverUser.name() + " (auth_query)"),
                new PoolLimits(
                        1,
                        "auth_query",
                        0,
                        limits.maxWaiters(),
                        limits.connectTimeout(),
                        limits.idleTimeout(),
                        Duration.ZERO),
                false);
    }

    private Route with(TenantId pool, PoolLimits own, boolean replicas) {
        return new Route(
                pool,
                true,
                own,
                sizeSource,
                mode,
                target,
                serverUser,
                forcedUser,
                parameters,
                timeouts,
                maxDatabaseClients,
                maxUserClients,
                replicas,
                maxStaleness,
                entry);
    }
}
