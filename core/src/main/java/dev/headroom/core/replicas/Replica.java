package dev.headroom.core.replicas;

import dev.headroom.core.admission.Pool;
import dev.headroom.core.failover.Server;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A standby, for as long as one connection to it lasts. A standby that restarts may go back in the WAL, and is then another of these, with
 * pools of its own. What is public is thread-safe, and the rest belongs to the {@link ReplicaChoice}.
 */
public final class Replica {
    private static final long REST = TimeUnit.SECONDS.toNanos(1);
    private static final long DEAD_AFTER = TimeUnit.SECONDS.toNanos(5);

    public final Server server;

    final Questions questions = new Questions();
    /** Through the commits that the primary shows. */
    final ReplayProgress progress = new ReplayProgress();

    /** Through all that the primary has written, which covers what any other replica shows too. */
    final ReplayProgress written = new ReplayProgress();

    final EarlyCommits early = new EarlyCommits();
    ServerFacts facts;

    long answeredAt;

    /** The latest that it has shown in any way. */
    long timeline;

    /** It has replayed WAL that the primary has not written. */
    boolean diverged;

    /** What rules it out whatever it has replayed, if anything. */
    @Nullable
    ReplicaState fault;

    String detail = "";

    /** The process ids of the sessions that wait for a lock while its replay is stalled. */
    volatile Set<Integer> blocked = Set.of();

    private final Map<String, Long> restingSince = new ConcurrentHashMap<>();
    private volatile boolean gone;
    private volatile boolean dead;

    Replica(Server server, ServerFacts facts) {
        this.server = server;
        this.facts = facts;
        timeline = facts.timeline();
    }

    void compareWith(ServerFacts primary) {
        List<String> unlike = facts.session().settingsUnlike(primary.session());
        if (!facts.system().equals(primary.system())) {
            ruleOut(ReplicaState.OTHER_CLUSTER, "its system identifier is not the primary's");
        } else if (timeline != primary.timeline()) {
            ruleOut(
                    ReplicaState.OTHER_TIMELINE,
                    "it was last seen on timeline " + timeline + ", and the primary is on " + primary.timeline());
        } else if (diverged) {
            ruleOut(ReplicaState.OTHER_TIMELINE, "it has replayed WAL that the primary has not written");
        } else if (!unlike.isEmpty()) {
            ruleOut(ReplicaState.OTHER_SETTINGS, "it differs from the primary in " + String.join(", ", unlike));
        } else {
            ruleOut(null, "");
        }
    }

    private void ruleOut(@Nullable ReplicaState state, String why) {
        fault = state;
        detail = why;
    }

    /** Called again when its connection ends, since a question may still have been under way the first time. */
    void end(long now) {
        dead = questions.silence(now) > DEAD_AFTER;
        gone = true;
    }

    /** It gets no more reads, so its pools can close. */
    public boolean isGone() {
        return gone;
    }

    /**
     * Whether the backend with this process id has to be cut, so that its read runs again on the primary. Either the replica went without a
     * word, or the read waits for a lock that only replay can release.
     */
    public boolean willNotAnswer(int pid) {
        return dead || (!gone && blocked.contains(pid));
    }

    /** Whether that may be so of any. */
    public boolean hasStuckReads() {
        return dead || !blocked.isEmpty();
    }

    /** A read's wait at this replica's pool has come to nothing. If that cannot connect, the tenant's next reads do not try. */
    public void gaveNoConnection(Pool<?> own, Pool<?> primary, long now) {
        if (own.openFailure() != null || own.stats().leased() == 0) {
            restingSince.values().removeIf(since -> now - since > REST);
            restingSince.put(primary.name(), now);
        }
    }

    boolean isRestingFor(Pool<?> primary, long now) {
        Long since = restingSince.isEmpty() ? null : restingSince.get(primary.name());
        return since != null && now - since < REST;
    }

    Duration lag() {
        return Duration.ofNanos(progress.lag());
    }

    @Override
    public String toString() {
        return server.toString();
    }
}
