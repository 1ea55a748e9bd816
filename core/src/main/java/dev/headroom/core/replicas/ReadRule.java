package dev.headroom.core.replicas;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * Whether a statement may go to a replica, and whether it has to wait before it runs on the primary.
 *
 * @param readsData it reads some table or function, and has no hint that it is for a write
 * @param staleNanos it may miss the commits of this much time before it arrived
 */
public record ReadRule(boolean readsData, long staleNanos) {
    /** The isolation of a statement, as far as it matters here. */
    public enum Level {
        READ_COMMITTED,
        SERIALIZABLE,
        /** Any other, or one that is not known. */
        OTHER
    }

    /**
     * Works out how old the data may be.
     *
     * @param commentMillis what its comment says, or a negative number
     * @param otherwise what its role accepts
     */
    public static ReadRule of(boolean readsData, long commentMillis, Duration otherwise) {
        return new ReadRule(
                readsData, commentMillis >= 0 ? TimeUnit.MILLISECONDS.toNanos(commentMillis) : otherwise.toNanos());
    }

    /**
     * For a read that suits a replica in itself.
     *
     * @param primaryConnected a pool with no connection to the primary would be unloaded, and cold when its reads came back
     */
    public static boolean mayMove(boolean inTransaction, Level level, boolean primaryConnected) {
        return primaryConnected && (inTransaction ? level == Level.READ_COMMITTED : level != Level.SERIALIZABLE);
    }

    /**
     * Whether it waits until the primary shows all that a replica can have shown.
     *
     * @param hasSnapshot its transaction is known to see no later commit anyway
     */
    public boolean waitsOnPrimary(boolean hasSnapshot) {
        return readsData && staleNanos == 0 && !hasSnapshot;
    }
}
