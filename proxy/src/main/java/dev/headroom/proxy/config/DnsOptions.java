package dev.headroom.proxy.config;

import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How host names are looked up.
 *
 * @param maxTtl how long an answer is kept
 * @param failureTtl how long a failure is kept
 * @param resolvConf replaces the system's file
 */
public record DnsOptions(
        Duration maxTtl, Duration failureTtl, @Nullable Path resolvConf) {}
