package dev.headroom.core.queries;

import org.jspecify.annotations.Nullable;

/** What has been counted for some statements. Times are in microseconds. Not thread-safe. */
final class QueryTotals {
    private static final int OWN_BYTES = 96;

    long calls;
    long errors;
    long refusals;
    long transactions;
    long waitMicros;
    long runMicros;
    long holdMicros;
    final Latencies waits = new Latencies();
    final Latencies runs = new Latencies();
    final Latencies holds = new Latencies();

    /** The id of the statement that began the transactions with most of the hold time, if any one did. */
    long firstQuery;

    private long leadOfFirst;

    /** One of the statements, for its text. */
    @Nullable
    Query query;

    void describe(@Nullable Query by) {
        if (query == null || (by != null && !query.isAccepted())) {
            query = by;
        }
    }

    /** Boyer and Moore's majority vote, with weights. */
    void voteForFirst(long id, long micros) {
        leadOfFirst += id == firstQuery ? micros : -micros;
        if (leadOfFirst < 0 || firstQuery == 0) {
            firstQuery = id;
            leadOfFirst = Math.abs(leadOfFirst);
        }
    }

    void add(QueryTotals other) {
        voteForFirst(other.firstQuery, other.leadOfFirst);
        calls += other.calls;
        errors += other.errors;
        refusals += other.refusals;
        transactions += other.transactions;
        waitMicros += other.waitMicros;
        runMicros += other.runMicros;
        holdMicros += other.holdMicros;
        waits.add(other.waits);
        runs.add(other.runs);
        holds.add(other.holds);
    }

    void clear() {
        leadOfFirst = 0;
        calls = 0;
        errors = 0;
        refusals = 0;
        transactions = 0;
        waitMicros = 0;
        runMicros = 0;
        holdMicros = 0;
        waits.clear();
        runs.clear();
        holds.clear();
    }

    int bytes() {
        return OWN_BYTES + (query == null ? 0 : query.bytes()) + waits.bytes() + runs.bytes() + holds.bytes();
    }
}
