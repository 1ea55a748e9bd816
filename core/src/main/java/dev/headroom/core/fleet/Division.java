package dev.headroom.core.fleet;

import dev.headroom.core.admission.FairShares;
import dev.headroom.core.fleet.Sighting.Member;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * How the budget is divided, as one instance sees it. Every instance works out the same from the same notices. The cap
 * does not rest on that: shares only say who should ask for places and who should give them back.
 *
 * @param shares by process id, the connections that each should have, less its control connection. One that there is no
 *     room for has none.
 * @param work the places that the instances share for requests
 * @param room the places that are kept clear for instances to come
 * @param roomOwed the part of those that a newcomer's first connection must leave clear too
 * @param contended whether another instance holds less than its share
 */
record Division(Map<Integer, Integer> shares, int work, int room, int roomOwed, boolean contended) {
    /** What an instance may hold without asking, so that it can serve at once: a read and a write. */
    static final int FLOOR = 2;

    /** Seats go to those that are already at work. So do odd places, which saves reconnecting. */
    private static final Comparator<Member> PRECEDENCE = Comparator.<Member>comparingInt(
                    member -> -member.notice().places())
            .thenComparing(member -> member.notice().newcomer())
            .thenComparingInt(Member::pid);

    /** How many instances can have a control connection and one to work with, and leave a place to knock at. */
    static int seats(int places) {
        return Math.max(0, (places - 1) / 2);
    }

    /** Divides {@code places}, which is the budget less the strays. */
    static Division of(Sighting sighting, int places, int seats, Peers peers, long now) {
        List<Member> members = new ArrayList<>(sighting.members());
        members.sort(PRECEDENCE);
        members = members.subList(0, Math.min(seats, members.size()));
        int count = members.size();
        int self = members.stream().map(Member::pid).toList().indexOf(sighting.self());
        if (self < 0) {
            return new Division(Map.of(), 0, 0, 0, true);
        }
        // Enough for the missing to return and the fleet to double, all at once, and a little for newcomers' first
        // connections.
        int size = peers.sizeByAll(now);
        int wantedRoom = 2 * Math.max(count, size) - count + Math.max(1, places / 20);
        int room = Math.max(1, Math.min(wantedRoom, places - 2 * count));
        int owed = Math.max(1, Math.min(room, 2 * size - count));
        int work = Math.max(count, places - count - room);

        int left = work;
        int[] fair = divide(work, members);
        List<Member> flexible = new ArrayList<>();
        Map<Integer, Integer> shares = new HashMap<>();
        boolean contended = false;
        for (int i = 0; i < count; i++) {
            Member member = members.get(i);
            boolean stuck = peers.isOverdue(member, fair[i], now) || peers.isSilent(member, now);
            if (stuck && i != self) {
                left -= member.notice().places();
                shares.put(member.pid(), fair[i]);
            } else {
                flexible.add(member);
                contended |= i != self && member.notice().places() < fair[i];
            }
        }
        int[] rest = flexible.size() == count ? fair : divide(Math.max(flexible.size(), left), flexible);
        for (int i = 0; i < rest.length; i++) {
            shares.put(flexible.get(i).pid(), rest[i]);
        }
        return new Division(shares, work, room, owed, contended);
    }

    int shareOf(int pid) {
        return shares.getOrDefault(pid, 0);
    }

    List<Standing.Instance> instances(Sighting sighting) {
        return sighting.members().stream()
                .sorted(Comparator.comparingInt(Member::pid))
                .map(member -> new Standing.Instance(
                        member.pid(),
                        member.pid() == sighting.self(),
                        member.notice().open(),
                        member.notice().wanted(),
                        shareOf(member.pid())))
                .toList();
    }

    /** Max-min fair by what they want, and then what is left by what more they could use. */
    private static int[] divide(int places, List<Member> members) {
        int[] shares = FairShares.divide(
                places,
                members.stream()
                        .mapToInt(m -> Math.max(FLOOR, m.notice().wanted()))
                        .toArray());
        int[] more = new int[shares.length];
        Arrays.setAll(more, i -> Math.max(0, members.get(i).notice().useful() - shares[i]));
        int[] extra = FairShares.divide(places - Arrays.stream(shares).sum(), more);
        Arrays.setAll(shares, i -> shares[i] + extra[i]);
        return shares;
    }
}
