package dev.headroom.doctor.finding;

import java.util.List;

/**
 * One thing that is wrong. The kind and the queue together tell it from others, and over time.
 *
 * @param queue what is short, such as {@code pool shop} or {@code server}
 * @param summary one sentence
 * @param advice what to do, and what would make it worse
 * @param changes the settings that the advice speaks of, all of which are needed
 */
public record Finding(
        Kind kind,
        Severity severity,
        String queue,
        String summary,
        List<String> evidence,
        String advice,
        List<Change> changes) {

    /** From this share of a limit on, its use counts as near it. */
    public static final double NEAR = 0.9;

    public enum Kind {
        POOL_TOO_SMALL,
        /** Full of running statements, on a server that cannot be seen well enough to say whether it has room. */
        POOL_FULL,
        DATABASE_SATURATED,
        IDLE_TRANSACTIONS,
        LOCKS,
        PINS,
        LONG_HOLDS,
        /** A few endpoints or statements hold most of a pool, and what else there is waits behind them. */
        FEW_QUERIES,
        /** Requests wait for their turn to run, because more at once would only slow the server. */
        RUNNING_LIMIT,
        READS_AT_ALLOWANCE,
        CAP_REACHED,
        TENANT_CHURN,
        SERVER_NEAR_LIMIT,
        BUDGET_NEAR_LIMIT,
        CLIENTS_NEAR_LIMIT,
        CANNOT_CONNECT,
        LOGIN_REJECTED,
        SERVER_DOWN,
        FLEET_UNREACHABLE,
        /** Reads that should be on a replica are on the primary. */
        REPLICA_UNUSED,
        /** Requests were refused, at a limit that no sample caught. */
        REFUSED,
        PAUSED,
        WAIT_GROWING,
        SLOW_CHECKOUT
    }

    public enum Severity {
        /** Requests wait or are refused because of it. */
        SHORT,
        /** They will, if it goes on. */
        WARNING
    }
}
