package dev.headroom.core.replicas;

import dev.headroom.core.admission.Pool;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A read that a replica could answer.
 *
 * @param slow such statements have been slow, so that moving one is worth a longer wait
 * @param staleNanos it may miss the commits of this much time before it arrived
 * @param primary the tenant's pool on the primary
 * @param poolAt the tenant's pool on a replica, or null if that is not loaded. It is asked under a lock, and must not block.
 * @param held a replica to which its sender has a connection already, and which it so prefers
 */
public record Read(
        boolean slow,
        long staleNanos,
        Pool<?> primary,
        Function<Replica, @Nullable Pool<?>> poolAt,
        @Nullable Replica held) {
    /** The most lag that is waited out. */
    private static final long QUICK_PATIENCE = TimeUnit.MILLISECONDS.toNanos(20);

    static final long SLOW_PATIENCE = TimeUnit.MILLISECONDS.toNanos(100);

    /** A wait for one of a replica's connections is this many times as long at most. */
    private static final int QUEUE_FACTOR = 10;

    long patience() {
        return slow ? SLOW_PATIENCE : QUICK_PATIENCE;
    }

    /** How long it may wait for a replica's connection. Half of the time that it has left stays for the primary. */
    public long queuePatience(long nanosLeft) {
        return Math.min(QUEUE_FACTOR * patience(), nanosLeft / 2);
    }

    boolean hasRoomAt(Replica replica) {
        Pool<?> pool = poolAt.apply(replica);
        return pool == null || !(slow ? pool.isWaitedFor() : pool.hasWaiters());
    }

    /** Whether it queues at a crowded replica. A slow read would do the most harm on the primary. */
    boolean queuesAtReplica() {
        return slow || primary.hasWaiters();
    }
}
