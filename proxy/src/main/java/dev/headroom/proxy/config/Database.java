package dev.headroom.proxy.config;

import dev.headroom.core.admission.PoolLimits;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A configured database, before it is known who asks for it.
 *
 * @param name its name on the server; null for the name that the client asks for
 * @param forcedUser opens every backend, whoever the client is
 */
record Database(
        String host,
        int port,
        @Nullable String name,
        @Nullable User forcedUser,
        boolean defaultTenant,
        boolean poolPerRole,
        PoolMode mode,
        PoolLimits limits,
        Map<String, String> parameters) {
    /** Listed in place of a name, serves every name that is not listed. */
    static final String ANY = "*";

    Route route(String askedFor, User client) {
        User serverUser = Objects.requireNonNullElse(forcedUser, client);
        return new Route(
                new TenantId(askedFor, poolPerRole ? serverUser.name() : null),
                defaultTenant,
                limits,
                mode,
                new Target(host, port, Objects.requireNonNullElse(name, askedFor), serverUser.name()),
                serverUser,
                parameters);
    }
}
