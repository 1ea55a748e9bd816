package dev.headroom.core.admission;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Which tenants are loaded. Lookups take no lock; loading and unloading take this object's.
 *
 * <p>An unloaded tenant stays known until its last connection is gone, and gets the same pool if it comes back before
 * then. A new pool beside the old one could take the tenant past its size.
 */
final class Residency<K, C> {
    /** How long a connection must have been idle to be given up for one that the server turned away. */
    private static final long SPARE_AFTER = TimeUnit.SECONDS.toNanos(1);

    /** What it takes to load a tenant. */
    record Request<K, C>(K key, boolean exempt, PoolLimits limits, Supplier<? extends Connector<C>> connector) {}

    private record Wake<K, C>(Request<K, C> request, List<Consumer<? super Pool<C>>> callbacks) {}

    private final Map<K, Tenant> known = new ConcurrentHashMap<>();
    private final CommonCap cap;
    private final AdmissionContext context;
    private volatile Grouping<? super K> grouping = (tenant, key) -> List.of();

    // Guarded by this.
    private final Set<Tenant> residents = new LinkedHashSet<>();
    private final Map<K, Wake<K, C>> overdue = new LinkedHashMap<>();
    private final SplittableRandom random;
    private final List<PoolWatcher<C>> watchers = new ArrayList<>();
    /** What {@link #unloadable} last found. Whoever has become idle since was used later than these. */
    private Queue<Tenant> candidates = new ArrayDeque<>();

    /** When those were found, and how much later a woken tenant may join them. */
    private long candidatesFoundAt;

    private long candidatesGoodFor;

    private AdmissionLimits limits;
    private Predicate<? super K> paused = key -> false;
    private boolean closed;
    private long loads;
    private long evictions;
    private long unused;

    Residency(AdmissionLimits limits, AdmissionContext context, long seed) {
        this.limits = limits;
        this.cap = context.cap();
        this.context = context;
        this.random = new SplittableRandom(seed);
    }

    @Nullable
    Pool<C> loaded(K key) {
        Tenant tenant = known.get(key);
        return tenant != null && tenant.pool.isLoaded() ? tenant.pool : null;
    }

    List<Pool<C>> pools() {
        return known.values().stream().map(t -> t.pool).filter(Pool::isLoaded).toList();
    }

    /** Unloaded ones too, while they still have connections. */
    List<Pool<C>> pools(Predicate<? super K> which) {
        return known.values().stream()
                .filter(t -> which.test(t.key))
                .map(t -> t.pool)
                .toList();
    }

    synchronized void pauseOnly(Predicate<? super K> which, long now) {
        paused = which;
        known.values().forEach(tenant -> tenant.pool.state.capacity.setPaused(which.test(tenant.key), now));
    }

    void group(Grouping<? super K> newGrouping, long now) {
        grouping = newGrouping;
        context.groups().regroup(now);
    }

    synchronized int residents() {
        return residents.size();
    }

    synchronized int overdueWakes() {
        return overdue.size();
    }

    synchronized UnloadCounts unloadCounts() {
        return new UnloadCounts(loads, evictions, unused);
    }

    synchronized AdmissionLimits limits() {
        return limits;
    }

    synchronized void watch(PoolWatcher<C> watcher, long now) {
        watchers.add(watcher);
        known.values().stream()
                .filter(tenant -> !tenant.pool.provisional)
                .forEach(tenant -> watcher.created(tenant.pool, now));
    }

    synchronized void reconfigure(AdmissionLimits newLimits) {
        limits = newLimits;
        candidates.clear();
        cap.setLimit(newLimits.maxConnections());
    }

    /** Loads a tenant for a request, past the limit if nobody can be unloaded. */
    synchronized Pool<C> load(Request<K, C> request, long now) {
        Pool<C> pool = loaded(request.key());
        if (pool != null) {
            return pool;
        }
        if (!request.exempt()) {
            makeRoom(now);
        }
        return admit(request, now).pool;
    }

    synchronized Pool<C> loadProvisionally(Request<K, C> request, long now) {
        Tenant tenant = known.get(request.key());
        if ((tenant != null && !tenant.pool.provisional) || overdue.containsKey(request.key())) {
            return load(request, now);
        }
        return (tenant != null && tenant.pool.isLoaded() ? tenant : open(request, now)).pool;
    }

    synchronized void confirm(K key, long now) {
        Tenant tenant = known.get(key);
        if (tenant != null && tenant.pool.provisional && tenant.pool.isLoaded()) {
            makeRoom(now);
            register(tenant, false, now);
        }
    }

    synchronized void withdraw(K key, long now) {
        Tenant tenant = known.get(key);
        if (tenant != null && tenant.pool.provisional) {
            tenant.tryUnload(now);
        }
    }

    synchronized void wake(Request<K, C> request, Consumer<? super Pool<C>> onLoaded, long now) {
        if (closed) {
            return;
        }
        Tenant tenant = known.get(request.key());
        if (tenant != null && tenant.pool.isLoaded()) {
            // Tenants that keep renewing their stay would keep overdue ones out for good.
            if (overdue.isEmpty()) {
                tenant.markWoken(now);
            }
            Callbacks.post(() -> onLoaded.accept(tenant.pool));
            return;
        }
        boolean first = overdue.isEmpty();
        overdue.computeIfAbsent(request.key(), key -> new Wake<>(request, new ArrayList<>()))
                .callbacks()
                .add(onLoaded);
        if (request.exempt()) {
            admit(request, now);
        } else if (first) {
            review(now);
        }
    }

    /** Brings the count back to the limit, and loads overdue tenants while there is room. */
    synchronized void review(long now) {
        if (residents.size() <= limits.maxResident() && overdue.isEmpty()) {
            return;
        }
        Queue<Tenant> unloadable =
                residents.size() + overdue.size() > limits.maxResident() ? unloadable(now) : new ArrayDeque<>();
        shrinkTo(limits.maxResident(), unloadable, now);
        while (!overdue.isEmpty() && shrinkTo(limits.maxResident() - 1, unloadable, now)) {
            admit(overdue.values().iterator().next().request(), now);
        }
    }

    synchronized void close(long now) {
        closed = true;
        overdue.clear();
        residents.clear();
        known.values().forEach(tenant -> tenant.pool.state.capacity.close(now));
    }

    private Tenant admit(Request<K, C> request, long now) {
        Wake<K, C> wake = overdue.remove(request.key());
        Tenant tenant = open(request, now);
        register(tenant, request.exempt(), now);
        if (wake != null) {
            tenant.markWoken(now);
            wake.callbacks().forEach(callback -> Callbacks.post(() -> callback.accept(tenant.pool)));
        }
        return tenant;
    }

    private Tenant open(Request<K, C> request, long now) {
        Tenant tenant = known.computeIfAbsent(request.key(), key -> new Tenant(request, now));
        if (closed) {
            tenant.pool.state.capacity.close(now);
        } else {
            tenant.pool.state.capacity.load(request.limits(), cap.firstAllowance(), paused.test(request.key()), now);
        }
        return tenant;
    }

    private void register(Tenant tenant, boolean exempt, long now) {
        if (tenant.pool.provisional) {
            tenant.pool.provisional = false;
            watchers.forEach(watcher -> watcher.created(tenant.pool, now));
        }
        if (!closed && !exempt && residents.add(tenant)) {
            loads++;
        }
    }

    /**
     * Does nothing below the limit. One sort serves many loads, each of which would otherwise take time in proportion to the
     * residents.
     */
    private void makeRoom(long now) {
        long age = now - candidatesFoundAt;
        while (age < candidatesGoodFor && residents.size() >= limits.maxResident() && !candidates.isEmpty()) {
            Tenant tenant = candidates.remove();
            boolean unused = tenant.pool.state.capacity.idleNanos(now) >= Math.max(0, tenant.idleNanos + age);
            if (unused && !tenant.isWoken(now) && residents.contains(tenant)) {
                evictions += tenant.tryUnload(now) ? 1 : 0;
            }
        }
        if (residents.size() >= limits.maxResident()) {
            shrinkTo(limits.maxResident() - 1, unloadable(now), now);
        }
    }

    /** The residents that may be unloaded, least recently used first. */
    private Queue<Tenant> unloadable(long now) {
        List<Tenant> idle = new ArrayList<>();
        candidatesFoundAt = now;
        candidatesGoodFor = Long.MAX_VALUE;
        for (Tenant tenant : residents) {
            tenant.idleNanos = tenant.pool.state.capacity.idleNanos(now);
            if (tenant.idleNanos >= 0 && !tenant.isWoken(now)) {
                idle.add(tenant);
            } else if (tenant.isWoken(now)) {
                candidatesGoodFor = Math.min(
                        candidatesGoodFor, Expiry.nanos(limits.wokenLifetime()) - Math.max(0, now - tenant.wokenAt));
            }
        }
        idle.sort(Comparator.comparingLong(tenant -> -tenant.idleNanos));
        candidates = new ArrayDeque<>(idle);
        return candidates;
    }

    private boolean shrinkTo(int count, Queue<Tenant> unloadable, long now) {
        while (residents.size() > count && !unloadable.isEmpty()) {
            evictions += unloadable.remove().tryUnload(now) ? 1 : 0;
        }
        return residents.size() <= count;
    }

    private final class Tenant implements PoolState.Owner {
        private final K key;
        private final Pool<C> pool;
        private boolean woken;
        private long wokenAt;

        /** A snapshot to sort by, as the pool's own figure moves. */
        private long idleNanos;

        Tenant(Request<K, C> request, long now) {
            key = request.key();
            pool = new Pool<>(
                    String.valueOf(key),
                    request.limits(),
                    request.connector().get(),
                    this,
                    context,
                    login -> grouping.groupsOf(request.key(), login),
                    random.split(),
                    now);
        }

        void markWoken(long now) {
            woken = true;
            wokenAt = now;
        }

        boolean isWoken(long now) {
            return woken && now - wokenAt < Expiry.nanos(limits.wokenLifetime());
        }

        /** Returns whether that left one resident fewer. */
        boolean tryUnload(long now) {
            return pool.state.capacity.tryUnload(now) && residents.remove(this);
        }

        @Override
        public void vacant(long now) {
            synchronized (Residency.this) {
                if (!pool.state.capacity.isVacant(now)) {
                    return;
                }
                if (pool.isLoaded()) {
                    if (!isWoken(now) && tryUnload(now)) {
                        unused++;
                    }
                } else if (known.remove(key, this)) {
                    cap.forget(pool.state);
                    if (!pool.provisional) {
                        watchers.forEach(watcher -> watcher.dropped(pool, now));
                    }
                    Callbacks.post(pool.connector()::unloaded);
                }
            }
        }

        @Override
        public void serverFull(long now) {
            for (Tenant tenant : known.values()) {
                if (tenant.pool.state.lifecycle.yieldIdle(SPARE_AFTER, now)) {
                    return;
                }
            }
        }
    }
}
