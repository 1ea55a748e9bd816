package dev.headroom.proxy.config;

import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The process as the operating system sees it.
 *
 * @param user the operating system's user to run as
 * @param shutdownTimeout how long a shutdown waits for clients or backends; zero waits for ever
 */
public record ProcessOptions(
        @Nullable Path pidFile, @Nullable String user, Duration shutdownTimeout) {}
