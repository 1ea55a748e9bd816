package dev.headroom.core.replicas;

import java.util.ArrayDeque;
import java.util.Iterator;

/** How far one replica has come through the positions that the primary has told. Not thread-safe. */
final class ReplayProgress {
    private static final int MANY = 256;

    /** Thinning keeps positions that are apart by this fraction of their age. */
    private static final int PRECISION = 16;

    /**
     * All that had committed when it was asked for lies before the position, and is among the transactions before {@code endedBelow}.
     * Either is proof enough. The second helps where the WAL ends in records that are no commits, which may go unsent for seconds.
     *
     * @param toldAt when the primary first told it
     */
    private record Target(long position, long endedBelow, long askedAt, long toldAt) {}

    private final ArrayDeque<Target> unreached = new ArrayDeque<>();
    private long position;
    private long allEndedBelow;
    private long polledAt;
    private long completeAsOf;
    private boolean everComplete;

    void primaryWasAt(long target, long endedBelow, long askedAt, long now) {
        Target last = unreached.peekLast();
        boolean same = last != null && last.position == target && last.endedBelow == endedBelow;
        if (same) {
            unreached.removeLast();
        }
        unreached.add(new Target(target, endedBelow, askedAt, last != null && same ? last.toldAt : now));
        if (unreached.size() > MANY) {
            thin(now);
        }
        advance();
    }

    /** Leaving a position out only makes the replica look older than it is. */
    private void thin(long now) {
        Iterator<Target> targets = unreached.iterator();
        Target kept = targets.next();
        while (targets.hasNext()) {
            Target next = targets.next();
            if (targets.hasNext() && next.askedAt - kept.askedAt < (now - next.askedAt) / PRECISION) {
                targets.remove();
            } else {
                kept = next;
            }
        }
    }

    void replayed(long upTo, long oldestUnfinished, long askedAt) {
        allEndedBelow = oldestUnfinished;
        position = upTo;
        polledAt = askedAt;
        advance();
    }

    private void advance() {
        while (!unreached.isEmpty()
                && (unreached.element().position <= position || unreached.element().endedBelow <= allEndedBelow)) {
            completeAsOf = unreached.remove().askedAt;
            everComplete = true;
        }
    }

    long position() {
        return position;
    }

    /** Whether it has every transaction that had committed by this time. */
    boolean hasAllFrom(long time) {
        return everComplete && completeAsOf - time > 0;
    }

    boolean isBehind() {
        return !unreached.isEmpty();
    }

    /** For how long it has been seen to lack something that the primary has. */
    long lag() {
        return unreached.isEmpty() || position == 0 ? 0 : Math.max(0, polledAt - unreached.element().toldAt);
    }
}
