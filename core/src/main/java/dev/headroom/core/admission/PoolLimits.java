package dev.headroom.core.admission;

import java.time.Duration;

/**
 * The limits of one tenant's pool.
 *
 * @param sizeSetting the setting that {@code size} came from, for refusals to name
 * @param maxWaiters the length of each lane's queue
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
        Duration lifetime) {}
