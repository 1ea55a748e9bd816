package dev.headroom.jdbc.schedule;

import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * One process's right to run an item.
 *
 * @param token new for each claim, so that a claim that has lapsed can change nothing
 * @param revision of the item when it was claimed; it has moved on if the item was replaced meanwhile
 * @param cancelled the item was cancelled in the hands of a process that then died, and only needs deleting
 */
record Claim(String token, Work work, long revision, int attempt, boolean cancelled) {
    private static final Duration LONGEST_PAUSE = Duration.ofHours(1);

    /** Enough to take a millisecond past the longest pause. */
    private static final int MOST_DOUBLINGS = 22;

    /** How long to wait if this attempt fails. */
    Duration pauseAfterFailure(Duration first) {
        Duration doubled = first.multipliedBy(1L << Math.min(attempt - 1, MOST_DOUBLINGS));
        Duration longest = Collections.max(List.of(first, LONGEST_PAUSE));
        Duration period = work.period();
        return Collections.min(period == null ? List.of(doubled, longest) : List.of(doubled, longest, period));
    }
}
