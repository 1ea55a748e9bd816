package dev.headroom.jdbc.internal.pool;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.Pool;
import dev.headroom.core.admission.PoolStats;
import dev.headroom.jdbc.internal.session.Backend;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;
import org.HdrHistogram.Histogram;

/** One registry's meters. A tenant's come and go with the tenant, so residency bounds their number too. */
public final class Meters {
    private static final Map<String, ToDoubleFunction<PoolStats>> STATES = Map.of(
            "opening", PoolStats::opening,
            "idle", stats -> stats.idle() + stats.checking(),
            "reading", PoolStats::leasedReads,
            "writing", PoolStats::leasedWrites,
            "closing", PoolStats::closing);

    /** Also keeps the pool reachable, which its meters do not. */
    private record Bound(Pool<Backend> pool, List<Meter> meters) {}

    private final Pools pools;
    private final MeterRegistry registry;
    private final Map<PoolName, Bound> bound = new HashMap<>();

    private Meters(Pools pools, MeterRegistry registry) {
        this.pools = pools;
        this.registry = registry;
    }

    public static void bind(Pools pools, MeterRegistry registry) {
        Gauge.builder("headroom.tenant.overdue.wakes", pools, Pools::overdueWakes)
                .description("Tenants with due work that are waiting for a place")
                .register(registry);
        Gauge.builder("headroom.tenant.residents", pools, Pools::residents)
                .description("Named tenants that are loaded")
                .register(registry);
        pools.watch(new Meters(pools, registry)::update);
    }

    private synchronized void update(PoolName name) {
        Pool<Backend> pool = pools.loaded(name);
        Bound before = bound.get(name);
        if (before != null && before.pool() != pool) {
            before.meters().forEach(registry::remove);
            bound.remove(name);
        }
        if (pool != null) {
            bound.computeIfAbsent(name, unused -> new Bound(pool, register(pool, name)));
        }
    }

    private List<Meter> register(Pool<Backend> pool, PoolName name) {
        Tags tags = Tags.of("tenant", name.name(), "kind", lowerCase(name.kind()));
        List<Meter> meters = new ArrayList<>();
        meters.add(gauge("size", "Connections that the pool may hold now", pool, tags, PoolStats::allowance));
        STATES.forEach((state, count) ->
                meters.add(gauge("connections", "Connections, by state", pool, tags.and("state", state), count)));
        for (Lane lane : Lane.values()) {
            Tags inLane = tags.and("lane", lowerCase(lane));
            boolean read = lane == Lane.READ;
            meters.add(gauge(
                    "waiting",
                    "Borrowers that are waiting",
                    pool,
                    inLane,
                    read ? PoolStats::waitingReads : PoolStats::waitingWrites));
            meters.add(FunctionCounter.builder("headroom.pool.refusals", pool, each -> (double)
                            (read ? each.stats().refusedReads() : each.stats().refusedWrites()))
                    .description("Borrowers that got no connection")
                    .tags(inLane)
                    .register(registry));
            meters.add(FunctionTimer.builder(
                            "headroom.pool.wait",
                            pool,
                            each -> read
                                    ? each.stats().grantedReads()
                                    : each.stats().grantedWrites(),
                            each -> total(each.waitTimes(lane)),
                            TimeUnit.MICROSECONDS)
                    .description("Borrows, and the time that they waited")
                    .tags(inLane)
                    .register(registry));
        }
        return meters;
    }

    private Gauge gauge(String name, String help, Pool<Backend> pool, Tags tags, ToDoubleFunction<PoolStats> value) {
        return Gauge.builder("headroom.pool." + name, pool, each -> value.applyAsDouble(each.stats()))
                .description(help)
                .tags(tags)
                .register(registry);
    }

    private static double total(Histogram waits) {
        return waits.getMean() * waits.getTotalCount();
    }

    private static String lowerCase(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
