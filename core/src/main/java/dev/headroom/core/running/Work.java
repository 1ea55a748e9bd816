package dev.headroom.core.running;

/** What a request that starts a transaction is expected to do. */
public enum Work {
    READ,
    WRITE,
    /** It leaves state that keeps the connection with its client after the transaction. */
    PIN
}
