package dev.headroom.proxy.config;

import org.jspecify.annotations.Nullable;

/**
 * How to find the secret of a user who is not listed.
 *
 * @param sql takes the name as $1, and returns the name and the secret
 * @param route where it runs; null if {@code database} is not configured
 * @param chosenByClient it runs in whatever database the client names, and the configuration does not list that one
 */
public record AuthQuery(
        String sql, String database, @Nullable Route route, boolean chosenByClient) {}
