package dev.headroom.core.admission;

/** A front end's I/O for one pool. It is called outside all locks, from any thread, and must not block. */
public interface Connector<C> {
    /** Starts connecting. It must end in {@link Slot#opened} or {@link Slot#failed}. */
    void open(Slot<C> slot);

    /**
     * Starts closing, and must end in {@link Slot#gone}. It is called at most once for a slot, and never before
     * {@link #open} has returned. The slot may still be connecting, or may have just gone by itself.
     */
    void close(Slot<C> slot, CloseReason reason);

    /** Whether the pool's connections count against a {@link Budget}. Those to another pooler do not. Asked once. */
    default boolean isBudgeted() {
        return true;
    }

    /**
     * Whether it leads to a replica. Those take no permits. The pools on each have as many places as the budget gives to those on the
     * primary, since a standby allows at least as many connections.
     */
    default boolean isReplica() {
        return false;
    }

    /** Stands for the server, by {@code equals}. Pools on one server share a running limit. It may be asked under a lock. */
    default Object server() {
        return this;
    }

    /** The pool has been dropped for good, and all of its connections are gone. */
    default void unloaded() {}
}
