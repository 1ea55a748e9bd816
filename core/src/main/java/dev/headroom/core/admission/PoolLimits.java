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
 * @param minimum connections that the idle timeout leaves open, and that {@link Pool#keepOpenAs} opens
 * @param roundRobin whether the connection that has been idle longest is used next, in place of the best match
 */
public record PoolLimits(
        int size,
        String sizeSetting,
        int writeReservePercent,
        int maxWaiters,
        Duration connectTimeout,
        Duration idleTimeout,
        Duration lifetime,
        int minimum,
        Overflow overflow,
        boolean roundRobin) {

    public PoolLimits {
        if (writeReservePercent < 0 || writeReservePercent > 99) {
            throw new IllegalArgumentException("the write reserve must be 0 to 99 percent, not " + writeReservePercent);
        }
    }

    /** With no minimum, no overflow and no round robin. */
    public PoolLimits(
            int size,
            String sizeSetting,
            int writeReservePercent,
            int maxWaiters,
            Duration connectTimeout,
            Duration idleTimeout,
            Duration lifetime) {
        this(
                size,
                sizeSetting,
                writeReservePercent,
                maxWaiters,
                connectTimeout,
                idleTimeout,
                lifetime,
                0,
                Overflow.NONE,
                false);
    }

    public PoolLimits withMinimum(int connections) {
        return with(connections, overflow, roundRobin);
    }

    /** For the same tenant's pool on a replica, where nothing writes and nothing has to be kept open. */
    public PoolLimits onReplica() {
        return new PoolLimits(
                size, sizeSetting, 0, maxWaiters, connectTimeout, idleTimeout, lifetime, 0, Overflow.NONE, roundRobin);
    }

    public PoolLimits withOverflow(int connections, Duration after) {
        return with(minimum, new Overflow(connections, after), roundRobin);
    }

    public PoolLimits withRoundRobin(boolean on) {
        return with(minimum, overflow, on);
    }

    private PoolLimits with(int minimum, Overflow overflow, boolean roundRobin) {
        return new PoolLimits(
                size,
                sizeSetting,
                writeReservePercent,
                maxWaiters,
                connectTimeout,
                idleTimeout,
                lifetime,
                minimum,
                overflow,
                roundRobin);
    }

    /** How many of this many connections reads may hold. */
    int readShareOf(int connections) {
        return readShare(connections, writeReservePercent);
    }

    public static int readShare(int connections, int writeReservePercent) {
        return connections - (int) ((long) connections * writeReservePercent / 100);
    }

    /** The fewest connections whose read share holds this many reads, or the size if that is less. */
    int connectionsFor(int reads) {
        return reads == 0 ? 0 : (int) Math.min(size, 100L * (reads - 1) / (100 - writeReservePercent) + 1);
    }
}
