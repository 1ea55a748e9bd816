package dev.headroom.core.fleet;

import dev.headroom.core.fleet.Notice.Stage;
import dev.headroom.core.fleet.Sighting.Member;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** What one instance remembers of the others from one sighting to the next. */
final class Peers {
    private static final class Peer {
        Member member;
        long seenAt;
        long spokeAt;
        long withinShareAt;
        int notices;
        boolean gone;

        Peer(Member member, long now) {
            this.member = member;
            spokeAt = now;
            withinShareAt = now;
        }
    }

    private final Map<Integer, Peer> byPid = new HashMap<>();

    /** Of the settled and the departed together, so that a departure lowers the size and a disappearance does not. */
    private final RecentMax everSettled = new RecentMax(Pace.MEMORY);

    private List<Member> justVanished = List.of();
    private int departed;
    private int size;
    private int present;
    private long sightedAt;
    private long doubtUntil;

    void update(Sighting sighting, long now) {
        List<Peer> before = byPid.values().stream().filter(peer -> !peer.gone).toList();
        for (Peer peer : before) {
            // It was there until some time before now, and not only until it was last seen.
            peer.seenAt = now;
            peer.gone = true;
        }
        int settled = 0;
        for (Member member : sighting.members()) {
            Notice notice = member.notice();
            Peer peer = byPid.computeIfAbsent(member.pid(), pid -> new Peer(member, now));
            Notice last = peer.member.notice();
            if (last.beat() != notice.beat()) {
                peer.spokeAt = now;
                peer.notices += Math.floorMod(notice.beat() - last.beat(), Notice.BEATS);
            }
            departed += last.stage() == Stage.SETTLED && notice.stage() == Stage.LEAVING ? 1 : 0;
            settled += notice.stage() == Stage.SETTLED ? 1 : 0;
            peer.member = member;
            peer.gone = false;
        }
        byPid.values().removeIf(peer -> peer.gone && now - peer.seenAt >= Pace.GRACE);
        size = everSettled.with(settled + departed, now) - departed;
        present = sighting.members().size();

        justVanished = before.stream()
                .filter(peer -> peer.gone)
                .map(peer -> peer.member)
                .filter(member -> member.notice().stage() != Stage.LEAVING
                        || member.notice().places() > 0)
                .toList();
        // In a long gap, one may have come and gone unseen.
        if (!justVanished.isEmpty() || now - sightedAt > Pace.settling(present)) {
            doubtUntil = now + Pace.GRACE;
        }
        sightedAt = now;
    }

    /** An outage of any length does not make it forget how many are likely to come back after it. */
    void joined(long now) {
        everSettled.with(size + departed, now);
        sightedAt = now;
        doubtUntil = now;
    }

    /** The most instances that it has seen of late, less those that have said that they were leaving. */
    int size() {
        return size;
    }

    /** The same by the member that remembers most, since a newcomer has seen nobody go missing. */
    int sizeByAll(long now) {
        return byPid.values().stream()
                .filter(peer -> !peer.gone && now - peer.spokeAt < Pace.MEMORY.toNanos())
                .mapToInt(peer -> peer.member.notice().size())
                .reduce(size, Math::max);
    }

    /** Until then, an instance that has vanished may be using permits that it got after it was last seen. */
    long doubtUntil() {
        return doubtUntil;
    }

    /** Those that have gone since the sighting before, without having said so, as they were last seen. */
    List<Member> justVanished() {
        return justVanished;
    }

    /** The members, and those that have gone so lately that their permits may still be used. */
    List<Member> recent() {
        return byPid.values().stream().map(peer -> peer.member).toList();
    }

    boolean isSilent(Member member, long now) {
        return now - peerOf(member).spokeAt > Pace.patience(present);
    }

    /** Whether its notice tells of a look that it took after this instance first saw it. */
    boolean isCurrent(Member member) {
        return peerOf(member).notices >= 2;
    }

    boolean hasSpokenSince(Member member, long time) {
        return peerOf(member).spokeAt - time > 0;
    }

    /** Notes a member's fair share, and tells whether it has long held more, as one with long transactions does. */
    boolean isOverdue(Member member, int share, long now) {
        Peer peer = peerOf(member);
        if (member.notice().places() <= share) {
            peer.withinShareAt = now;
        }
        return now - peer.withinShareAt > Pace.patience(present);
    }

    private Peer peerOf(Member member) {
        return Objects.requireNonNull(byPid.get(member.pid()));
    }
}
