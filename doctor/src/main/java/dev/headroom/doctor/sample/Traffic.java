package dev.headroom.doctor.sample;

import java.time.Duration;
import java.time.temporal.ChronoUnit;

/**
 * A database's totals in {@code SHOW STATS}, or the difference of two readings.
 *
 * @param transactionMicros from getting a backend to the end of the transaction
 */
public record Traffic(long transactions, long queries, long transactionMicros, long queryMicros, long waitMicros) {
    public static final Traffic NONE = new Traffic(0, 0, 0, 0, 0);

    /** Totals that went down have started again, as after a restart. */
    public Traffic since(Traffic earlier) {
        return queries < earlier.queries
                ? this
                : new Traffic(
                        Math.max(0, transactions - earlier.transactions),
                        queries - earlier.queries,
                        Math.max(0, transactionMicros - earlier.transactionMicros),
                        Math.max(0, queryMicros - earlier.queryMicros),
                        Math.max(0, waitMicros - earlier.waitMicros));
    }

    /** Of a transaction. */
    public Duration meanWait() {
        return mean(waitMicros, transactions);
    }

    public Duration meanHold() {
        return mean(transactionMicros, transactions);
    }

    /** How long a transaction's client takes between two of its statements. */
    public Duration meanPause() {
        return mean(transactionMicros - queryMicros, queries - transactions);
    }

    private static Duration mean(long micros, long count) {
        return count <= 0 ? Duration.ZERO : Duration.of(Math.max(0, micros) / count, ChronoUnit.MICROS);
    }

    public double waitShare() {
        return waitMicros == 0 ? 0 : (double) waitMicros / (waitMicros + transactionMicros);
    }

    public Traffic plus(Traffic other) {
        return new Traffic(
                transactions + other.transactions,
                queries + other.queries,
                transactionMicros + other.transactionMicros,
                queryMicros + other.queryMicros,
                waitMicros + other.waitMicros);
    }
}
