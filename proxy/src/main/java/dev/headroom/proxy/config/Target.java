package dev.headroom.proxy.config;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a backend is logged in, and as whom. Backends with equal targets can stand in for each other.
 *
 * @param hosts each a name, an address, or a socket directory that starts with / or @
 * @param roundRobin whether new connections take the hosts in turn, or stay with one until it fails
 * @param connectQuery runs once on each new connection
 */
public record Target(
        List<String> hosts,
        int port,
        String database,
        String role,
        boolean roundRobin,
        @Nullable String connectQuery,
        TlsOptions tls) {
    /** All of them, as they would be written. */
    public String host() {
        return String.join(",", hosts);
    }
}
