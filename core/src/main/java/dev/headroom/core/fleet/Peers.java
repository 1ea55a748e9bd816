package dev.headroom.core.fleet;

import dev.headroom.core.fleet.Sighting.Member;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** What one instance remembers of the fleet from one sighting to the next. */
final class Peers {
    /** How long a place is kept for an instance that has gone, which may only have been cut off. */
    private static final Duration MISSED_FOR = Duration.ofMinutes(1);

    private static final class Peer {
        Notice notice;
        long seenAt;
        long spokeAt;
        long withinShareAt;
        boolean vanished;

        Peer(Notice notice, long now) {
            this.notice = notice;
            spokeAt = now;
            withinShareAt = now;
        }
    }

    private final Map<Integer, Peer> byPid = new HashMap<>();
    private final Set<Integer> roles = new HashSet<>();
    private final RecentMax size = new RecentMax(MISSED_FOR);
    private int peak;
    private int present;
    private int permitsOfVanished;

    void update(Sighting sighting, long now) {
        byPid.values().forEach(peer -> {
            // It was there until some time before now, and not only until it was last seen.
            peer.seenAt = peer.vanished ? peer.seenAt : now;
            peer.vanished = true;
        });
        for (Member member : sighting.members()) {
            Peer peer = byPid.computeIfAbsent(member.pid(), pid -> new Peer(member.notice(), now));
            if (peer.notice.beat() != member.notice().beat()) {
                peer.spokeAt = now;
            }
            peer.notice = member.notice();
            peer.vanished = false;
            roles.add(member.role().hashCode());
            roles.add(member.notice().role());
        }
        byPid.values().removeIf(peer -> peer.vanished && now - peer.seenAt >= Pace.GRACE);
        permitsOfVanished = byPid.values().stream()
                .mapToInt(peer -> peer.vanished ? peer.notice.pending() : 0)
                .sum();
        present = sighting.members().size();
        peak = size.with(present, now);
    }

    /** An outage of any length does not make it forget how many are likely to come back after it. */
    void rejoined(long now) {
        size.with(peak, now);
    }

    void addRole(String name) {
        roles.add(name.hashCode());
    }

    boolean isFleetRole(String name) {
        return roles.contains(name.hashCode());
    }

    int missing() {
        return peak - present;
    }

    int permitsOfVanished() {
        return permitsOfVanished;
    }

    boolean isSilent(Member member, long now) {
        return now - peerOf(member).spokeAt > Pace.patience(present);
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
