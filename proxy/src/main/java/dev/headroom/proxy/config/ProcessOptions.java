package dev.headroom.proxy.config;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The process as the operating system sees it.
 *
 * @param user the operating system's user to run as
 */
public record ProcessOptions(
        @Nullable Path pidFile, @Nullable String user) {}
