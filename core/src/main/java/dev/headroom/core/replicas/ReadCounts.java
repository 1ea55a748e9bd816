package dev.headroom.core.replicas;

import dev.headroom.core.failover.Server;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;

/** How many reads each server has answered. Thread-safe. */
public final class ReadCounts {
    private static final double REMEMBERED = (double) TimeUnit.SECONDS.toNanos(10);

    private static final class Count {
        final LongAdder total = new LongAdder();
        long seen;
        double recent;
    }

    private final Map<Server, Count> counts = new ConcurrentHashMap<>();
    private long agedAt;

    public ReadCounts(long now) {
        agedAt = now;
    }

    public void add(Server server) {
        Count count = counts.get(server);
        (count != null ? count : counts.computeIfAbsent(server, unused -> new Count())).total.increment();
    }

    /** Forgets the servers that the hosts no longer stand for. */
    public void keepOnly(Set<Server> servers) {
        counts.keySet().retainAll(servers);
    }

    private void age(long now) {
        double left = Math.exp(-Math.max(0, now - agedAt) / REMEMBERED);
        agedAt = now;
        for (Count count : counts.values()) {
            long total = count.total.sum();
            count.recent = count.recent * left + (double) (total - count.seen);
            count.seen = total;
        }
    }

    /** The row with its server's reads filled in. */
    public synchronized ServerReads fill(Server server, ServerReads row, long now) {
        age(now);
        double all = counts.values().stream().mapToDouble(count -> count.recent).sum();
        Count own = counts.getOrDefault(server, new Count());
        return new ServerReads(
                row.server(),
                row.role(),
                row.state(),
                row.detail(),
                row.lag(),
                own.seen,
                all > 0 ? own.recent / all : 0);
    }
}
