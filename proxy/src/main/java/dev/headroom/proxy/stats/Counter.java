package dev.headroom.proxy.stats;

/** What is counted for each database. */
public enum Counter {
    /** A request was given a backend, or a place in a batch. */
    ASSIGNMENTS,
    TRANSACTIONS,
    /** Requests that ended in a ReadyForQuery. */
    QUERIES,
    BYTES_RECEIVED,
    BYTES_SENT,
    TRANSACTION_MICROS,
    QUERY_MICROS,
    WAIT_MICROS,
    /** This and the next two count named statements only. */
    CLIENT_PARSES,
    SERVER_PARSES,
    BINDS,
    LOGINS,
    BATCHED_READS,
    /** Batched reads that went out while another client's was on the same backend. */
    SHARED_READS,
    SHARED_PLAN_RUNS;

    static final int COUNT = values().length;

    @SuppressWarnings("EnumOrdinal") // The index never leaves this process.
    int index() {
        return ordinal();
    }
}
