package dev.headroom.core.fleet;

import dev.headroom.core.fleet.Sighting.Limits;
import dev.headroom.core.fleet.Sighting.Member;
import dev.headroom.core.fleet.Sighting.Role;
import java.util.List;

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
 * @param unseen what else may be taken: connections of roles that this instance has not heard of, and permits of the
 *     vanished
 */
record Survey(
        int own, int budget, int highest, boolean disputed, int connections, int strays, int pending, int unseen) {
    static Survey of(Sighting sighting, FleetBudget setting, Peers peers, Roles roles, long now) {
        int reported = sighting.reported();
        // The reports also cover roles that this instance has yet to hear of.
        int connections = Math.max(roles.counted(), reported);
        int others = Math.max(
                0, sighting.roles().stream().mapToInt(Role::connections).sum() - connections);
        int own = setting.isAuto() ? spare(sighting, others, roles) : setting.connections();
        int lowest = own;
        int highest = own;
        boolean disputed = false;
        for (Member member : sighting.members()) {
            Notice notice = member.notice();
            if (member.pid() != sighting.self() && binds(notice, peers.isSilent(member, now), sighting)) {
                lowest = Math.min(lowest, notice.budget());
                highest = Math.max(highest, notice.budget());
                disputed |= notice.auto() != setting.isAuto() || (!notice.auto() && notice.budget() != own);
            }
        }
        // "auto" makes way for every connection on the server, whoever has it.
        int uncounted = setting.isAuto() && !disputed ? 0 : Math.min(others, roles.uncounted());
        int pending = pending(sighting.members());
        int unseen = uncounted + pending(peers.recent()) - pending;
        // One that froze just after it had used its permits will never say so, and they must not count twice for ever.
        int landed = Math.min(
                connections - reported,
                pending(sighting.members().stream()
                        .filter(member -> peers.isSilent(member, now))
                        .toList()));
        return new Survey(
                own, lowest, highest, disputed, connections, connections - reported - landed, pending - landed, unseen);
    }

    private static int pending(List<Member> members) {
        return members.stream().mapToInt(member -> member.notice().pending()).sum();
    }

    /** The places that are neither taken nor spoken for. */
    int clear() {
        return budget - connections - pending - unseen;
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
    private static boolean binds(Notice notice, boolean silent, Sighting sighting) {
        return notice.budget() > 0
                && !(notice.auto() && silent)
                && !(notice.newcomer()
                        && Division.seats(notice.budget()) < sighting.members().size());
    }

    /** What the server can spare, after other applications and a margin for operators. */
    private static int spare(Sighting sighting, int others, Roles roles) {
        int othersInDatabase = sighting.roles().stream()
                .mapToInt(role -> roles.contains(role.name()) ? 0 : role.inDatabase())
                .sum();
        Limits limits = sighting.limits();
        int server = lessMargin(limits.server()) - others;
        int database = lessMargin(limits.database()) - Math.min(others, othersInDatabase);
        return Math.max(0, Math.min(Math.min(server, database), lessMargin(limits.role())));
    }

    private static int lessMargin(int limit) {
        return limit == Limits.NONE ? Notice.LARGEST_BUDGET : limit - Math.min(10, Math.max(2, limit / 20));
    }
}
