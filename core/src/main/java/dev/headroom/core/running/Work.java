package dev.headroom.core.running;

/** What a request that starts a transaction is expected to do. */
public enum Work {
    READ,
    WRITE,
    /** A write whose thread would have to sleep and be woken. For a moment, it may pass others of its kind that are asleep already. */
    BLOCKING_WRITE,
    /** It leaves state that keeps the connection with its client after the transaction. */
    PIN
}
