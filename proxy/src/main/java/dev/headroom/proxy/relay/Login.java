package dev.headroom.proxy.relay;

import dev.headroom.proxy.config.Route;
import dev.headroom.proxy.config.Target;
import dev.headroom.proxy.config.User;
import dev.headroom.proxy.state.Interned;

/** What opens a backend. It is the key by which a pool tells its backends apart. Interned. */
record Login(Target target, User user) {
    static Login of(Route route) {
        return Interned.of(new Login(route.target(), route.serverUser()));
    }
}
