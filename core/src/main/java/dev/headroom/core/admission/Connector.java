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

    /** The pool has been dropped for good, and all of its connections are gone. */
    default void unloaded() {}
}
