package dev.headroom.core.running;

import java.util.Locale;

/**
 * What is held back on one server just now, and why.
 *
 * @param slowReadLimit how many slow reads may compute at once, on average; infinite if there is no limit
 * @param slowdown how many times as long quick requests took, at the worst, since that limit was set
 * @param writeLimit how many short write transactions may run at once; 0 if there is no limit
 */
public record RunningStatus(
        double slowReadLimit,
        int slowReadsRunning,
        int slowReadsHeld,
        double slowdown,
        int writeLimit,
        int writesHeld) {
    public static final RunningStatus UNLIMITED = new RunningStatus(Double.POSITIVE_INFINITY, 0, 0, 1, 0, 0);

    public boolean limitsSlowReads() {
        return Double.isFinite(slowReadLimit);
    }

    /** In words, without a capital or a full stop. Empty if nothing is limited. */
    public String reason() {
        String reads = limitsSlowReads()
                ? String.format(
                        Locale.ROOT,
                        "slow reads are limited to %.1f at a time, because they made quick requests take up to %.1f times as long",
                        slowReadLimit,
                        slowdown)
                : "";
        String writes = writeLimit == 0
                ? ""
                : "short write transactions are limited to " + writeLimit
                        + " at a time, because more finished no sooner";
        return reads.isEmpty() || writes.isEmpty() ? reads + writes : reads + "; " + writes;
    }
}
