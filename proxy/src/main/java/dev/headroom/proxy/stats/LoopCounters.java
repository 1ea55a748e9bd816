package dev.headroom.proxy.stats;

import java.util.concurrent.atomic.AtomicLongArray;

/** One event loop's share of a database's counters. Only that loop adds, and any thread may read. */
public final class LoopCounters {
    /** A cache line's worth at each end keeps other loops' counters off these lines. */
    private static final int PADDING = 8;

    private final AtomicLongArray cells = new AtomicLongArray(PADDING + Counter.COUNT + PADDING);

    LoopCounters() {}

    /** With one writer a plain store will do. It pairs with the opaque read in {@link #addTo}. */
    public void add(Counter counter, long amount) {
        int cell = PADDING + counter.index();
        cells.setOpaque(cell, cells.getPlain(cell) + amount);
    }

    void addTo(long[] sums) {
        for (int i = 0; i < sums.length; i++) {
            sums[i] += cells.getOpaque(PADDING + i);
        }
    }
}
