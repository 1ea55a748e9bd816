package dev.headroom.core.fleet;

import dev.headroom.core.admission.Budget.Shortage;
import dev.headroom.core.admission.Refusal;
import java.util.List;

/**
 * Where one instance stood in the fleet at its last sighting.
 *
 * @param budget the lowest that any instance has
 * @param ownBudget this instance's
 * @param disputed whether the instances are set to different budgets
 * @param connections the whole fleet's, control connections and strays included
 * @param strays connections of the fleet's roles that belong to no instance
 * @param share the connections that this instance should have, less its control connection
 * @param work the places that the instances share for requests
 * @param members every instance, in order of process id
 */
public record Standing(
        State state,
        int instances,
        int budget,
        int ownBudget,
        boolean disputed,
        int connections,
        int strays,
        int share,
        int work,
        List<Instance> members) {
    /** One instance, by its control connection's process id. One that there is no room for has a share of zero. */
    public record Instance(int pid, boolean self, int open, int wanted, int share) {}

    public enum State {
        /** It holds a connection or a permit for one. */
        SERVING,
        /** It has a share, of which others have yet to give any back. */
        WAITING,
        /** It must close its control connection at once. */
        NO_ROOM
    }

    /** How many connections the instances' recent peaks add up to. */
    public int wanted() {
        return members.stream().mapToInt(Instance::wanted).sum();
    }

    public String describe() {
        String fleet = "the fleet's budget of " + budget + " (" + instances
                + (instances == 1 ? " instance and " : " instances and ") + connections
                + (connections == 1 ? " connection" : " connections")
                + (strays == 0 ? ")" : ", of which " + strays + " have its roles but belong to no instance)");
        return switch (state) {
            case SERVING -> "this instance has a share of " + share + " in " + fleet;
            case WAITING -> "this instance is waiting for others to give back connections in " + fleet;
            case NO_ROOM -> "there is no room for this instance in " + fleet;
        };
    }

    Shortage asShortage() {
        return new Shortage(Refusal.Kind.SATURATED, describe(), "raise fleet.budget or the server's limit", null);
    }
}
