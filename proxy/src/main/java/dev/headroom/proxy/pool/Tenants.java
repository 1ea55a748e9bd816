package dev.headroom.proxy.pool;

import dev.headroom.core.admission.Admission;
import dev.headroom.core.failover.Host;
import dev.headroom.core.failover.TargetSessionAttrs;
import dev.headroom.core.replicas.ServerReads;
import dev.headroom.core.settings.CatalogSettings;
import dev.headroom.core.settings.PoolSettings;
import dev.headroom.fleet.Fleet;
import dev.headroom.fleet.locator.Locators;
import dev.headroom.proxy.config.PoolMode;
import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.config.Route;
import dev.headroom.proxy.config.RouteFinder;
import dev.headroom.proxy.config.TenantId;
import dev.headroom.proxy.config.Tuning;
import dev.headroom.proxy.io.Loops;
import dev.headroom.proxy.server.Dialer;
import dev.headroom.sql.catalog.CatalogCache;
import dev.headroom.sql.catalog.StatelessCode;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** All tenants that are loaded, under the limits that span them. Thread-safe. */
public final class Tenants {
    /** Work that recurs. It is given the time. */
    public record Chore(Duration interval, LongConsumer work) {}

    private static final Logger LOG = LoggerFactory.getLogger(Tenants.class);

    public final Admission<TenantId, PooledConnection> admission;
    public final @Nullable Fleet fleet;
    public final RegisteredTenants registry;
    public final ConnectErrors connectErrors = new ConnectErrors();
    /** A name that no client uses, for the pooler's own statements and channel. */
    final String privateName =
            "headroom_" + Integer.toHexString(ThreadLocalRandom.current().nextInt());

    final Supplier<ProxyConfig> config;
    final Loops loops;
    final Dialer dialer;
    final SessionLayer sessions;
    final CatalogCache catalogs;
    public final Tuning tuning;
    private final Balancer balancer;
    private final LoadMeter meter;
    private final MinimumSizes minimums = new MinimumSizes(this);
    private final AtomicLong socketIds = new AtomicLong();

    public Tenants(
            Supplier<ProxyConfig> config,
            Tuning tuning,
            Loops loops,
            Dialer dialer,
            RouteFinder routes,
            SessionLayer sessions) {
        this.sessions = sessions;
        this.config = config;
        this.tuning = tuning;
        this.loops = loops;
        this.dialer = dialer;
        ProxyConfig first = config.get();
        var settings = first.source().settings();
        catalogs = new CatalogCache(new StatelessCode(
                settings.get(CatalogSettings.STATELESS_EXTENSIONS), settings.get(CatalogSettings.STATELESS_FUNCTIONS)));
        registry = new RegisteredTenants(this, routes);
        fleet = Fleet.of(settings, dialer::openFleetConnection);
        admission = new Admission<>(
                first.admission(),
                fleet == null ? null : fleet.budget(),
                ThreadLocalRandom.current().nextLong());
        admission.group(new ConnectionCaps(first.directory())::groupsOf, System.nanoTime());
        limitRunning(first);
        balancer = new Balancer(loops.size());
        meter = new LoadMeter(loops, balancer);
        dialer.onHostMoved(this::followHost);
    }

    private void limitRunning(ProxyConfig latest) {
        admission.running.configure(
                latest.source().settings().get(PoolSettings.LIMIT_RUNNING), Instant.now(), System.nanoTime());
    }

    /** The servers of the tenants that read from replicas. */
    public List<ServerReads> serverReads() {
        return dialer.locators.serverReads();
    }

    /** The pools of all loaded tenants. */
    public List<ServerPool> pools() {
        return admission.pools().stream().map(ServerPool::of).toList();
    }

    Tenant load(Route route) {
        Tenant tenant = ServerPool.of(admission.pool(
                        route.tenant(),
                        route.defaultTenant(),
                        route.limits(),
                        () -> new Tenant(this, route, placement(route)).primary,
                        System.nanoTime()))
                .tenant;
        tenant.routing.follow(route);
        return tenant;
    }

    /** A client in session mode never moves once it has its backend, and has no batches to fill. */
    private LoopPlacement placement(Route route) {
        return tuning.spreadAlways() || route.mode() == PoolMode.SESSION
                ? new LoopPlacement(IntStream.range(0, loops.size()).boxed().toList(), true)
                : balancer.home(route.tenant());
    }

    /** Clients and backends are numbered together, and the console shows the number as an int4. */
    public long nextSocketId() {
        return socketIds.getAndIncrement() % Integer.MAX_VALUE + 1;
    }

    /** The configuration has just changed. */
    public void reconfigured() {
        ProxyConfig latest = config.get();
        dialer.locators.configure(latest.source().settings());
        admission.reconfigure(latest.admission());
        limitRunning(latest);
        admission.group(new ConnectionCaps(latest.directory())::groupsOf, System.nanoTime());
        for (ServerPool pool : pools()) {
            pool.tenant.routing.follow(pool.tenant.route());
            pool.backends().forEach(PooledConnection::recall);
        }
    }

    /** Lets go of a database that a client wants to drop, rename or copy. PostgreSQL waits a few seconds for that. */
    public void retireBackendsOf(String database) {
        pools().stream()
                .filter(pool -> pool.target().database().equals(database))
                .forEach(ServerPool::retire);
    }

    /** The settings that sessions start with have changed, and only new backends have them. */
    public void retireBackends() {
        pools().forEach(ServerPool::retire);
    }

    /** What a clock has to start, all on one thread. */
    public List<Chore> chores() {
        return List.of(
                new Chore(Admission.TICK, this::tick),
                new Chore(Locators.TICK, now -> dialer.locators.tick()),
                new Chore(Duration.ofSeconds(1), now -> refreshHosts()),
                new Chore(ReplicaPools.REVIEW_INTERVAL, now -> ReplicaPools.review(this)));
    }

    private void tick(long now) {
        admission.tick(now);
        meter.tick(now, admission.pools());
    }

    /** Fills the pools that have a minimum size, given where connected clients go, and follows the registry. Called by the clock. */
    public void review(List<Destination> ofClients, Predicate<String> hasClients, long now) {
        minimums.keep(ofClients);
        registry.readIfDue(hasClients, now);
    }

    /** Looks the hosts that are in use up again, if that is due. */
    private void refreshHosts() {
        dialer.resolver.refresh(
                () -> pools().stream().flatMap(Tenants::hostNames).collect(Collectors.toSet()));
    }

    private static Stream<String> hostNames(ServerPool pool) {
        return pool.target().servers().hosts().stream().map(Host::name);
    }

    /** Where a certain kind of server is wanted, a locator sees to this. */
    private void followHost(String host) {
        LOG.info("The host {} has other addresses now", host);
        pools().stream()
                .filter(pool -> pool.target().servers().wanted() == TargetSessionAttrs.ANY
                        && hostNames(pool).anyMatch(host::equals))
                .forEach(ServerPool::leaveAddresses);
    }

    /** Closes every backend, without waiting for the servers to hang up. */
    public void close() {
        admission.close(System.nanoTime());
        dialer.locators.close();
    }
}
