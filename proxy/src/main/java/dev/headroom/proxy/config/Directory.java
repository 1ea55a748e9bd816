package dev.headroom.proxy.config;

import org.jspecify.annotations.Nullable;

/** The users and databases that the proxy knows. Immutable. */
public interface Directory {
    /** Returns null for a user who may not log in. */
    @Nullable
    User user(String name);

    /** Returns null if no such database is configured. */
    @Nullable
    Route route(String database, User user);
}
