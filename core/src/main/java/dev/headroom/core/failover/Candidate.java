package dev.headroom.core.failover;

import dev.headroom.core.failover.ServerStatus.Timeline;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What a {@link ServerChoice} knows of one server. */
final class Candidate {
    /** A server that takes this long over a look gets no connections until it answers. */
    private static final long SILENT = TimeUnit.SECONDS.toNanos(2);

    /** After this long it counts as failed. That lets another primary take its place for good, so it takes longer. */
    private static final long FAILED = TimeUnit.SECONDS.toNanos(5);

    final Server server;

    /** Null while it is down, and before the first look has ended. */
    @Nullable
    ServerStatus status;

    /** The latest that it has told, also while it is down. */
    @Nullable
    Timeline timeline;

    /** The latest that it has told, also while it is down. */
    String started = "";

    /** It was a standby, and has not been chosen as a primary since. */
    boolean wasStandby;

    /** Whether a look has ended since the last news that bears on it. */
    boolean current;

    boolean doubted;
    boolean looking;

    /** When the latest look began or ended. */
    long lookedAt;

    /** Since when it has been up without a break. */
    long upSince;

    private boolean down;

    Candidate(Server server) {
        this.server = server;
    }

    /** A primary that keeps its timeline from one role is still on the one that it told another. */
    void found(@Nullable ServerStatus latest, long now) {
        upSince = status == null ? now : upSince;
        down = latest == null;
        status = latest;
        if (latest != null) {
            started = latest.started();
            wasStandby |= latest.standby();
            timeline = latest.timeline() != null ? latest.timeline() : timeline;
            status = latest.standby() ? latest : new ServerStatus(false, latest.readOnly(), timeline, started);
        }
    }

    /** Null unless it is up. */
    @Nullable
    ServerStatus statusAt(long now) {
        return hasBeenSilentFor(SILENT, now) ? null : status;
    }

    /** Whether a look that is due may yet end in good time. One that a promoted server waits for gets longer. */
    boolean isAwaited(boolean byPromoted, long now) {
        return !current && !hasBeenSilentFor(status == null && !byPromoted ? SILENT : FAILED, now);
    }

    /** Whether, for all that is known, it takes writes now. */
    boolean takesWrites(long now) {
        return status != null && status.isWritable() && !hasBeenSilentFor(FAILED, now);
    }

    /** Whether it has been seen to be down, or to take no writes. One that only refuses the login may take them. */
    boolean isOutOfTheWay(long now) {
        return (down || status != null || hasBeenSilentFor(FAILED, now)) && !takesWrites(now);
    }

    /** Whether they are two servers of one cluster. Where one does not tell, a promotion that was seen shows it. */
    boolean isSiblingOf(Candidate other) {
        if (started.equals(other.started)) {
            return false;
        }
        if (timeline == null || other.timeline == null) {
            return wasStandby || other.wasStandby;
        }
        return timeline.system().equals(other.timeline.system());
    }

    private boolean hasBeenSilentFor(long nanos, long now) {
        return looking && now - lookedAt >= nanos;
    }
}
