package dev.headroom.proxy.config;

import org.jspecify.annotations.Nullable;

/**
 * A user as the console lists it. What is null, it does not have of its own.
 *
 * @param maxConnections zero for no limit
 * @param maxClients zero for no limit
 */
public record UserRow(
        String name,
        @Nullable Integer poolSize,
        @Nullable Integer reservePoolSize,
        @Nullable PoolMode mode,
        int maxConnections,
        int maxClients) {}
