package dev.headroom.core.replicas;

import org.jspecify.annotations.Nullable;

/**
 * The commits that a replica shows and the primary does not yet. A backend flushes its commit, waits for any synchronous standby, and only
 * then makes it visible, while a replica shows it as soon as it has replayed it. A read on the primary in between would go backwards.
 * Not thread-safe.
 */
final class EarlyCommits {
    @SuppressWarnings("ArrayRecordComponent") // Never changed and never compared.
    private record Sighting(long[] transactions, long askedAt) {}

    /** A later sighting holds all of an earlier one that is still hidden, so two are enough. */
    private @Nullable Sighting oldest;

    private @Nullable Sighting newest;
    private long shownAsOf;
    private long shownBy;
    private boolean everShown;

    void seen(long[] transactions, long askedAt, Snapshot primary, long primaryAskedAt) {
        newest = new Sighting(transactions, askedAt);
        oldest = oldest != null ? oldest : newest;
        compareWith(primary, primaryAskedAt);
    }

    void compareWith(Snapshot primary, long primaryAskedAt) {
        if (newest != null && primary.showsAll(newest.transactions)) {
            shown(newest, primaryAskedAt);
            oldest = null;
            newest = null;
        } else if (oldest != null && primary.showsAll(oldest.transactions)) {
            shown(oldest, primaryAskedAt);
            oldest = newest;
        }
    }

    private void shown(Sighting sighting, long primaryAskedAt) {
        shownBy = primaryAskedAt;
        shownAsOf = sighting.askedAt;
        everShown = true;
    }

    /** Whether the primary shows all that the replica did at this time. */
    boolean areShownFrom(long time) {
        return everShown && shownAsOf - time > 0;
    }

    /** When the primary was asked for the snapshot that last showed some. */
    long shownBy() {
        return shownBy;
    }

    boolean areAnyHidden() {
        return oldest != null;
    }

    /** How long some had been hidden when the primary was asked at this time. */
    long hiddenFor(long primaryAskedAt) {
        return oldest == null ? 0 : Math.max(0, primaryAskedAt - oldest.askedAt);
    }
}
