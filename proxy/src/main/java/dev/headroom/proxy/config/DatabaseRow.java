package dev.headroom.proxy.config;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A database as the console lists it.
 *
 * @param host null for the default Unix socket
 * @param mode null if it has none of its own
 * @param loadBalanceHosts null unless there are several hosts
 * @param maxConnections zero for no limit
 * @param maxClients zero for no limit
 */
public record DatabaseRow(
        String name,
        @Nullable String host,
        int port,
        String database,
        @Nullable String forcedUser,
        int poolSize,
        int minPoolSize,
        int reservePoolSize,
        Duration lifetime,
        @Nullable PoolMode mode,
        @Nullable String loadBalanceHosts,
        int maxConnections,
        int maxClients) {}
