package dev.headroom.proxy.admin;

import static java.util.Comparator.comparing;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.OpenFailure;
import dev.headroom.core.admission.Pool;
import dev.headroom.core.admission.PoolStats;
import dev.headroom.core.admission.UnloadCounts;
import dev.headroom.core.fleet.FleetStatus;
import dev.headroom.core.metrics.RunningMetrics;
import dev.headroom.core.queries.QueryRow;
import dev.headroom.core.replicas.ServerReads;
import dev.headroom.core.running.RunningStatus;
import dev.headroom.doctor.sample.PoolSample.Obstacle;
import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.config.Route;
import dev.headroom.proxy.pool.ConnectErrors;
import dev.headroom.proxy.pool.Pin;
import dev.headroom.proxy.pool.PooledConnection;
import dev.headroom.proxy.pool.ServerPool;
import dev.headroom.proxy.pool.Tenants;
import dev.headroom.proxy.server.Dialer;
import dev.headroom.proxy.server.PeerCancels;
import dev.headroom.proxy.server.Resolver;
import dev.headroom.proxy.session.ClientConnection;
import dev.headroom.proxy.session.ClientLimit;
import dev.headroom.proxy.session.Clients;
import dev.headroom.proxy.session.HoldView;
import dev.headroom.proxy.session.SocketView;
import dev.headroom.proxy.stats.CounterSnapshot;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** What the proxy is doing, as values. Any thread but an event loop may ask. */
public final class ProxyStatus {
    /** A database, with the latest login's route for each role that has served it. */
    record DatabaseView(String name, int clients, List<Route> routes, CounterSnapshot traffic) {}

    /**
     * A loaded tenant. Its wait times are in microseconds, and are copied when asked for.
     *
     * @param heldBack null unless all of its waiters wait for their turn to run, and empty if the server's limit is not why
     */
    record TenantView(
            Route route,
            PoolStats pool,
            Map<Pin, Integer> pins,
            Function<Lane, Histogram> waits,
            int loops,
            long longestWaitNanos,
            Obstacle obstacle,
            @Nullable String heldBack) {}

    /** What spans tenants. The clients are those outside the console. */
    public record ProcessView(int clients, int backends, int residents, UnloadCounts unloadCounts) {}

    private static final Comparator<SocketView> ORDER =
            comparing(SocketView::database).thenComparing(SocketView::user).thenComparingLong(SocketView::id);

    private final Supplier<ProxyConfig> config;
    private final Dialer dialer;
    private final Tenants tenants;
    private final Clients clients;

    ProxyStatus(Supplier<ProxyConfig> config, Dialer dialer, Tenants tenants, Clients clients) {
        this.config = config;
        this.dialer = dialer;
        this.tenants = tenants;
        this.clients = clients;
    }

    public ProxyConfig config() {
        return config.get();
    }

    List<SocketView> clients() {
        LoopCalls<SocketView> visits = new LoopCalls<>();
        for (ClientConnection connection : clients.all()) {
            visits.ask(connection.link, () -> connection.hasLeft() ? Optional.empty() : Optional.of(connection.view()));
        }
        return visits.await().stream().sorted(ORDER).toList();
    }

    /** Those that are closing are left out. */
    List<SocketView> backends() {
        List<SocketView> views = new ArrayList<>();
        LoopCalls<SocketView> visits = new LoopCalls<>();
        for (ServerPool pool : tenants.pools()) {
            pool.ids.forEach((slot, id) -> {
                PooledConnection backend = slot.connectionIfOpen();
                if (backend == null) {
                    views.add(SocketView.opening(slot, id));
                } else {
                    visits.ask(
                            backend.link,
                            () -> backend.isUsable() ? Optional.of(SocketView.of(backend, id)) : Optional.empty());
                }
            });
        }
        views.addAll(visits.await());
        views.sort(ORDER);
        return views;
    }

    /** Those that have had clients, by name. */
    List<DatabaseView> databases() {
        long now = System.nanoTime();
        return clients.statistics.all().stream()
                .map(stats -> new DatabaseView(
                        stats.database,
                        clients.statistics.clients(stats.database),
                        List.copyOf(stats.routes.values()),
                        clients.statistics.read(stats, now)))
                .sorted(comparing(DatabaseView::name))
                .toList();
    }

    Map<String, Integer> clientsByUser() {
        return clients.byUser();
    }

    List<TenantView> tenants() {
        return tenants.admission.pools().stream()
                .sorted(comparing(Pool::name))
                .map(ProxyStatus::tenant)
                .toList();
    }

    private static TenantView tenant(Pool<PooledConnection> pool) {
        ServerPool server = ServerPool.of(pool);
        return new TenantView(
                server.tenant.route(),
                pool.stats(),
                server.pins.snapshot(),
                pool::waitTimes,
                server.tenant.countOfLoops(),
                pool.isWaitedFor() ? pool.longestWaitNanos(System.nanoTime()) : 0,
                obstacle(pool),
                pool.isWaitedFor() && !pool.hasWaiters()
                        ? pool.running().limit().status().reason()
                        : null);
    }

    private static Obstacle obstacle(Pool<PooledConnection> pool) {
        if (pool.isPaused()) {
            return Obstacle.PAUSED;
        }
        OpenFailure failure = pool.openFailure();
        if (failure == null) {
            return Obstacle.NONE;
        }
        return failure == OpenFailure.SERVER_FULL ? Obstacle.SERVER_FULL : Obstacle.UNREACHABLE;
    }

    /** The backends that clients have. */
    public List<HoldView> holders() {
        LoopCalls<HoldView> visits = new LoopCalls<>();
        for (ServerPool pool : tenants.pools()) {
            pool.backends().forEach(backend -> visits.ask(backend.link, () -> HoldView.of(backend)));
        }
        return visits.await().stream()
                .sorted(comparing((HoldView hold) -> hold.tenant().database()).thenComparingLong(HoldView::clientId))
                .toList();
    }

    /** How many backends are held now by each row of the statistics about queries. */
    Map<QueryRow.Key, Long> holding(QueryRow.By by) {
        return holders().stream()
                .flatMap(hold -> Stream.ofNullable(hold.statement()))
                .flatMap(view -> QueryRow.Key.allOf(by, view.caller(), view.query(), view.tags()).stream())
                .collect(Collectors.groupingBy(key -> key, Collectors.counting()));
    }

    /** By server. */
    public Map<String, RunningStatus> running() {
        return RunningMetrics.byServer(tenants.admission);
    }

    public List<ServerReads> serverReads() {
        return tenants.serverReads();
    }

    public ProcessView process() {
        return new ProcessView(
                clients.countOutsideConsole(),
                tenants.admission.connections(),
                tenants.admission.residents(),
                tenants.admission.unloadCounts());
    }

    public long turnedAway(ClientLimit limit) {
        return clients.turnedAway(limit);
    }

    List<ConnectErrors.Failure> connectErrors() {
        return tenants.connectErrors.recent();
    }

    /** How many backends are pinned, by reason. */
    public Map<Pin, Integer> pins() {
        Map<Pin, Integer> total = new EnumMap<>(Pin.class);
        tenants.pools()
                .forEach(pool -> pool.pins.snapshot().forEach((pin, count) -> total.merge(pin, count, Integer::sum)));
        return total;
    }

    /** Null if there is no fleet budget, or while the instance cannot reach the server. */
    @Nullable
    FleetStatus fleetStanding() {
        return tenants.fleet == null ? null : tenants.fleet.fleetStatus();
    }

    /** Why the fleet's control connection failed. Null while there is one, before the first attempt, and with no budget. */
    @Nullable
    String fleetError() {
        Exception cause = tenants.fleet == null || tenants.fleet.fleetStatus() != null
                ? null
                : tenants.fleet.budget().shortage().cause();
        return cause == null ? null : ConnectErrors.messageOf(cause);
    }

    List<Resolver.Known> names() {
        return dialer.resolver.known();
    }

    PeerCancels.Counts cancelsFor(int peer) {
        return dialer.peers.counts(peer);
    }
}
