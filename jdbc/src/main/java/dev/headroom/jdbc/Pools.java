package dev.headroom.jdbc;

import dev.headroom.core.admission.Admission;
import dev.headroom.core.admission.Pool;
import dev.headroom.core.admission.Slot;
import dev.headroom.core.metrics.FleetMetrics;
import dev.headroom.core.metrics.MetricValues;
import dev.headroom.core.metrics.PoolMetrics;
import dev.headroom.core.metrics.ReplicaMetrics;
import dev.headroom.core.metrics.TenantTotals;
import dev.headroom.core.settings.JdbcSettings;
import dev.headroom.core.settings.PoolSettings;
import dev.headroom.core.settings.Settings;
import dev.headroom.fleet.Fleet;
import dev.headroom.jdbc.PoolName.Kind;
import dev.headroom.jdbc.internal.metrics.MetricSource;
import dev.headroom.jdbc.internal.queries.QueryTracker;
import dev.headroom.jdbc.internal.session.Backend;
import dev.headroom.jdbc.internal.session.SequenceUsage;
import dev.headroom.jdbc.internal.threads.Clock;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Loads tenants into admission, and owns the threads that all pools share. */
final class Pools implements MetricSource {
    private static final long UPKEEP_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    final Clock clock = new Clock();
    final QueryTracker queries;
    /** Null unless reads may go to replicas. */
    final @Nullable ReplicaPools replicas;

    volatile WaitStrategy waiting = ParkedWaiter::await;
    private final Settings settings;
    private final PoolConfigs configs;
    private final Admission<PoolName, Backend> admission;
    private final TenantTotals<Backend> totals;
    private final FirstLoads firstLoads;
    private final SlotConnections connections = new SlotConnections();
    private final Leaks leaks;
    private final @Nullable RegistryRefresh refresh;
    private final SequenceUsage sequences = new SequenceUsage();
    private final @Nullable Fleet fleet;
    private final Tenant defaultTenant;
    private final Tenant platform;

    /** However many borrowers find a tenant unloaded, the resolver is asked once. */
    private final Map<PoolName, CompletableFuture<Pool<Backend>>> loading = new ConcurrentHashMap<>();

    private final Map<Object, CompletableFuture<Tenant>> wakes = new ConcurrentHashMap<>();
    private final List<Runnable> watchers = new CopyOnWriteArrayList<>();
    private final AtomicBoolean closed = new AtomicBoolean();
    private long lastUpkeep = System.nanoTime();

    /** The function says where each pool connects, given the platform pool. */
    Pools(Settings settings, Function<DataSource, PoolConfigs> configsOver) {
        this.settings = settings;
        platform = new TenantLanes(this, PoolName.PLATFORM);
        configs = configsOver.apply(platform.writes());
        connections.locators.configure(settings);
        configs.passwords.keepFresh(configs.passwordSources);
        fleet = Fleet.of(settings, name -> configs.openControl(connections.locators, name));
        admission = new Admission<>(
                PoolSettings.admissionLimits(settings),
                fleet == null ? null : fleet.budget(),
                ThreadLocalRandom.current().nextLong());
        admission.running.configure(settings.get(PoolSettings.LIMIT_RUNNING), Instant.now(), System.nanoTime());
        totals = new TenantTotals<>(
                settings.get(PoolSettings.METRICS_MAX_TENANTS),
                pool -> pool.connector().isReplica()
                        ? TenantTotals.Kind.NAMED
                        : TenantTotals.Kind.valueOf(
                                TenantPool.of(pool).name.kind().name()));
        admission.watch(totals, System.nanoTime());
        queries = new QueryTracker(settings);
        leaks = new Leaks(settings.get(JdbcSettings.LEAK_THRESHOLD));
        refresh = settings.get(PoolSettings.TENANT_SOURCE) == PoolSettings.TenantSource.REGISTRY
                ? new RegistryRefresh(configs, connections, settings.get(JdbcSettings.REGISTRY_REFRESH))
                : null;
        firstLoads = new FirstLoads(admission, refresh != null, this::runWatchers);
        replicas = settings.get(PoolSettings.READ_FROM_REPLICAS)
                ? new ReplicaPools(admission, connections, this::contextOf)
                : null;
        defaultTenant = new TenantLanes(this, configs.defaultName);
        if (settings.get(JdbcSettings.DEFAULT_TENANT_MINIMUM) > 0) {
            admit(configs.defaultName, configs.defaultConfig());
        }
        clock.start(this::tick);
        if (fleet != null) {
            fleet.start();
        }
    }

    private void tick(long now) {
        admission.tick(now);
        connections.tick(now);
        queries.tick(now);
        if (now - lastUpkeep >= UPKEEP_NANOS) {
            lastUpkeep = now;
            leaks.review(now);
            connections.review(now);
            if (replicas != null) {
                replicas.review(this::runWatchers);
            }
            configs.passwords.keepFresh(configs.passwordSources);
            if (refresh != null && !closed.get()) {
                refresh.startIfDue(admission.pools(), now);
            }
            admission.pools().forEach(pool -> TenantPool.of(pool).keepAlive(pool, now));
        }
    }

    private void runWatchers() {
        watchers.forEach(Runnable::run);
    }

    Tenant defaultTenant() {
        return defaultTenant;
    }

    Tenant platform() {
        return platform;
    }

    Tenant tenant(String tenant) {
        return tenant(configs.nameOf(tenant));
    }

    private Tenant tenant(PoolName name) {
        return name.kind() == Kind.DEFAULT ? defaultTenant : new TenantLanes(this, name);
    }

    List<Tenant> loadedTenants() {
        return admission.pools().stream()
                .map(pool -> TenantPool.of(pool).name)
                .filter(name -> name.kind() != Kind.PLATFORM && name.replica() == null)
                .map(this::tenant)
                .toList();
    }

    @Nullable
    Pool<Backend> loaded(PoolName name) {
        return admission.loaded(name);
    }

    Pool<Backend> load(PoolName name) throws SQLException {
        Pool<Backend> pool = loaded(name);
        if (pool != null) {
            return pool;
        }
        checkOpen();
        CompletableFuture<Pool<Backend>> mine = new CompletableFuture<>();
        CompletableFuture<Pool<Backend>> anothers = loading.putIfAbsent(name, mine);
        if (anothers != null) {
            return await(anothers, name);
        }
        try {
            pool = loaded(name);
            if (pool == null) {
                pool = admit(name, configs.config(name));
            }
            mine.complete(pool);
            return pool;
        } catch (SQLException | RuntimeException | Error e) {
            mine.completeExceptionally(e);
            throw e;
        } finally {
            loading.remove(name);
        }
    }

    private Pool<Backend> admit(PoolName name, PoolConfig config) {
        long now = System.nanoTime();
        Pool<Backend> pool = firstLoads.mayNotExist(name)
                ? admission.provisionalPool(name, config.limits(), () -> connector(name, config), now)
                : admission.pool(name, name.isExempt(), config.limits(), () -> connector(name, config), now);
        TenantPool.of(pool).follow(pool, config);
        return pool;
    }

    /** Blocks until a queued borrower has its answer. */
    Slot<Backend> await(ParkedWaiter waiter, Pool<Backend> pool, PoolName name) throws SQLException {
        Slot<Backend> slot;
        try {
            slot = waiting.await(waiter, pool, name);
        } catch (SQLException e) {
            firstLoads.refused(pool, name, e, waiter.refusal());
            throw e;
        }
        firstLoads.granted(pool, name);
        return slot;
    }

    Optional<TenantLocation> location(PoolName name) {
        return Optional.ofNullable(loaded(name))
                .map(pool -> configs.locationOf(TenantPool.of(pool).config()));
    }

    String driverUrl() {
        return configs.driverUrl();
    }

    private Pool<Backend> await(CompletableFuture<Pool<Backend>> load, PoolName name) throws SQLException {
        // Those who wait for both lanes wait here together.
        if (load.getNumberOfDependents() >= 2 * settings.get(PoolSettings.MAX_WAITERS)) {
            throw new PoolSaturatedException(
                    "tenant \"" + name + "\": its resolver has not answered, and " + PoolSettings.MAX_WAITERS.key()
                            + " lets no more borrowers wait",
                    null);
        }
        try {
            return load.get(PoolConfig.acquireNanos(settings), TimeUnit.NANOSECONDS);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof SQLException failure
                    ? failure
                    : new SQLException("tenant \"" + name + "\": the resolver failed", "08001", e.getCause());
        } catch (TimeoutException e) {
            throw new DatabaseUnavailableException("tenant \"" + name + "\": the resolver has not answered", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw ParkedWaiter.interruption();
        }
    }

    private TenantPool connector(PoolName name, PoolConfig config) {
        return new TenantPool(name, config, contextOf(config), tenant(name)::retireConnections);
    }

    private PoolContext contextOf(PoolConfig config) {
        Fleet budgeted = configs.isBehindPooler(config) ? null : fleet;
        return new PoolContext(connections, clock, leaks, queries, sequences, this::runWatchers, budgeted);
    }

    CompletionStage<Tenant> wake(String tenant) throws SQLException {
        PoolName name = configs.nameOf(tenant);
        Pool<Backend> loaded = loaded(name);
        PoolConfig config = loaded != null ? TenantPool.of(loaded).config() : configs.config(name);
        CompletableFuture<Tenant> woken = new CompletableFuture<>();
        Object ticket = new Object();
        wakes.put(ticket, woken);
        checkOpen();
        admission.wake(
                name,
                name.isExempt(),
                config.limits(),
                () -> connector(name, config),
                pool -> {
                    // Other limits mean that a borrower loaded it meanwhile, under a later configuration.
                    if (pool.limits().equals(config.limits())) {
                        TenantPool.of(pool).follow(pool, config);
                    }
                    wakes.remove(ticket);
                    woken.complete(tenant(name));
                },
                System.nanoTime());
        return woken;
    }

    int overdueWakes() {
        return admission.overdueWakes();
    }

    @Override
    public MetricValues readings() {
        MetricValues readings = new MetricValues();
        PoolMetrics.read(admission, totals, readings);
        firstLoads.read(readings);
        ReplicaMetrics.read(connections.locators.serverReads(), readings);
        configs.passwords.read(readings);
        if (fleet != null) {
            FleetMetrics.read(fleet.fleetStatus(), readings);
        }
        return readings;
    }

    @Override
    public long seriesVersion() {
        return totals.seriesVersion() + (replicas == null ? 0 : replicas.serversVersion());
    }

    @Override
    public List<Runnable> afterEachLoad() {
        return watchers;
    }

    private void checkOpen() throws SQLException {
        if (closed.get()) {
            throw closedError();
        }
    }

    private static SQLException closedError() {
        return new SQLNonTransientConnectionException("the pools are closed", "08003");
    }

    void close() {
        if (closed.getAndSet(true)) {
            return;
        }
        admission.close(System.nanoTime());
        wakes.values().forEach(wake -> wake.completeExceptionally(closedError()));
        connections.drain(settings.get(JdbcSettings.CLOSE_TIMEOUT), settings.get(PoolSettings.CONNECT_TIMEOUT));
        clock.stop();
        configs.passwords.close();
        if (fleet != null) {
            fleet.close();
        }
    }
}
