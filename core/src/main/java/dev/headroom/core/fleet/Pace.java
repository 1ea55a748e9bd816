package dev.headroom.core.fleet;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Duration;

/** The protocol's times. Plain numbers are nanoseconds. */
public final class Pace {
    /** How long after a notice its permits may be used. An instance may lose its control connection and not know. */
    static final long PERMIT = MILLISECONDS.toNanos(1000);

    /** How long a vanished instance's permits are kept clear: their life, and time for a last connect to land. */
    static final long GRACE = PERMIT + MILLISECONDS.toNanos(500);

    /** How long places are kept for an instance that has vanished, which may only have been cut off. */
    static final Duration MEMORY = Duration.ofMinutes(1);

    private static final long SHORTEST_ROUND = MILLISECONDS.toNanos(200);
    private static final long PER_INSTANCE = MILLISECONDS.toNanos(10);

    private Pace() {}

    /** The time between an instance's rounds when nothing changes. The whole fleet makes at most 100 a second. */
    public static long round(int instances) {
        return Math.max(SHORTEST_ROUND, instances * PER_INSTANCE);
    }

    /** The least time between them when something does. */
    static long hurried(int instances) {
        return round(instances) / 10;
    }

    /** How long a newcomer keeps to the floor: until all have seen it, and permits that it never saw have lapsed. */
    static long settling(int instances) {
        return Math.max(PERMIT, round(instances) * 5 / 4);
    }

    /** How long the others wait for an instance to speak or to give connections back, before they plan around it. */
    static long patience(int instances) {
        return 2 * round(instances) + MILLISECONDS.toNanos(600);
    }
}
