package dev.headroom.proxy.dashboard;

import dev.headroom.core.admission.LaneTotals;
import dev.headroom.core.admission.PoolStats;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** The last few minutes of one pool, or of all. The sampler adds, and any thread may read. */
final class Series {
    static final Duration LENGTH = Duration.ofMinutes(5);

    private final Deque<Point> points = new ArrayDeque<>();
    private LaneTotals reads;
    private LaneTotals writes;

    /** What is in these totals happened before the series began. */
    Series(LaneTotals reads, LaneTotals writes) {
        this.reads = reads;
        this.writes = writes;
    }

    synchronized void add(long at, List<PoolStats> pools, int cap, LaneTotals readsNow, LaneTotals writesNow) {
        points.add(Point.of(at, pools, cap, readsNow.minus(reads), writesNow.minus(writes)));
        reads = readsNow;
        writes = writesNow;
        while (at - points.element().at() > LENGTH.toMillis()) {
            points.remove();
        }
    }

    synchronized Point latest() {
        return points.getLast();
    }

    /** Those later than the first time, up to and including the second. */
    synchronized List<Point> between(long after, long until) {
        return points.stream()
                .filter(point -> point.at() > after && point.at() <= until)
                .toList();
    }

    synchronized long refused() {
        return points.stream()
                .mapToLong(point -> point.read().refused() + point.write().refused())
                .sum();
    }
}
