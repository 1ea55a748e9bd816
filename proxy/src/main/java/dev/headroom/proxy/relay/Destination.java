package dev.headroom.proxy.relay;

import dev.headroom.core.admission.Pool;
import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.config.Route;
import dev.headroom.proxy.config.User;
import dev.headroom.wire.ProtocolException;
import dev.headroom.wire.SqlState;
import org.jspecify.annotations.Nullable;

/** Where a client's requests go under one configuration. It finds the tenant's pool again after an unloading. */
final class Destination {
    private final Relay relay;
    private final ProxyConfig config;
    private final String database;
    private final User user;
    private final Route route;
    private final Login login;
    private @Nullable Pool<Backend> pool;

    Destination(Relay relay, ProxyConfig config, String database, String userName) {
        this.relay = relay;
        this.config = config;
        this.database = database;
        User known = config.directory().user(userName);
        if (known == null) {
            throw new ProtocolException(SqlState.INVALID_AUTHORIZATION, "user \"" + userName + "\" may not log in");
        }
        Route found = config.directory().route(database, known);
        if (found == null) {
            throw new ProtocolException(SqlState.INVALID_CATALOG_NAME, "no such database: " + database);
        }
        user = known;
        route = found;
        login = Login.of(found);
    }

    /** This one, or its successor after a reload. */
    @SuppressWarnings("ReferenceEquality") // Each reload brings a new object.
    Destination current() {
        ProxyConfig latest = relay.config();
        return latest == config ? this : new Destination(relay, latest, database, user.name());
    }

    ProxyConfig config() {
        return config;
    }

    User user() {
        return user;
    }

    Route route() {
        return route;
    }

    Login login() {
        return login;
    }

    /** Loads the tenant if need be. */
    Pool<Backend> pool() {
        if (pool == null || !pool.isLoaded()) {
            pool = relay.load(route);
        }
        return pool;
    }

    Tenant tenant() {
        return Tenant.of(pool());
    }

    long deadline(long now) {
        return now
                + (config.acquireTimeout().isZero()
                        ? Long.MAX_VALUE / 4
                        : config.acquireTimeout().toNanos());
    }
}
