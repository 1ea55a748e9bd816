package dev.headroom.core.fleet;

import dev.headroom.core.fleet.Sighting.Limits;
import dev.headroom.core.fleet.Sighting.Member;
import dev.headroom.core.fleet.Sighting.Role;

/**
 * What one sighting says about the budget and how much of it is used.
 *
 * @param own this instance's budget
 * @param budget the lowest in the fleet
 * @param highest the highest in the fleet
 * @param disputed whether an instance is set to another budget than this one
 * @param connections the fleet's, control connections and strays included
 * @param strays connections of the fleet's roles that no member reports, as those that outlive an instance
 * @param pending connections that members may yet open
 * @param straysUnseen how many more strays another member has counted
 */
record Survey(
        int own,
        int budget,
        int highest,
        boolean disputed,
        int connections,
        int strays,
        int pending,
        int straysUnseen) {
    static Survey of(Sighting sighting, FleetBudget setting, Peers peers, long now) {
        int reported = sighting.members().stream()
                .mapToInt(member -> 1 + member.notice().open())
                .sum();
        int pending = sighting.members().stream()
                .mapToInt(member -> member.notice().pending())
                .sum();
        int counted = sighting.roles().stream()
                .mapToInt(role -> peers.isFleetRole(role.name()) ? role.connections() : 0)
                .sum();
        // The reports also cover roles that this instance has yet to hear of.
        int connections = Math.max(counted, reported);
        int own = setting.isAuto() ? spare(sighting, connections, peers) : setting.connections();
        int strays = connections - reported;
        int mostStrays = strays;
        int lowest = own;
        int highest = own;
        boolean disputed = false;
        for (Member member : sighting.members()) {
            Notice notice = member.notice();
            if (member.pid() != sighting.self() && !peers.isSilent(member, now)) {
                mostStrays = Math.max(mostStrays, notice.strays());
            }
            if (member.pid() != sighting.self() && binds(member, sighting, peers, now)) {
                lowest = Math.min(lowest, notice.budget());
                highest = Math.max(highest, notice.budget());
                disputed |= notice.auto() != setting.isAuto() || (!notice.auto() && notice.budget() != own);
            }
        }
        return new Survey(own, lowest, highest, disputed, connections, strays, pending, mostStrays - strays);
    }

    /** The places that are neither taken nor spoken for. */
    int clear() {
        return budget - connections - pending - straysUnseen;
    }

    /** The budget less the strays. One that has only just opened looks like a stray, so this errs on the low side. */
    int forMembers() {
        return budget - strays;
    }

    /** The same, erring on the high side. */
    int forMembersAtMost() {
        return budget - certainStrays();
    }

    int certainStrays() {
        return Math.max(0, strays - pending);
    }

    /** A budget does not bind if it is out of date, or so low that its own instance is about to be turned away. */
    private static boolean binds(Member member, Sighting sighting, Peers peers, long now) {
        Notice notice = member.notice();
        return notice.budget() > 0
                && !(notice.auto() && peers.isSilent(member, now))
                && !(notice.newcomer()
                        && Division.seats(notice.budget()) < sighting.members().size());
    }

    /** What the server can spare, after other applications and a margin for operators. */
    private static int spare(Sighting sighting, int ours, Peers peers) {
        int others = Math.max(
                0, sighting.roles().stream().mapToInt(Role::connections).sum() - ours);
        int othersInDatabase = sighting.roles().stream()
                .mapToInt(role -> peers.isFleetRole(role.name()) ? 0 : role.inDatabase())
                .sum();
        Limits limits = sighting.limits();
        int server = lessMargin(limits.server()) - others;
        int database = lessMargin(limits.database()) - Math.min(others, othersInDatabase);
        return Math.max(0, Math.min(Math.min(server, database), lessMargin(limits.role())));
    }

    private static int lessMargin(int limit) {
        return limit == Limits.NONE ? Notice.MOST : limit - Math.min(10, Math.max(2, limit / 20));
    }
}
