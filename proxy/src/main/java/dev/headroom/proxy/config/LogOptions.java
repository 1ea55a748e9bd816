package dev.headroom.proxy.config;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Where the log goes, and what is in it.
 *
 * @param syslogFacility auth, authpriv, daemon, user, or local0 to local7
 * @param poolerErrors the errors that the proxy itself sends to clients
 */
public record LogOptions(
        @Nullable Path file,
        Format format,
        boolean syslog,
        String syslogIdent,
        String syslogFacility,
        int verbosity,
        boolean connections,
        boolean disconnections,
        boolean poolerErrors,
        boolean stats) {
    public enum Format {
        TEXT,
        JSON
    }
}
