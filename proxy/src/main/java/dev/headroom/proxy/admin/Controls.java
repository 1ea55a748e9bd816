package dev.headroom.proxy.admin;

import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.pool.PooledConnection;
import dev.headroom.proxy.pool.ServerPool;
import dev.headroom.proxy.pool.Tenants;
import dev.headroom.proxy.session.ClientConnection;
import dev.headroom.proxy.session.Clients;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.SqlState;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** What an operator can do to databases and clients. Any thread but an event loop may call it. */
final class Controls {
    static final ErrorResponse KILLED = ErrorResponse.fatal(SqlState.ADMIN_SHUTDOWN, "admin forced disconnect");

    private final Supplier<ProxyConfig> config;
    private final Tenants tenants;
    private final Clients clients;

    /** A database's own pause outlasts one of all databases. Replaced whole, under the lock. */
    private volatile Set<Scope> paused = Set.of();

    /** The databases that a kill of all has paused. They can be resumed one by one, or together. */
    private final Set<Scope> killedTogether = new HashSet<>();

    Controls(Supplier<ProxyConfig> config, Tenants tenants, Clients clients) {
        this.config = config;
        this.tenants = tenants;
        this.clients = clients;
    }

    /** Requests wait, and backends close as they are released. Returns false if this scope was paused already. */
    synchronized boolean pause(Scope scope) {
        boolean changed = setPaused(Set.of(scope), true);
        pools(scope).forEach(pool -> pool.backends().forEach(PooledConnection::recall));
        return changed;
    }

    /** Returns false if this scope was not paused. */
    synchronized boolean resume(Scope scope) {
        // The server has probably been restarted, so earlier failures say nothing.
        pools(scope).forEach(ServerPool::forgetFailures);
        Set<Scope> resumed = new HashSet<>(scope.database() == null ? killedTogether : Set.of());
        resumed.add(scope);
        killedTogether.removeAll(resumed);
        return setPaused(resumed, false);
    }

    private boolean setPaused(Set<Scope> scopes, boolean on) {
        Set<Scope> next = new HashSet<>(paused);
        if (!(on ? next.addAll(scopes) : next.removeAll(scopes))) {
            return false;
        }
        paused = next;
        tenants.admission.pauseOnly(
                tenant -> next.contains(Scope.ALL) || next.contains(new Scope(tenant.database())), System.nanoTime());
        return true;
    }

    boolean isPaused(Scope scope) {
        return paused.contains(scope);
    }

    /** Whether the server has let go of every backend, which is when a pause is complete. */
    boolean hasNoBackends(Scope scope) {
        return tenants.admission.connections(scope::covers) == 0;
    }

    /** A disabled database takes no new clients. */
    void setDisabled(String database, boolean on) {
        if (on) {
            clients.disabled.add(database);
        } else {
            clients.disabled.remove(database);
        }
    }

    boolean isDisabled(String database) {
        return clients.disabled.contains(database);
    }

    /** The databases that are paused or disabled by name. */
    Set<String> singledOut() {
        Set<String> names = new HashSet<>(clients.disabled);
        for (Scope scope : paused) {
            if (scope.database() != null) {
                names.add(scope.database());
            }
        }
        return names;
    }

    /** Backends close as they are released, and new ones open at once. */
    void reconnect(Scope scope) {
        pools(scope).forEach(ServerPool::reconnect);
    }

    /** Whether the backends that a reconnect or a reload outdated are all gone. */
    boolean hasNoOutdatedBackends(Scope scope) {
        return pools(scope).stream().flatMap(pool -> pool.backends().stream()).noneMatch(PooledConnection::isOutdated);
    }

    /** Pauses, and closes every client and backend without waiting for their transactions. */
    void kill(Scope scope) {
        if (scope.database() == null) {
            pauseThoseInUse();
        } else {
            pause(scope);
        }
        closeClients(connection -> !connection.console && scope.covers(connection.database));
        LoopCalls<ClientConnection> visits = new LoopCalls<>();
        pools(scope)
                .forEach(pool ->
                        pool.backends().forEach(backend -> visits.tell(backend.link, () -> backend.kill(KILLED))));
        visits.await();
    }

    private synchronized void pauseThoseInUse() {
        pauseTogether(Stream.concat(
                        clients.statistics.all().stream().map(stats -> stats.database),
                        pools(Scope.ALL).stream().map(pool -> pool.tenant.id.database()))
                .filter(database -> !config.get().directory().servesConsole(database))
                .filter(database -> !isPaused(new Scope(database))));
    }

    synchronized void pauseTogether(Stream<String> databases) {
        databases.map(Scope::new).forEach(killedTogether::add);
        setPaused(killedTogether, true);
    }

    synchronized boolean wasKilledWithAll(String database) {
        return killedTogether.contains(new Scope(database));
    }

    /** Returns false if there is no such client. */
    boolean killClient(long id) {
        return !closeClients(connection -> connection.id == id).isEmpty();
    }

    private List<ClientConnection> closeClients(Predicate<ClientConnection> which) {
        LoopCalls<ClientConnection> visits = new LoopCalls<>();
        clients.all().stream()
                .filter(which)
                .forEach(connection -> visits.ask(connection.link, () -> {
                    if (!connection.hasLeft()) {
                        connection.handler().close(KILLED);
                    }
                    return Optional.of(connection);
                }));
        return visits.await();
    }

    private List<ServerPool> pools(Scope scope) {
        return tenants.pools().stream()
                .filter(pool -> scope.covers(pool.tenant.id))
                .toList();
    }
}
