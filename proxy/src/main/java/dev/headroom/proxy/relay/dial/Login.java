package dev.headroom.proxy.relay.dial;

import dev.headroom.proxy.config.Route;
import dev.headroom.proxy.config.Target;
import dev.headroom.proxy.config.User;
import dev.headroom.proxy.relay.client.ResetValues;
import dev.headroom.proxy.relay.survey.Presence;
import dev.headroom.proxy.state.Interned;
import java.util.Map;

/**
 * What opens a backend. It is the key by which a pool tells its backends apart. Interned.
 *
 * @param parameters raw, for the startup packet. Those of a replication connection, or {@link ResetValues}.
 */
public record Login(Target target, User user, Map<String, String> parameters) {
    public static final String REPLICATION = "replication";

    public static Login of(Route route) {
        return Interned.of(new Login(route.target(), route.serverUser(), Map.of()));
    }

    public Login with(Map<String, String> others) {
        return Interned.of(new Login(target, user, others));
    }

    boolean replicates() {
        return parameters.containsKey(REPLICATION);
    }

    /** As the console shows it. */
    public String replication() {
        String asked = parameters.get(REPLICATION);
        return asked == null ? Presence.NO_REPLICATION : asked.equals("database") ? "logical" : "physical";
    }
}
