package dev.headroom.proxy.session;

import dev.headroom.core.admission.Slot;
import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.config.Route;
import dev.headroom.proxy.config.Tuning;
import dev.headroom.proxy.io.Link;
import dev.headroom.proxy.io.Loops;
import dev.headroom.proxy.pool.Destination;
import dev.headroom.proxy.pool.PooledConnection;
import dev.headroom.proxy.pool.SessionLayer;
import dev.headroom.proxy.pool.Tenants;
import dev.headroom.proxy.server.ServerConnection;
import dev.headroom.proxy.stats.DatabaseStats;
import dev.headroom.proxy.stats.Statistics;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.ProtocolException;
import dev.headroom.wire.SqlState;
import dev.headroom.wire.StartupPacket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** All clients, under the limits on their number. Thread-safe. Only arriving and leaving take its lock. */
public final class Clients {
    static final ErrorResponse NO_MORE_WORK = ErrorResponse.fatal(SqlState.ADMIN_SHUTDOWN, "server shutting down");
    /** What a client gets that had connected, but not logged in, when the listener closed. Few would try again. */
    public static final Duration GRACE = Duration.ofSeconds(1);

    public static final SessionLayer LAYER = new SessionLayer() {
        @Override
        public Shared newTenant() {
            return new TenantState();
        }

        @Override
        public PooledConnection newBackend(
                Slot<PooledConnection> slot, ServerConnection connection, Map<String, String> connectSettings) {
            return new Backend(slot, connection, connectSettings);
        }
    };

    /** The console is needed most when the proxy is full. */
    private static final int SPARE_FOR_CONSOLE = 32;

    public final DescriptorBudget descriptors;
    public final Statistics statistics;
    public final QueryTracking queries;
    /** The databases that take no new clients. */
    public final Set<String> disabled = ConcurrentHashMap.newKeySet();

    final Supplier<ProxyConfig> config;
    final CancelKeys cancelKeys;
    final List<LoopCaches> loopCaches;
    volatile @Nullable Shutdown shutdown;
    private volatile long shutdownSince;
    private final LongSupplier ids;
    private final Map<Long, ClientConnection> byId = new ConcurrentHashMap<>();
    private final Set<ClientConnection> watched = ConcurrentHashMap.newKeySet();
    private final Map<String, Integer> byUser = new HashMap<>();
    private final Map<ClientLimit, Long> turnedAway = new EnumMap<>(ClientLimit.class);
    private int consoles;
    private int expected;

    public Clients(Supplier<ProxyConfig> config, Tuning tuning, Loops loops, Tenants tenants) {
        this.config = config;
        ids = tenants::nextSocketId;
        descriptors = new DescriptorBudget(tenants.admission);
        statistics = new Statistics(loops.size());
        queries = new QueryTracking(config.get(), loops.size());
        cancelKeys = new CancelKeys(() -> config.get().peering().id());
        loopCaches = LoopCaches.of(loops, tuning);
        tenants.registry.onChange(name -> all().stream()
                .filter(client -> client.database.equals(name))
                .forEach(client -> visit(client, ClientConnection::reconfigured)));
    }

    /** How many clients may be connected: the setting, unless there are too few file descriptors for that. */
    public int limit() {
        return Math.min(config.get().maxClients(), descriptors.clients);
    }

    /** Throws {@link ProtocolException} if there is no room, or the proxy is shutting down. */
    public synchronized ClientConnection take(Link link, StartupPacket packet) {
        ClientConnection connection = newConnection(link, packet);
        int limit = limit();
        if (!connection.console && !admitsDuringShutdown(link)) {
            throw new ProtocolException(SqlState.CANNOT_CONNECT_NOW, NO_MORE_WORK.message());
        }
        if (byId.size() >= limit && (!connection.console || consoles >= SPARE_FOR_CONSOLE)) {
            turnedAway.merge(ClientLimit.PROXY, 1L, Long::sum);
            throw new ProtocolException(
                    SqlState.TOO_MANY_CONNECTIONS,
                    "no more connections allowed (max_client_conn): "
                            + (limit < config.get().maxClients()
                                    ? "the pooler has file descriptors for " + limit + " clients; "
                                            + DescriptorBudget.REMEDY
                                    : "proxy.max_clients is " + limit));
        }
        byId.put(connection.id, connection);
        consoles += connection.console ? 1 : 0;
        return connection;
    }

    private ClientConnection newConnection(Link link, StartupPacket packet) {
        long id = ids.getAsLong();
        while (byId.containsKey(id)) {
            id = ids.getAsLong();
        }
        return new ClientConnection(this, id, link, packet);
    }

    /**
     * Whether a client of an older process would be within the limits here. If so it counts against the next, whatever
     * their databases and users, until it is {@linkplain #expectOneFewer no longer expected}.
     */
    public synchronized boolean expect(String database, String user, Route route) {
        boolean fits = shutdown == null
                && byId.size() + expected < limit()
                && !isFull(statistics.clients(database) + expected, route.maxDatabaseClients())
                && !isFull(byUser.getOrDefault(user, 0) + expected, route.maxUserClients());
        expected += fits ? 1 : 0;
        return fits;
    }

    public synchronized void expectOneFewer() {
        expected--;
    }

    /** Takes a client that was {@linkplain #expect expected}. The older process has let go of it since. */
    synchronized ClientConnection adopt(Link link, StartupPacket packet, Destination destination, byte[] cancelKey) {
        ClientConnection connection = newConnection(link, packet);
        byId.put(connection.id, connection);
        cancelKeys.adopt(connection, cancelKey);
        connection.place(destination, count(connection, connection.database));
        return connection;
    }

    /** A TCP client came before its listener closed. The Unix socket stays open, for the console. */
    private boolean admitsDuringShutdown(Link link) {
        Shutdown form = shutdown;
        boolean tcp = !link.addresses.isUnix();
        return form == null
                || (form == Shutdown.WAIT_FOR_CLIENTS && tcp)
                || (form == Shutdown.DRAIN && (tcp || System.nanoTime() - shutdownSince < GRACE.toNanos()));
    }

    /** A limit of zero is none. */
    synchronized DatabaseStats enter(
            ClientConnection connection, String database, int maxDatabaseClients, int maxUserClients) {
        if (disabled.contains(database)) {
            throw new ProtocolException(SqlState.CANNOT_CONNECT_NOW, "database \"" + database + "\" is disabled");
        }
        requireRoom(
                statistics.clients(database), maxDatabaseClients, ClientLimit.DATABASE, "max_db_client_connections");
        requireRoom(
                byUser.getOrDefault(connection.user, 0),
                maxUserClients,
                ClientLimit.USER,
                "max_user_client_connections");
        return count(connection, database);
    }

    private DatabaseStats count(ClientConnection connection, String database) {
        byUser.merge(connection.user, 1, Integer::sum);
        return statistics.enter(database);
    }

    private static boolean isFull(int clients, int limit) {
        return limit > 0 && clients >= limit;
    }

    private void requireRoom(int clients, int limit, ClientLimit whose, String setting) {
        if (isFull(clients, limit)) {
            turnedAway.merge(whose, 1L, Long::sum);
            throw new ProtocolException(
                    SqlState.TOO_MANY_CONNECTIONS,
                    "client connections exceeded (%s): the limit is %d".formatted(setting, limit));
        }
    }

    synchronized void leave(ClientConnection connection, @Nullable DatabaseStats entered) {
        byId.remove(connection.id);
        watched.remove(connection);
        consoles -= connection.console ? 1 : 0;
        if (entered != null) {
            byUser.computeIfPresent(connection.user, (user, count) -> count == 1 ? null : count - 1);
            statistics.leave(entered);
        }
    }

    public synchronized long turnedAway(ClientLimit limit) {
        return turnedAway.getOrDefault(limit, 0L);
    }

    public synchronized int countOutsideConsole() {
        return byId.size() - consoles;
    }

    /** How many clients each user has. */
    public synchronized Map<String, Integer> byUser() {
        return Map.copyOf(byUser);
    }

    /** Called on the client's loop. A client with no timeout and no minimum to keep up costs the clock nothing. */
    void watch(ClientConnection connection, boolean on) {
        if (on && !connection.hasLeft()) {
            watched.add(connection);
        } else {
            watched.remove(connection);
        }
    }

    /** A live view. */
    public Collection<ClientConnection> all() {
        return byId.values();
    }

    /** The client that a cancel request with this key is for, if it is here. */
    public @Nullable ClientConnection withKey(byte[] key) {
        return cancelKeys.find(key);
    }

    /** Enforces the timeouts that may have run out. Returns where the clients go that keep up a pool's minimum size. */
    public List<Destination> review(long now) {
        List<Destination> minimums = new ArrayList<>();
        for (ClientConnection client : watched) {
            if (client.isDue(now)) {
                visit(client, ClientConnection::enforceTimeouts);
            }
            Destination to = client.keepsMinimum();
            if (to != null) {
                minimums.add(to);
            }
        }
        descriptors.review(config.get());
        return minimums;
    }

    /** Refuses new clients and tells the others, without waiting for them. */
    public void shutDown(Shutdown form) {
        shutdownSince = System.nanoTime();
        shutdown = form;
        all().forEach(client -> visit(client, present -> present.handler().shuttingDown(form)));
    }

    /** Does not wait. */
    public void closeAll() {
        shutdown = Shutdown.IMMEDIATE;
        all().forEach(client -> visit(client, present -> present.handler().close(Backend.SHUTTING_DOWN)));
    }

    private static void visit(ClientConnection client, Consumer<ClientConnection> action) {
        client.link.execute(() -> {
            if (!client.hasLeft()) {
                action.accept(client);
            }
        });
    }
}
