package dev.headroom.core.queries;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Reports the transactions that hold a connection for too long, at a rate that a log can bear. Thread-safe. */
public final class LongHolds {
    private static final long INTERVAL = TimeUnit.SECONDS.toNanos(10);
    private static final int LINES_PER_INTERVAL = 10;

    private final Consumer<LongHold> log;
    private volatile long thresholdNanos;
    private long intervalBegan;
    private int lines;
    private long notLogged;

    public LongHolds(Duration threshold, Consumer<LongHold> log) {
        this.log = log;
        setThreshold(threshold);
    }

    /** Zero reports none. */
    public void setThreshold(Duration threshold) {
        thresholdNanos = threshold.isZero() ? Long.MAX_VALUE : threshold.toNanos();
    }

    long thresholdNanos() {
        return thresholdNanos;
    }

    void report(StatementTimer.Client client, Query query, Tags tags, LongHold.State state, long heldNanos, long now) {
        long leftOut;
        synchronized (this) {
            if (lines == 0 || now - intervalBegan >= INTERVAL) {
                intervalBegan = now;
                lines = 0;
            }
            if (++lines > LINES_PER_INTERVAL) {
                notLogged++;
                return;
            }
            leftOut = notLogged;
            notLogged = 0;
        }
        long millis = TimeUnit.NANOSECONDS.toMillis(heldNanos);
        log.accept(new LongHold(client.toString(), client.caller(), query, tags, state, millis, leftOut));
    }
}
