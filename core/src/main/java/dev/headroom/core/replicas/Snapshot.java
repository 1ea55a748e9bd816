package dev.headroom.core.replicas;

import java.util.Arrays;

/** A value of pg_snapshot: which transactions had ended on the primary. */
final class Snapshot {
    final String text;

    /** No transaction from this one on had ended. */
    final long firstUnfinished;

    private final long[] running;

    /** Takes {@code xmin:xmax:xip,xip}, in which the list is in order. */
    Snapshot(String text) {
        this.text = text;
        String[] parts = text.split(":", -1);
        firstUnfinished = Long.parseLong(parts[1]);
        running = parts[2].isEmpty()
                ? new long[0]
                : Arrays.stream(parts[2].split(",", -1))
                        .mapToLong(Long::parseLong)
                        .toArray();
    }

    boolean showsAll(long[] transactions) {
        for (long transaction : transactions) {
            if (transaction >= firstUnfinished || Arrays.binarySearch(running, transaction) >= 0) {
                return false;
            }
        }
        return true;
    }
}
