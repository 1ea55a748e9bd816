package dev.headroom.core.failover;

import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What an {@link Election} knows of one server. */
final class Candidate {
    /** A server that takes this long over a look counts as down until it answers. */
    static final long SILENT = TimeUnit.SECONDS.toNanos(2);

    final Server server;

    /** Null while it is down, and before the first look has ended. */
    @Nullable
    Condition condition;

    /** The latest that it has told. */
    Condition.@Nullable Timeline timeline;

    boolean everLookedAt;
    boolean doubted;
    boolean looking;

    /** When the latest look began or ended. */
    long lookedAt;

    /** Since when it has been up without a break. */
    long upSince;

    Candidate(Server server) {
        this.server = server;
    }

    /** A primary that keeps its timeline from one role is still on the one that it told another. */
    void found(@Nullable Condition latest, long now) {
        upSince = condition == null ? now : upSince;
        timeline = latest != null && latest.timeline() != null ? latest.timeline() : timeline;
        condition = latest == null || latest.standby() ? latest : new Condition(false, latest.readOnly(), timeline);
    }

    /** Null unless it is up. */
    @Nullable
    Condition conditionAt(long now) {
        return isSilent(now) ? null : condition;
    }

    /** Whether its first look may yet end in good time. */
    boolean isAwaited(long now) {
        return !everLookedAt && !isSilent(now);
    }

    private boolean isSilent(long now) {
        return looking && now - lookedAt >= SILENT;
    }
}
