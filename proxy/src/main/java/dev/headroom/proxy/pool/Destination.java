package dev.headroom.proxy.pool;

import static java.util.Objects.requireNonNull;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.Pool;
import dev.headroom.core.admission.Slot;
import dev.headroom.core.replicas.Replica;
import dev.headroom.fleet.locator.ReplicaSet;
import dev.headroom.proxy.config.Directory;
import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.config.Route;
import dev.headroom.proxy.config.User;
import dev.headroom.proxy.io.Loop;
import dev.headroom.proxy.server.ServerLogin;
import dev.headroom.wire.ProtocolException;
import dev.headroom.wire.SqlState;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where a client's requests go under one configuration. It finds the tenant's pool again after an unloading. */
public final class Destination {
    private final Tenants tenants;
    private final ProxyConfig config;
    private final String database;
    private final User user;
    private final Route route;
    private final boolean unproved;
    private final ServerLogin login;

    /** Without startup parameters. The keyring keeps a secret for as long as this is held. */
    private final ServerLogin plain;

    private final @Nullable ReplicaSet replicas;

    private @Nullable ServerPool server;
    private List<Destination> onReplicas = List.of();

    /**
     * @param unproved nothing vouches for the user's name, so it must never reach the server
     * @throws ProtocolException if it would
     */
    public Destination(Tenants tenants, ProxyConfig config, String database, User user, Route route, boolean unproved) {
        this(tenants, config, database, user, route, unproved, Map.of());
    }

    private Destination(
            Tenants tenants,
            ProxyConfig config,
            String database,
            User user,
            Route route,
            boolean unproved,
            Map<String, String> parameters) {
        if (unproved && !route.forcedUser()) {
            throw new ProtocolException(
                    SqlState.CONFIG_FILE_ERROR,
                    "bouncer config error: auth_type = any needs a database that sets its user");
        }
        this.tenants = tenants;
        this.config = config;
        this.database = database;
        this.user = user;
        this.route = route;
        this.unproved = unproved;
        plain = ServerLogin.of(route);
        login = plain.with(parameters);
        replicas = tenants.dialer.replicasOf(route);
    }

    public static ProtocolException noSuchDatabase(String database) {
        return new ProtocolException(SqlState.INVALID_CATALOG_NAME, "no such database: " + database);
    }

    /** This one, or its successor after a reload or a change in the registry. */
    @SuppressWarnings("ReferenceEquality") // Each reload brings a new object.
    public Destination current() {
        ProxyConfig latest = tenants.config.get();
        return latest == config && !hasLeftRegistry() ? this : under(latest);
    }

    private Destination under(ProxyConfig latest) {
        Directory directory = latest.directory();
        User same = vouching().userUnder(directory, database);
        Route listed = directory.route(database, same);
        Route registered = tenants.registry.latestOf(route);
        Route renewed = listed != null || registered == null ? listed : directory.renew(registered, same);
        if (renewed == null) {
            throw noSuchDatabase(database);
        }
        Destination next = new Destination(tenants, latest, database, same, renewed, unproved, login.parameters());
        if (!route.forcedUser() && !next.route.forcedUser()) {
            tenants.dialer.keyring.carry(plain, next.plain);
        }
        return next;
    }

    /**
     * What a client's login rested on, which decides whether it stands under another configuration.
     *
     * @param unproved nothing vouches for the name
     */
    public record Vouching(String user, boolean listed, boolean hasSecret, boolean unproved) {
        /** A user who is no longer listed may stay if it would be looked up, and never relied on the list for a secret. */
        public User userUnder(Directory directory, String database) {
            User known = directory.user(user);
            if (known == null && listed && (hasSecret || directory.authQuery(database) == null)) {
                throw new ProtocolException(SqlState.INVALID_AUTHORIZATION, "user \"" + user + "\" may not log in");
            }
            return known != null ? known : directory.unlisted(user, null);
        }
    }

    public Vouching vouching() {
        return new Vouching(user.name(), config.directory().user(user.name()) != null, user.secret() != null, unproved);
    }

    /** The same, by way of backends that are opened with these startup parameters. */
    public Destination withParameters(Map<String, String> parameters) {
        return new Destination(tenants, config, database, user, route, unproved, parameters);
    }

    /** The same, for a client that logs in with these settings. */
    public Destination openedWith(Map<String, String> settings) {
        Map<String, String> needed = new HashMap<>(settings);
        needed.keySet().retainAll(ServerLogin.ONLY_AT_START);
        return needed.isEmpty() ? this : withParameters(Map.copyOf(needed));
    }

    /** Null unless its reads may go to replicas. */
    public @Nullable ReplicaSet replicas() {
        return replicas;
    }

    /** The same login, by way of the tenant's pool on a replica. */
    public Destination on(Replica replica) {
        for (Destination known : onReplicas) {
            if (replica.equals(known.route.tenant().replica())) {
                return known;
            }
        }
        Destination made =
                new Destination(tenants, config, database, user, route.on(replica), unproved, login.parameters());
        onReplicas = Stream.concat(
                        onReplicas.stream()
                                .filter(known -> !requireNonNull(
                                                known.route.tenant().replica())
                                        .isGone()),
                        Stream.of(made))
                .toList();
        return made;
    }

    /** Null unless it is loaded. Any thread may ask. */
    public @Nullable Pool<PooledConnection> poolOn(Replica replica) {
        return tenants.admission.loaded(route.tenant().on(replica));
    }

    /** Whether both lead to one server as one user. */
    @SuppressWarnings("ReferenceEquality") // Logins are interned.
    public boolean leadsSameWayAs(Destination other) {
        return plain == other.plain;
    }

    public ProxyConfig config() {
        return config;
    }

    public User user() {
        return user;
    }

    public Route route() {
        return route;
    }

    public ServerLogin login() {
        return login;
    }

    /** Whether {@link #server} would have nothing to load. */
    public boolean isLoaded() {
        return tenants.admission.loaded(route.tenant()) != null;
    }

    /** The server that its requests go to. Loads the tenant if need be. */
    public ServerPool server() {
        if (server == null || !server.pool().isLoaded()) {
            server = tenants.load(route).primary;
        }
        return server;
    }

    /** Whether the registry has replaced or removed the entry that it follows. */
    public boolean hasLeftRegistry() {
        return !tenants.registry.isCurrent(route);
    }

    /** A backend that is idle, if the lane has room and nobody is ahead. See {@link BackendWait#isAtHand}. */
    public @Nullable Slot<PooledConnection> tryAcquire(Lane lane, Loop loop, Object preferred, long now) {
        return server().pool().tryAcquire(lane, login, loop.index(), preferred, now);
    }

    public long deadline(long now) {
        Duration wait = route.timeouts().queue();
        return now + (wait.isZero() ? Long.MAX_VALUE / 4 : wait.toNanos());
    }
}
