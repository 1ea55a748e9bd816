package dev.headroom.proxy.relay;

import dev.headroom.proxy.config.Route;
import dev.headroom.proxy.config.Target;
import dev.headroom.proxy.config.User;
import dev.headroom.proxy.state.Interned;
import java.util.Map;

/**
 * What opens a backend. It is the key by which a pool tells its backends apart. Interned.
 *
 * @param parameters raw, for the startup packet. Those of a replication connection, or {@link ResetValues}.
 */
record Login(Target target, User user, Map<String, String> parameters) {
    static final String REPLICATION = "replication";

    static Login of(Route route) {
        return Interned.of(new Login(route.target(), route.serverUser(), Map.of()));
    }

    Login with(Map<String, String> others) {
        return Interned.of(new Login(target, user, others));
    }

    boolean replicates() {
        return parameters.containsKey(REPLICATION);
    }

    /** As the console shows it. */
    String replication() {
        String asked = parameters.get(REPLICATION);
        return asked == null ? Presence.NO_REPLICATION : asked.equals("database") ? "logical" : "physical";
    }
}
