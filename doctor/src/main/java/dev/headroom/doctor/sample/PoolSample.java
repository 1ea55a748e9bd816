package dev.headroom.doctor.sample;

import dev.headroom.core.settings.PoolSettings;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One pool. Without lanes, everything counts as a write and the read share is the allowance.
 *
 * @param allowance the backends that it may hold now: its size, or less under a common cap or a budget
 * @param connections its backends in any state
 * @param held those that clients have
 * @param reading those of them that reads have
 * @param refused requests since it was loaded, or zero if the pooler does not count them
 * @param holders may be left empty while nobody waits
 * @param heldBack null unless all waiters wait for their turn to run: then the server's running limit in words, or empty if
 *     they wait for their share of the pool
 * @param waiters some of the requests that wait, if the pooler says what they are
 */
public record PoolSample(
        PoolId id,
        int size,
        SizeSource sizeSource,
        int allowance,
        int readShare,
        int reservePercent,
        int connections,
        int held,
        int reading,
        int waitingReads,
        int waitingWrites,
        Duration longestWait,
        long refused,
        Obstacle obstacle,
        @Nullable String heldBack,
        List<HeldBackend> holders,
        List<Work> waiters) {

    /** The size of a pool that has no limit: more than any server takes. */
    public static final int UNLIMITED = PoolSettings.MOST_CONNECTIONS;

    /** Which setting gave the size. */
    public enum SizeSource {
        DEFAULT_TENANT,
        NAMED_TENANTS,
        DATABASE,
        /** The entry that serves the databases that are not listed. */
        WILDCARD,
        ROLE,
        REGISTRY
    }

    /** What keeps it from opening backends, as far as the pooler says. */
    public enum Obstacle {
        NONE,
        PAUSED,
        SERVER_FULL,
        UNREACHABLE
    }

    public int waiting() {
        return waitingReads + waitingWrites;
    }
}
