package dev.headroom.core.fleet;

import java.util.List;

/**
 * One look at the server. The caller must publish its own notice, then read the members, then count the connections,
 * in that order and each afresh.
 *
 * @param self the process id of the caller's control connection, which is among the members
 * @param roles every role that has a connection
 */
public record Sighting(int self, List<Member> members, List<Role> roles, Limits limits) {
    /** The connections that the members say they have, control connections included. */
    int reported() {
        return members.stream().mapToInt(member -> 1 + member.notice.open()).sum();
    }

    /** A control connection, and the role that it is logged in as. */
    public record Member(int pid, String role, Notice notice) {}

    /** A role's connections to the server, and those of them that are to the control connection's database. */
    public record Role(String name, int connections, int inDatabase) {}

    /**
     * The limits that apply to the control connection. {@link #NONE} stands for no limit.
     *
     * @param server max_connections, less every reserve
     */
    public record Limits(int server, int role, int database) {
        public static final int NONE = -1;
    }
}
