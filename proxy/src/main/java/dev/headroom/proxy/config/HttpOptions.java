package dev.headroom.proxy.config;

import java.net.InetSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where the HTTP server listens, and whom it answers.
 *
 * @param listen null if there is no HTTP server
 * @param password null only if it listens on loopback
 * @param allowedHosts in lower case, each a name or {@code *.} and a domain
 */
public record HttpOptions(
        @Nullable InetSocketAddress listen,
        String user,
        @Nullable String password,
        List<String> allowedHosts,
        TlsOptions tls) {
    @Override
    public String toString() {
        return "HTTP on " + listen;
    }
}
