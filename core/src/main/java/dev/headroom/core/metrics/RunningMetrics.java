package dev.headroom.core.metrics;

import static dev.headroom.core.metrics.Metric.gauge;

import dev.headroom.core.admission.Admission;
import dev.headroom.core.running.RunningStatus;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;

/** The metrics of the limit on what runs at once. With several servers they have the tightest limit, and all that is held. */
public final class RunningMetrics {
    private static final Metric LIMIT = gauge(
            "running.limit", "Slow reads, or short write transactions, that may run on a server at once.", "work");
    private static final Metric HELD = gauge("running.held", "Those that wait for their turn to run.", "work");

    private RunningMetrics() {}

    /** For each server that a loaded pool leads to, by name. */
    public static Map<String, RunningStatus> byServer(Admission<?, ?> admission) {
        Map<Object, RunningStatus> byKey = new HashMap<>();
        admission
                .pools()
                .forEach(pool -> byKey.put(
                        pool.connector().server(), pool.running().limit().status()));
        Map<String, RunningStatus> byName = new TreeMap<>();
        byKey.forEach((server, status) -> byName.merge(
                server.toString(), status, (one, other) -> one.reason().isEmpty() ? other : one));
        return byName;
    }

    static void read(Admission<?, ?> admission, Sink sink) {
        Collection<RunningStatus> all = byServer(admission).values();
        sink.number(LIMIT, least(all, RunningStatus::slowReadLimit), "slow_read");
        sink.number(
                LIMIT,
                least(all, status -> status.writeLimit() == 0 ? Double.POSITIVE_INFINITY : status.writeLimit()),
                "write");
        sink.count(HELD, all.stream().mapToInt(RunningStatus::slowReadsHeld).sum(), "slow_read");
        sink.count(HELD, all.stream().mapToInt(RunningStatus::writesHeld).sum(), "write");
    }

    private static double least(Collection<RunningStatus> all, ToDoubleFunction<RunningStatus> limit) {
        return all.stream().mapToDouble(limit).min().orElse(Double.POSITIVE_INFINITY);
    }
}
