package dev.headroom.proxy.dashboard;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingDouble;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.LaneTotals;
import dev.headroom.core.admission.Pool;
import dev.headroom.core.admission.PoolStats;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;

/**
 * The busiest tenants, which are the only ones with a history and a row on the page. It belongs to the sampler's thread.
 *
 * <p>Among thousands of tenants others are the busiest each second. So one that is listed counts double, and its peak
 * fades slowly.
 */
final class Shortlist {
    static final int LENGTH = 20;

    /** One waiter outranks any pool that is merely in use. */
    private static final double WAITER = 10_000;

    private static final double FADING = 0.95;

    /** A listed tenant. Its id is what the page asks for it by. */
    static final class Entry {
        final String id;
        final Pool<?> pool;
        final Series series;

        /** Somebody has its charts open, so it stays. */
        final Attention attention = new Attention();

        private double peak;

        private Entry(String id, Pool<?> pool, Series series) {
            this.id = id;
            this.pool = pool;
            this.series = series;
        }

        private boolean isTroubled() {
            return peak >= WAITER / 2;
        }
    }

    private record Candidate(Pool<?> pool, PoolStats stats, double peak, double rank) {}

    private Map<Pool<?>, Entry> listed = Map.of();
    private long lastId;

    /** Adds a point to each that is listed from now on, and returns them: those with waiters first, and then by name. */
    List<Entry> update(long at, Map<Pool<?>, PoolStats> pools) {
        PriorityQueue<Candidate> best = new PriorityQueue<>(comparingDouble(Candidate::rank));
        pools.forEach((pool, stats) -> {
            best.add(candidate(pool, stats));
            if (best.size() > LENGTH) {
                best.remove();
            }
        });
        Map<Pool<?>, Entry> next = new HashMap<>();
        for (Candidate candidate : best) {
            Pool<?> pool = candidate.pool;
            Entry known = listed.get(pool);
            Entry entry = known != null ? known : new Entry(Long.toString(++lastId), pool, start(pool));
            entry.peak = candidate.peak;
            entry.series.add(
                    at, List.of(candidate.stats), Integer.MAX_VALUE, pool.totals(Lane.READ), pool.totals(Lane.WRITE));
            next.put(pool, entry);
        }
        listed = next;
        return next.values().stream()
                .sorted(comparing((Entry entry) -> !entry.isTroubled()).thenComparing(entry -> entry.pool.name()))
                .toList();
    }

    private Candidate candidate(Pool<?> pool, PoolStats stats) {
        double pressure = WAITER * stats.waiting() + stats.leased();
        Entry entry = listed.get(pool);
        if (entry == null) {
            return new Candidate(pool, stats, pressure, pressure);
        }
        double peak = Math.max(pressure, FADING * entry.peak);
        return new Candidate(pool, stats, peak, entry.attention.isPaid() ? Double.MAX_VALUE : Math.nextUp(2 * peak));
    }

    /** While the list has room every pool is on it, so one that is new to it has only just been loaded. */
    private Series start(Pool<?> pool) {
        return listed.size() < LENGTH
                ? new Series(LaneTotals.NONE, LaneTotals.NONE)
                : new Series(pool.totals(Lane.READ), pool.totals(Lane.WRITE));
    }
}
