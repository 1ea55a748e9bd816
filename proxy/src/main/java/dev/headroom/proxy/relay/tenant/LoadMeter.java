package dev.headroom.proxy.relay.tenant;

import dev.headroom.core.admission.Pool;
import dev.headroom.core.admission.PoolStats;
import dev.headroom.proxy.io.Loops;
import dev.headroom.proxy.relay.backend.Backend;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.IntToLongFunction;

/** Measures the loops' time and the tenants' requests, and applies what the {@link Balancer} makes of them. */
public final class LoadMeter {
    private static final long INTERVAL = TimeUnit.MILLISECONDS.toNanos(250);

    private final Loops loops;
    private final Balancer balancer;
    private final long[] processorTime;
    private final long[] turnTime;
    private Map<Tenant, Long> granted = Map.of();
    private long sampledAt = System.nanoTime();

    public LoadMeter(Loops loops, Balancer balancer) {
        this.loops = loops;
        this.balancer = balancer;
        processorTime = new long[loops.size()];
        turnTime = new long[loops.size()];
    }

    public void tick(long now, Collection<Pool<Backend>> pools) {
        if (now - sampledAt < INTERVAL || loops.size() == 1 || pools.isEmpty()) {
            return;
        }
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        double[] processor = shares(processorTime, loop -> threads.getThreadCpuTime(loops.threadId(loop)), now);
        double[] turns = shares(turnTime, loop -> loops.get(loop).nanosInTurns(), now);
        sampledAt = now;
        Map<Tenant, Long> totals = new HashMap<>();
        Map<Tenant, Long> recent = new HashMap<>();
        for (Pool<Backend> pool : pools) {
            PoolStats stats = pool.stats();
            long total = stats.grantedReads() + stats.grantedWrites();
            totals.put(Tenant.of(pool), total);
            recent.put(Tenant.of(pool), total - granted.getOrDefault(Tenant.of(pool), 0L));
        }
        granted = totals;
        if (balancer.sample(processor, turns)) {
            balancer.place(recent).forEach(Tenant::place);
        }
    }

    /** How far each loop's clock has moved from its last reading, as a share of the time since. Keeps the new reading. */
    private double[] shares(long[] readings, IntToLongFunction clock, long now) {
        double[] shares = new double[readings.length];
        for (int loop = 0; loop < shares.length; loop++) {
            long reading = clock.applyAsLong(loop);
            shares[loop] = (double) (reading - readings[loop]) / (now - sampledAt);
            readings[loop] = reading;
        }
        return shares;
    }
}
