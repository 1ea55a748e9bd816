package dev.headroom.core.admission;

import dev.headroom.core.running.RunningLimits;
import java.time.Duration;
import java.util.Collection;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Every tenant's pool, under the limits that span tenants. It starts no thread and does no I/O. Any thread may call
 * it. Each {@code now} is a reading of one clock like {@link System#nanoTime}.
 *
 * <p>A callback runs on the thread whose call caused it, before that call returns. If that call is itself made from a
 * callback, the new one runs after the current one returns.
 *
 * @param <K> names a tenant, by its {@code toString}
 * @param <C> a connection
 */
public final class Admission<K, C> {
    /** How often to call {@link #tick}, and so how late a deadline can be noticed. */
    public static final Duration TICK = Duration.ofMillis(20);

    /** They are off until they are enabled. */
    public final RunningLimits running = new RunningLimits();

    private final DueTimes dueTimes = new DueTimes();
    private final Groups groups = new Groups();
    private final CommonCap cap;
    private final Allowances allowances;
    private final Residency<K, C> residency;

    /** @param seed for the jitter of idle timeouts and lifetimes */
    public Admission(AdmissionLimits limits, long seed) {
        this(limits, null, seed);
    }

    /** With a budget, which holds beside the common cap and is divided among the pools as that is. */
    public Admission(AdmissionLimits limits, @Nullable Budget budget, long seed) {
        cap = new CommonCap(limits.maxConnections());
        allowances = new Allowances(cap, budget);
        residency = new Residency<>(limits, new AdmissionContext(cap, groups, dueTimes, running, budget), seed);
    }

    /**
     * The tenant's pool, loaded if need be. After {@link #close} it is a pool that refuses every waiter.
     *
     * @param exempt whether the tenant is outside the residency limit
     * @param limits used when loading. A loaded pool changes through {@link Pool#reconfigure}.
     * @param connector asked only when a pool is created. That is under a lock: it must not block or call back in.
     */
    public Pool<C> pool(
            K key, boolean exempt, PoolLimits limits, Supplier<? extends Connector<C>> connector, long now) {
        Pool<C> pool = residency.loaded(key);
        if (pool != null) {
            return pool;
        }
        try {
            return residency.load(new Residency.Request<>(key, exempt, limits, connector), now);
        } finally {
            Callbacks.runPosted();
        }
    }

    /**
     * Like {@link #pool}, for a tenant that may not exist. Its connections count against every cap, but until it is
     * {@linkplain #confirm confirmed} it is no resident, unloads nobody and is unknown to watchers.
     */
    public Pool<C> provisionalPool(K key, PoolLimits limits, Supplier<? extends Connector<C>> connector, long now) {
        try {
            return residency.loadProvisionally(new Residency.Request<>(key, false, limits, connector), now);
        } finally {
            Callbacks.runPosted();
        }
    }

    /** Makes a provisional tenant a resident, as if it were loaded now. */
    public void confirm(K key, long now) {
        residency.confirm(key, now);
        Callbacks.runPosted();
    }

    /** Unloads a provisional tenant, unless it has a request in flight. */
    public void withdraw(K key, long now) {
        residency.withdraw(key, now);
        Callbacks.runPosted();
    }

    public @Nullable Pool<C> loaded(K key) {
        return residency.loaded(key);
    }

    /**
     * Loads a tenant for due work. Unlike {@link #pool} it never passes the residency limit, but waits its turn for a
     * place. The tenant is then safe from unloading for the woken lifetime.
     *
     * @param onLoaded called once, outside locks, unless {@link #close} comes first
     */
    public void wake(
            K key,
            boolean exempt,
            PoolLimits limits,
            Supplier<? extends Connector<C>> connector,
            Consumer<? super Pool<C>> onLoaded,
            long now) {
        try {
            residency.wake(new Residency.Request<>(key, exempt, limits, connector), onLoaded, now);
        } finally {
            Callbacks.runPosted();
        }
    }

    /** The tenants whose wake is waiting for a place. */
    public int overdueWakes() {
        return residency.overdueWakes();
    }

    /** Nothing new opens past a lowered cap. What is already above the new limits is shed from the next tick on. */
    public void reconfigure(AdmissionLimits limits) {
        residency.reconfigure(limits);
    }

    /**
     * Sets the caps over groups of connections. Call it again whenever the grouping would answer differently: the
     * connections that are open are then counted afresh, and a group above its limit sheds them.
     */
    public void group(Grouping<? super K> grouping, long now) {
        residency.group(grouping, now);
        Callbacks.runPosted();
    }

    /**
     * Pauses these tenants, loaded now or later, and resumes all others. A paused pool grants and opens nothing. It
     * closes leased connections on release and the others now. Its waiters wait, up to their deadlines.
     *
     * @param which asked under a lock, now and whenever a tenant is loaded. Its answers must not change.
     */
    public void pauseOnly(Predicate<? super K> which, long now) {
        residency.pauseOnly(which, now);
        Callbacks.runPosted();
    }

    /** Does whatever time has made due. Call it every {@link #TICK}, from one thread. */
    public void tick(long now) {
        running.tick(now);
        dueTimes.ringDue(now);
        residency.review(now);
        if (allowances.apply()) {
            allowances.divide(residency.pools(), now);
        }
        groups.review(now);
        cap.offerFreePlaces(now);
        Callbacks.runPosted();
    }

    /** Refuses all waiters, present and future. Leased connections close on release, and the others now. */
    public void close(long now) {
        residency.close(now);
        Callbacks.runPosted();
    }

    /** Connections in any state, in all pools. */
    public int connections() {
        return cap.taken();
    }

    /** These tenants' connections in any state. A pause is complete when there are none. */
    public int connections(Predicate<? super K> which) {
        return residency.pools(which).stream()
                .mapToInt(pool -> pool.stats().connections())
                .sum();
    }

    /** Loaded tenants that are not exempt. */
    public int residents() {
        return residency.residents();
    }

    public UnloadCounts unloadCounts() {
        return residency.unloadCounts();
    }

    public AdmissionLimits limits() {
        return residency.limits();
    }

    /** The watcher is told of the pools that there are now as if they were new. */
    public void watch(PoolWatcher<C> watcher, long now) {
        residency.watch(watcher, now);
    }

    /** A snapshot of the loaded pools. */
    public Collection<Pool<C>> pools() {
        return residency.pools();
    }
}
