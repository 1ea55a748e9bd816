package dev.headroom.proxy.config;

import org.jspecify.annotations.Nullable;

/**
 * How to find the secret of a user who is not listed.
 *
 * @param sql takes the name as $1, and returns the name and the secret
 * @param route where it runs; null if {@code database} is not configured
 */
public record AuthQuery(
        String sql, String database, @Nullable Route route) {}
