package dev.headroom.proxy.pool;

import dev.headroom.core.replicas.Replica;
import dev.headroom.proxy.config.Route;
import dev.headroom.proxy.server.ServerLogin;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Keeps a tenant's pool in step with the configuration: its limits, its target and its minimum. Thread-safe. */
final class Routing {
    private final Tenant tenant;
    volatile Route route;
    private boolean listed;
    private @Nullable ServerLogin keptOpenAs;

    Routing(Tenant tenant, Route first) {
        this.tenant = tenant;
        route = first;
    }

    /**
     * Takes up the latest configuration. A client's own route may date from before a reload, so it counts only where the
     * configuration has none, as for a tenant from a registry.
     */
    synchronized void follow(Route offered) {
        Route latest = tenant.config().directory().route(tenant.id.database(), route.serverUser());
        Replica replica = tenant.id.replica();
        latest = latest == null || replica == null ? latest : latest.on(replica);
        boolean wasListed = listed;
        Route before = route;
        listed = latest != null && latest.tenant().equals(tenant.id);
        if (latest != null && listed) {
            route = latest;
        } else if (tenant.tenants.registry.isCurrent(offered)
                && (offered.target().role().equals(before.target().role())
                        || !Objects.equals(offered.entry(), before.entry()))) {
            route = offered;
        }
        if ((wasListed && !listed)
                || !route.target().equals(before.target())
                || route.readFromReplicas() != before.readFromReplicas()) {
            keepOpenAs(null);
            tenant.retarget();
        }
        tenant.primary.pool().reconfigure(route.limits(), System.nanoTime());
    }

    /** Has the pool fill up to its minimum with this login. Null stops that. */
    synchronized void keepOpenAs(@Nullable ServerLogin login) {
        boolean current = login == null
                || !login.target().role().equals(route.target().role())
                || login.target().equals(route.target());
        if (current && !Objects.equals(login, keptOpenAs)) {
            keptOpenAs = login;
            tenant.primary.pool().keepOpenAs(login, tenant.loopFor(0).index(), System.nanoTime());
        }
    }
}
