package dev.headroom.core.running;

import java.lang.ref.WeakReference;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A {@link RunningLimit} for each server, for as long as some pool leads there. Thread-safe. */
public final class RunningLimits {
    /** What turns a reading of the caller's clock into the time since 1970, on which instances agree. */
    volatile long wallClockOffset;

    private final Map<Object, WeakReference<RunningLimit>> byServer = new ConcurrentHashMap<>();
    private volatile boolean enabled;

    /** Turning it off lets all that waits start at the next tick. */
    public void configure(boolean on, Instant wallClock, long now) {
        wallClockOffset = ChronoUnit.NANOS.between(Instant.EPOCH, wallClock) - now;
        enabled = on;
    }

    boolean isEnabled() {
        return enabled;
    }

    /** For a pool on the server that this key stands for, by {@code equals}. */
    public synchronized RunningShare join(Object server, RunningShare.PoolSizes pool, long now) {
        WeakReference<RunningLimit> known = byServer.get(server);
        RunningLimit limit = known == null ? null : known.get();
        if (limit == null) {
            limit = new RunningLimit(this, now);
            byServer.put(server, new WeakReference<>(limit));
        }
        return new RunningShare(limit, pool, now);
    }

    /** Call it every 20 ms or so, from one thread. */
    public void tick(long now) {
        byServer.forEach((server, known) -> {
            RunningLimit limit = known.get();
            if (limit == null) {
                byServer.remove(server, known);
            } else {
                limit.tick(now);
            }
        });
    }
}
