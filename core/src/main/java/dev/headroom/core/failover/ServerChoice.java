package dev.headroom.core.failover;

import dev.headroom.core.failover.ServerStatus.Timeline;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Chooses among the servers of one {@link HostList}, from looks at them, and says when each is to be looked at again.
 * Not thread-safe.
 *
 * <p>The choice stays for as long as no server suits better. While two servers of one cluster take writes, neither is
 * chosen: a promotion may be a failover or the making of a copy, and what is written to the wrong one is lost. For the
 * same reason a promoted server is <em>held back</em> while one that may be its old primary has not told what it is.
 *
 * <p>A primary is <em>superseded</em> once one on a later timeline has been chosen while it was seen to be out of the way.
 * It is then never chosen, even while the later one is down. For those who fence their primaries, the sight of a later
 * timeline is enough.
 */
public final class ServerChoice {
    /** How long a server that suits waits for the others' first answers, one of which may be a second primary. */
    private static final long SECOND_PRIMARY_WAIT = TimeUnit.SECONDS.toNanos(1);

    private static final long URGENT_PAUSE = TimeUnit.MILLISECONDS.toNanos(200);
    private static final long STANDBY_PAUSE = TimeUnit.MILLISECONDS.toNanos(400);
    private static final long DOWN_PAUSE = TimeUnit.SECONDS.toNanos(1);
    private static final long OTHER_PRIMARY_PAUSE = TimeUnit.SECONDS.toNanos(5);

    private final HostList list;
    private final Map<String, Long> latestTimelines = new HashMap<>();
    private Map<Server, Candidate> candidates = Map.of();
    private List<Server> chosen = List.of();
    private List<Server> lastChosen = List.of();
    private List<Server> heldBack = List.of();
    private boolean followsLaterTimeline;

    public ServerChoice(HostList list) {
        this.list = list;
    }

    /** Whether a later timeline supersedes a primary that still takes writes. */
    public void followLaterTimeline(boolean on) {
        followsLaterTimeline = on;
    }

    /** The servers that the hosts stand for now, in order. An empty list forgets all but timelines and the choice. */
    public void setCandidates(List<Server> servers) {
        Map<Server, Candidate> next = new LinkedHashMap<>();
        servers.forEach(server -> next.put(server, candidates.getOrDefault(server, new Candidate(server))));
        candidates = next;
    }

    /** The servers to look at now. Each look must end in {@link #saw} or {@link #sawNothing}. */
    public List<Server> startLooks(long now) {
        List<Server> due = new ArrayList<>();
        for (Candidate candidate : candidates.values()) {
            if (!candidate.looking && (!candidate.current || now - candidate.lookedAt >= pause(candidate))) {
                candidate.looking = true;

                candidate.lookedAt = now;
                due.add(candidate.server);
            }
        }
        return due;
    }

    /** The primary in use has no connection to spare, and those that are opened to it show when it changes. */
    private long pause(Candidate candidate) {
        ServerStatus status = candidate.status;
        if (candidate.doubted || chosen.isEmpty()) {
            return URGENT_PAUSE;
        }
        if (status == null) {
            return DOWN_PAUSE;
        }
        if (status.standby()) {
            return STANDBY_PAUSE;
        }
        return chosen.contains(candidate.server) ? Long.MAX_VALUE : OTHER_PRIMARY_PAUSE;
    }

    /** A null status means that it is down. */
    public void saw(Server server, @Nullable ServerStatus status, long now) {
        Candidate candidate = candidates.get(server);
        if (candidate == null) {
            return;
        }
        ServerStatus before = candidate.status;
        String startedBefore = candidate.started;
        Timeline timelineBefore = candidate.timeline;
        candidate.found(status, now);
        sawNothing(server, now);
        if (!startedBefore.isEmpty() && Objects.equals(timelineBefore, candidate.timeline)) {
            // A restart is news of the server's other addresses too.
            candidates.values().stream()
                    .filter(other -> other.started.equals(startedBefore))
                    .forEach(other -> other.started = candidate.started);
        }
        if (candidate.takesWrites(now) && !Objects.equals(before, candidate.status)) {
            // The primary in use is not looked at as a rule, and may have failed unnoticed.
            conflictsWith(candidate, now).forEach(other -> other.current = false);
        }
    }

    /** The server refused the look's login, which says nothing of its status. */
    public void sawNothing(Server server, long now) {
        Candidate candidate = candidates.get(server);
        if (candidate != null) {
            candidate.current = true;
            candidate.looking = false;
            candidate.doubted = false;
            candidate.lookedAt = now;
        }
    }

    /** A connection to the server has failed, or is slow to open. */
    public void recheck(Server server) {
        Candidate candidate = candidates.get(server);
        if (candidate != null) {
            candidate.doubted = true;
        }
    }

    /**
     * Whether a new connection that reports this may be used. Its role or database alone may be read-only, so that is
     * only a reason to look.
     */
    public boolean admits(Server server, boolean standby, boolean readOnly) {
        TargetSessionAttrs wanted = list.wanted();
        ServerStatus known = statusOf(server);
        if (known == null || wanted.rank(standby, readOnly) != wanted.rank(known.standby(), known.readOnly())) {
            recheck(server);
        }
        return Math.max(wanted.rank(standby, false), wanted.rank(standby, readOnly)) != TargetSessionAttrs.UNSUITABLE;
    }

    /** The servers for new connections. There is at most one, unless the list spreads them. */
    public List<Server> choose(long now) {
        if (followsLaterTimeline) {
            candidates.values().forEach(this::adoptTimelineOf);
        }
        heldBack = candidates.values().stream()
                .filter(candidate -> isHeldBack(candidate, now))
                .map(candidate -> candidate.server)
                .toList();
        int top = candidates.values().stream()
                .mapToInt(candidate -> rank(candidate, now))
                .max()
                .orElse(TargetSessionAttrs.UNSUITABLE);
        List<Candidate> best = candidates.values().stream()
                .filter(candidate -> top != TargetSessionAttrs.UNSUITABLE && rank(candidate, now) == top)
                .toList();
        if (chosen.isEmpty()
                && candidates.values().stream().anyMatch(candidate -> !candidate.current)
                && best.stream().allMatch(candidate -> now - candidate.upSince < SECOND_PRIMARY_WAIT)) {
            return chosen;
        }
        List<Server> servers = best.stream().map(candidate -> candidate.server).toList();
        chosen = list.spread() || servers.isEmpty()
                ? servers
                : List.of(servers.stream()
                        .filter(lastChosen::contains)
                        .findFirst()
                        .orElse(servers.get(0)));
        lastChosen = chosen.isEmpty() ? lastChosen : chosen;
        best.stream()
                .filter(candidate -> chosen.contains(candidate.server) && standsAlone(candidate, now))
                .forEach(this::adoptTimelineOf);
        return chosen;
    }

    /** The first timeline comes of no promotion, and one that has been adopted needs no second proof. */
    private boolean isHeldBack(Candidate primary, long now) {
        Timeline timeline = primary.timeline;
        if (timeline == null
                || list.wanted() == TargetSessionAttrs.ANY
                || !primary.takesWrites(now)
                || timeline.number() <= latestTimelines.getOrDefault(timeline.system(), 1L)) {
            return false;
        }
        Timeline previous = new Timeline(timeline.system(), timeline.number() - 1);
        return candidates.values().stream().anyMatch(other -> other.status == null && !other.isOutOfTheWay(now))
                && candidates.values().stream()
                        .noneMatch(other -> previous.equals(other.timeline) && other.isOutOfTheWay(now));
    }

    /** As of the latest choice, the promoted servers that wait for another to tell what it is. */
    public List<Server> heldBack() {
        return heldBack;
    }

    private boolean standsAlone(Candidate primary, long now) {
        return primary.takesWrites(now)
                && candidates.values().stream()
                        .allMatch(other ->
                                other.isOutOfTheWay(now) || (other.status != null && !other.isSiblingOf(primary)));
    }

    private void adoptTimelineOf(Candidate primary) {
        Timeline timeline = primary.timeline;
        if (timeline != null) {
            latestTimelines.merge(timeline.system(), timeline.number(), Math::max);
        }
        if (primary.status != null && !primary.status.standby() && chosen.contains(primary.server)) {
            primary.wasStandby = false;
        }
    }

    /** The other servers of a primary's cluster that take writes, and have not been superseded. */
    private Stream<Candidate> conflictsWith(Candidate primary, long now) {
        return primary.status == null || primary.status.standby() || list.wanted() == TargetSessionAttrs.ANY
                ? Stream.empty()
                : candidates.values().stream().filter(other -> contends(other, now) && other.isSiblingOf(primary));
    }

    private boolean contends(Candidate candidate, long now) {
        return candidate.takesWrites(now) && !isSuperseded(Objects.requireNonNull(candidate.status));
    }

    /** The servers that take writes beside another of their cluster. */
    public List<Server> conflictingPrimaries(long now) {
        return candidates.values().stream()
                .filter(candidate -> contends(candidate, now)
                        && conflictsWith(candidate, now).findAny().isPresent())
                .map(candidate -> candidate.server)
                .toList();
    }

    private int rank(Candidate candidate, long now) {
        return isHeldBack(candidate, now)
                        || conflictsWith(candidate, now).findAny().isPresent()
                ? TargetSessionAttrs.UNSUITABLE
                : rank(candidate.statusAt(now));
    }

    private int rank(@Nullable ServerStatus status) {
        return status == null || isSuperseded(status)
                ? TargetSessionAttrs.UNSUITABLE
                : list.wanted().rank(status.standby(), status.readOnly());
    }

    public boolean isSuperseded(ServerStatus status) {
        Timeline timeline = status.timeline();
        return timeline != null
                && list.wanted() != TargetSessionAttrs.ANY
                && timeline.number() < latestTimelines.getOrDefault(timeline.system(), 0L);
    }

    /** Whether, as of the latest choice, its connections have to go. One that is only down keeps them for now. */
    public boolean isAbandoned(Server server) {
        ServerStatus status = statusOf(server);
        return !chosen.contains(server)
                && (!chosen.isEmpty()
                        || heldBack.contains(server)
                        || (status != null && rank(status) == TargetSessionAttrs.UNSUITABLE));
    }

    /** Whether every server has had its say, and none suits. */
    public boolean hasFailed(long now) {
        boolean promoted = candidates.values().stream().anyMatch(candidate -> isHeldBack(candidate, now));
        return !candidates.isEmpty()
                && candidates.values().stream()
                        .noneMatch(candidate -> candidate.isAwaited(promoted, now)
                                || rank(candidate, now) != TargetSessionAttrs.UNSUITABLE);
    }

    /** Whether a server that is in use is under suspicion. */
    public boolean hasDoubts() {
        return chosen.stream().map(candidates::get).anyMatch(candidate -> candidate != null && candidate.doubted);
    }

    public boolean hasEverChosen() {
        return !lastChosen.isEmpty();
    }

    public boolean wasLastChosen(Server server) {
        return lastChosen.contains(server);
    }

    /** As of the last look that ended. Null if it was down. */
    public @Nullable ServerStatus statusOf(Server server) {
        Candidate candidate = candidates.get(server);
        return candidate == null ? null : candidate.status;
    }
}
