package dev.headroom.core.admission;

import java.time.Duration;

/**
 * The limits of one tenant's pool.
 *
 * @param sizeSetting the setting that {@code size} came from, for refusals to name
 * @param maxWaiters the length of each lane's queue
 * @param connectTimeout zero lets a connect take any time
 * @param idleTimeout zero keeps idle connections for ever
 * @param lifetime zero uses each connection once
 */
public record PoolLimits(
        int size,
        String sizeSetting,
        int writeReservePercent,
        int maxWaiters,
        Duration connectTimeout,
        Duration idleTimeout,
        Duration lifetime) {

    public PoolLimits {
        if (writeReservePercent < 0 || writeReservePercent > 99) {
            throw new IllegalArgumentException("the write reserve must be 0 to 99 percent, not " + writeReservePercent);
        }
    }

    /** How many of this many connections reads may hold. */
    public int readShareOf(int connections) {
        return connections - (int) ((long) connections * writeReservePercent / 100);
    }

    /** The fewest connections whose read share holds this many reads, or the size if that is less. */
    int connectionsFor(int reads) {
        return reads == 0 ? 0 : (int) Math.min(size, 100L * (reads - 1) / (100 - writeReservePercent) + 1);
    }
}
