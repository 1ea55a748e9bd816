package dev.headroom.proxy.relay;

import dev.headroom.proxy.config.Target;
import dev.headroom.proxy.config.User;

/** What opens a backend. It is the key by which a pool tells its backends apart. Interned. */
record Login(Target target, User user) {}
