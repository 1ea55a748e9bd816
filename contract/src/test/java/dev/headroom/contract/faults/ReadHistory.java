package dev.headroom.contract.faults;

import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;

/**
 * Judges reads of counters that only grow. A read is stale if it shows less than a commit that had been acknowledged when it was sent, and
 * backward if it shows less than any read, by anybody, that had ended by then. Thread-safe.
 */
final class ReadHistory {
    static final int COUNTERS = 3;

    private static final int MOST_PROBLEMS = 20;

    private final AtomicLongArray committed = new AtomicLongArray(COUNTERS);
    private final AtomicLongArray seen = new AtomicLongArray(COUNTERS);
    private final Map<List<String>, LongAdder> byServer = new ConcurrentHashMap<>();
    private final Queue<String> problems = new ConcurrentLinkedQueue<>();
    volatile String phase = "the start";

    /** What a read that is sent from now on has to show. */
    final class Floor {
        private final long[] committedBefore = copy(committed);
        private final long[] seenBefore = copy(seen);

        void check(String instance, String server, long[] values) {
            for (int i = 0; i < COUNTERS; i++) {
                if (values[i] < committedBefore[i] || values[i] < seenBefore[i]) {
                    problem("%s read by %s on %s: counter %d is %d, after a commit of %d and a read of %d"
                            .formatted(
                                    values[i] < committedBefore[i] ? "a stale" : "a backward",
                                    instance,
                                    server,
                                    i,
                                    values[i],
                                    committedBefore[i],
                                    seenBefore[i]));
                }
                seen.accumulateAndGet(i, values[i], Math::max);
            }
            byServer.computeIfAbsent(List.of(instance, server), unused -> new LongAdder())
                    .increment();
        }
    }

    private static long[] copy(AtomicLongArray values) {
        return IntStream.range(0, COUNTERS).mapToLong(values::get).toArray();
    }

    Floor beforeRead() {
        return new Floor();
    }

    void committed(int counter, long value) {
        committed.set(counter, value);
    }

    void problem(String text) {
        if (problems.size() < MOST_PROBLEMS) {
            problems.add("during " + phase + ", " + text);
        }
    }

    List<String> problems() {
        return List.copyOf(problems);
    }

    long readsOn(String server) {
        return byServer.entrySet().stream()
                .filter(reads -> reads.getKey().get(1).equals(server))
                .mapToLong(reads -> reads.getValue().sum())
                .sum();
    }

    long readsOn(String server, String instance) {
        LongAdder reads = byServer.get(List.of(instance, server));
        return reads == null ? 0 : reads.sum();
    }

    long reads() {
        return byServer.values().stream().mapToLong(LongAdder::sum).sum();
    }
}
