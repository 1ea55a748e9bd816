package dev.headroom.proxy.config;

import dev.headroom.core.failover.HostList;
import org.jspecify.annotations.Nullable;

/**
 * Where a backend is logged in, and as whom. Backends with equal targets can stand in for each other.
 *
 * @param servers those that may serve it
 * @param connectQuery runs once on each new connection
 */
public record Target(
        HostList servers,
        String database,
        String role,

        @Nullable String connectQuery,
        TlsOptions tls) {
    /** All of them, as they would be written. */
    public String host() {
        return servers.names();
    }

    /** The first host's. */
    public int port() {
        return servers.firstPort();
    }
}
