package dev.headroom.proxy.config;

import org.jspecify.annotations.Nullable;

/**
 * Where the proxy listens besides TCP: at {@code DIRECTORY/.s.PGSQL.PORT}.
 *
 * @param directory in the abstract namespace if it starts with @
 * @param port zero if the TCP port is chosen at start-up, and is to be used here too
 * @param mode the file's permission bits
 */
public record UnixSocket(
        String directory, int port, int mode, @Nullable String group) {}
