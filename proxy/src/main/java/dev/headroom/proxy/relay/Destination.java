package dev.headroom.proxy.relay;

import dev.headroom.core.admission.Pool;
import dev.headroom.proxy.config.Directory;
import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.config.Route;
import dev.headroom.proxy.config.User;
import dev.headroom.proxy.state.Interned;
import dev.headroom.wire.ProtocolException;
import dev.headroom.wire.SqlState;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where a client's requests go under one configuration. It finds the tenant's pool again after an unloading. */
final class Destination {
    private final Relay relay;
    private final ProxyConfig config;
    private final String database;
    private final User user;
    private final Route route;
    private final boolean routeIsListed;
    private final Login login;
    private @Nullable Pool<Backend> pool;

    /** @param routeIsListed false for one from the tenant registry, which a reload leaves as it is */
    Destination(Relay relay, ProxyConfig config, String database, User user, Route route, boolean routeIsListed) {
        this(relay, config, database, user, route, routeIsListed, Login.of(route));
    }

    private Destination(
            Relay relay,
            ProxyConfig config,
            String database,
            User user,
            Route route,
            boolean routeIsListed,
            Login login) {
        this.relay = relay;
        this.config = config;
        this.database = database;
        this.user = user;
        this.route = route;
        this.routeIsListed = routeIsListed;
        this.login = login;
    }

    static ProtocolException noSuchDatabase(String database) {
        return new ProtocolException(SqlState.INVALID_CATALOG_NAME, "no such database: " + database);
    }

    /** This one, or its successor after a reload. */
    @SuppressWarnings("ReferenceEquality") // Each reload brings a new object.
    Destination current() {
        ProxyConfig latest = relay.config();
        return latest == config ? this : under(latest);
    }

    private Destination under(ProxyConfig latest) {
        Directory directory = latest.directory();
        User known = directory.user(user.name());
        if (known == null && config.directory().user(user.name()) != null && !isVouchedFor(latest)) {
            throw new ProtocolException(SqlState.INVALID_AUTHORIZATION, "user \"" + user.name() + "\" may not log in");
        }
        User same = known != null ? known : directory.unlisted(user.name(), null);
        Route listed = directory.route(database, same);
        if (listed == null && routeIsListed) {
            throw noSuchDatabase(database);
        }
        Destination next =
                new Destination(relay, latest, database, same, listed != null ? listed : route, listed != null);
        if (!route.forcedUser() && !next.route.forcedUser()) {
            relay.logins.keyring.carry(login, next.login);
        }
        return next;
    }

    /** Whether the user, though no longer listed, would be looked up and never relied on the list for a secret. */
    private boolean isVouchedFor(ProxyConfig latest) {
        return user.secret() == null && latest.directory().authQuery(database) != null;
    }

    /** The same, by way of backends that are opened with these startup parameters. */
    Destination withParameters(Map<String, String> parameters) {
        Login own = Interned.of(new Login(login.target(), login.user(), parameters));
        relay.logins.keyring.learn(own, relay.logins.keyring.forServer(login));
        return new Destination(relay, config, database, user, route, routeIsListed, own);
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
