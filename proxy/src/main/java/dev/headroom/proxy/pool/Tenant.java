package dev.headroom.proxy.pool;

import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.config.Route;
import dev.headroom.proxy.config.TenantId;
import dev.headroom.proxy.io.LogText;
import dev.headroom.proxy.io.Loop;
import dev.headroom.sql.catalog.Catalog;
import dev.headroom.wire.Frames;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One database as clients know it, while it is loaded: its catalog, and its server with the pool there. Thread-safe. */
public final class Tenant {
    private static final Logger LOG = LoggerFactory.getLogger(Tenant.class);
    private static final long WARNING_INTERVAL = TimeUnit.SECONDS.toNanos(5);

    public final Tenants tenants;
    public final TenantId id;
    /** Stands for the tenant in a hash. */
    public final long salt = ThreadLocalRandom.current().nextLong();

    public final SessionLayer.Shared shared;
    final ServerPool primary;
    final Routing routing;
    private volatile Catalog catalog;
    private volatile LoopPlacement placement;
    private volatile long nextWarning = System.nanoTime();

    Tenant(Tenants tenants, Route route, LoopPlacement placement) {
        this.tenants = tenants;
        this.placement = placement;
        id = route.tenant();
        shared = tenants.sessions.newTenant();
        routing = new Routing(this, route);
        primary = new ServerPool(this);
        catalog = catalogOf(route);
    }

    private Catalog catalogOf(Route route) {
        return tenants.catalogs.of(
                List.of(route.target().servers(), route.target().database()), route.readFromReplicas());
    }

    public Catalog catalog() {
        return catalog;
    }

    /** Under the latest configuration. */
    public Route route() {
        return routing.route;
    }

    public ProxyConfig config() {
        return tenants.config.get();
    }

    /** The loop that serves the client with this number. */
    public Loop loopFor(int client) {
        return tenants.loops.get(placement.loopFor(client));
    }

    public int countOfLoops() {
        return placement.loops().size();
    }

    void place(LoopPlacement loops) {
        if (!placement.fixed()) {
            placement = loops;
        }
    }

    /** Its name leads to another database from now on. */
    void retarget() {
        catalog = catalogOf(route());
        primary.retarget();
    }

    /** Idle clients may still point here, so what is large goes now. */
    void unloaded() {
        catalog = catalogOf(route());
        shared.backendsRetired();
    }

    /** For what is said once. It may quote raw names. */
    public void advise(String message) {
        LOG.warn("Tenant {}: {}", this, LogText.printable(Frames.fromRaw(message)));
    }

    /** For trouble that comes in floods. */
    public void warn(String message) {
        long now = System.nanoTime();
        if (now - nextWarning >= 0) {
            nextWarning = now + WARNING_INTERVAL;
            LOG.warn("Tenant {}: {}", this, LogText.printable(message));
        }
    }

    @Override
    public String toString() {
        return LogText.printable(id.toString());
    }
}
