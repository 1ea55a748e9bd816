package dev.headroom.doctor.rules;

import static dev.headroom.doctor.finding.Wording.application;
import static dev.headroom.doctor.finding.Wording.ranking;
import static dev.headroom.doctor.finding.Wording.time;

import dev.headroom.doctor.finding.Change;
import dev.headroom.doctor.finding.Finding.Kind;
import dev.headroom.doctor.sample.HeldBackend;
import dev.headroom.doctor.sample.ServerSample.Session;
import dev.headroom.doctor.sample.ServerSample.State;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What to say of connections that are held and serve nobody else.
 *
 * @param victim whose connections they are, such as {@code pool shop}
 * @param among how many it holds
 * @param patience how long its requests wait; zero for ever, or if not known
 */
record StallCauses(String victim, double among, Duration patience) {
    /** A stall that lasts this long is one that a timeout would end. */
    private static final Duration STUCK = Duration.ofSeconds(2);

    private static final Duration LONGEST_TIMEOUT = Duration.ofSeconds(10);

    /** {@code pooler} is null with no pooler, and {@code increase} makes room for the stalls. */
    Cause idleTransactions(Stalls idle, @Nullable PoolerSettingNames pooler, Supplier<List<Change>> increase) {
        boolean stuck = idle.longest().duration().compareTo(STUCK) >= 0;
        String effect = "Closes a client that idles in a transaction for that long. " + PoolIncrease.ADDS_NOTHING;
        List<Change> changes = pooler == null
                ? List.of(idleTimeoutFor(idle.longest().role()))
                : stuck ? List.of(pooler.idleTransactionTimeout(timeout(), effect)) : increase.get();
        return new Cause(
                Kind.IDLE_TRANSACTIONS,
                "Idle transactions are holding the connections of " + victim + ".",
                List.of(idle.evidence(among, "idle in a transaction")),
                "Have the application commit before it does anything slow, such as calling another service. "
                        + (stuck || pooler == null
                                ? "A larger pool would fill in the same way. Until then, end such transactions:"
                                : "Until then, allow for the pauses, during which a connection costs the server little:"),
                changes);
    }

    Cause idleAfterReads(Stalls idle, PoolerSettingNames pooler) {
        return new Cause(
                Kind.IDLE_TRANSACTIONS,
                "Idle transactions are holding the connections of " + victim + ".",
                List.of(idle.evidence(among, "idle in a transaction"), "Most of those transactions had only read."),
                "A larger pool would fill in the same way. Have the application commit before it does anything slow, or"
                        + " let such transactions go without a connection:",
                List.of(pooler.deferTransactions()
                        .to(
                                true,
                                0,
                                "A READ COMMITTED transaction then holds no connection, and no table lock, for as long"
                                        + " as it has only read. " + PoolIncrease.ADDS_NOTHING)));
    }

    Cause locks(Stalls locked) {
        List<String> evidence = new ArrayList<>(List.of(locked.evidence(among, "waiting for a lock")));
        Session blocker = locked.blocker().orElse(null);
        boolean stuck = locked.longest().duration().compareTo(STUCK.dividedBy(2)) >= 0;
        String advice = "Many transactions want the same rows or tables: shorten them, or spread the writes. ";
        List<Change> changes = new ArrayList<>();
        if (blocker != null && stuck) {
            evidence.add("They are behind server process " + blocker.pid() + ", of "
                    + application(blocker.application()) + " as " + blocker.role() + doing(blocker) + ".");
            advice = "If that session still holds the lock, let it finish, or end it with SELECT pg_terminate_backend("
                    + blocker.pid() + "). ";
            if (blocker.state() == State.IDLE_IN_TRANSACTION) {
                changes.add(idleTimeoutFor(blocker.role()));
            }
        }
        changes.add(PoolerSettingNames.forRole(
                locked.longest().role(),
                "lock_timeout",
                timeout(),
                "Fails a statement that waits that long, which frees its connection. " + PoolIncrease.ADDS_NOTHING));
        return new Cause(
                Kind.LOCKS,
                "Waits for locks are holding the connections of " + victim + ".",
                evidence,
                advice + "A larger pool would only put more of them behind the lock. To bound the harm:",
                changes);
    }

    /** @param serverSeen whether a wait for a lock would have shown */
    Cause longHolds(Stalls holds, boolean serverSeen) {
        String advice = "A larger pool would fill in the same way if more of them came. "
                + (serverSeen ? "" : "They may be waiting for a lock, which pg_stat_activity would show. ")
                + "Make them shorter, or give that work a pool of its own. SELECT pg_cancel_backend("
                + holds.longest().pid()
                + ") stops the statement of the oldest. If no statement of that role should take more than "
                + time(timeout()) + ":";
        return new Cause(
                Kind.LONG_HOLDS,
                "Long statements or transactions are holding the connections of " + victim + ".",
                List.of(holds.evidence(among, "in one long statement or transaction")),
                advice,
                List.of(PoolerSettingNames.forRole(
                        holds.longest().role(),
                        "statement_timeout",
                        timeout(),
                        "Fails a statement that runs for that long. " + PoolIncrease.ADDS_NOTHING)));
    }

    private static String doing(Session blocker) {
        return switch (blocker.state()) {
            case IDLE_IN_TRANSACTION -> ", which has been idle in a transaction for " + time(blocker.duration());
            case IDLE -> ", which has been idle for " + time(blocker.duration());
            case HIDDEN, UNTRACKED -> "";
            case RUNNING, CONTENDING, LOCKED, RESTING -> ", whose statement has run for " + time(blocker.duration());
        };
    }

    Cause pins(Stalls pinned, PoolerSettingNames pooler, Supplier<List<Change>> increase) {
        Map<String, Double> reasons = pinned.pins();
        String reason = reasons.isEmpty()
                ? ""
                : Collections.max(reasons.entrySet(), Map.Entry.comparingByValue())
                        .getKey();
        String kept = pinned.evidence(among, "kept by a client that was doing nothing");
        if (reason.equals(HeldBackend.SESSION_MODE)) {
            return new Cause(
                    Kind.PINS,
                    "Idle sessions are holding the connections of " + victim + ", which is in session mode.",
                    List.of(kept),
                    "Let clients share connections between transactions, if the pooler can carry the session state"
                            + " that they use: headroom plan checks that. A pool_mode of the database or the user"
                            + " overrides this one:",
                    List.of(pooler.poolMode().to("transaction", 0, PoolIncrease.ADDS_NOTHING)));
        }
        return new Cause(
                Kind.PINS,
                "Pinned clients are holding the connections of " + victim + ".",
                List.of(kept, "They are pinned by " + ranking(reasons) + ", as SHOW PINS words it."),
                unpinning(reason) + " If the pins are meant, allow for them:",
                increase.get());
    }

    private static String unpinning(String reason) {
        return switch (reason) {
            case "advisory_lock" -> "Use pg_advisory_xact_lock, or unlock sooner.";
            case "temporary_object" -> "Create temporary tables ON COMMIT DROP, or drop them when done.";
            case "held_cursor" -> "Close cursors WITH HOLD when done.";
            case "unknown_effect" ->
                "Those clients ran something whose effect on their session cannot be known, such as dynamic SQL. Have them"
                        + " run DISCARD ALL when done.";
            default -> "Have those clients run DISCARD ALL when done.";
        };
    }

    private Change idleTimeoutFor(String role) {
        return PoolerSettingNames.forRole(
                role,
                "idle_in_transaction_session_timeout",
                timeout(),
                "Ends a session that idles in a transaction for that long. " + PoolIncrease.ADDS_NOTHING);
    }

    /** Soon enough for those that wait behind the stall to be served in time. */
    private Duration timeout() {
        long seconds = patience.isZero() ? Long.MAX_VALUE : Math.max(1, patience.toSeconds() / 2);
        return Duration.ofSeconds(Math.min(seconds, LONGEST_TIMEOUT.toSeconds()));
    }
}
