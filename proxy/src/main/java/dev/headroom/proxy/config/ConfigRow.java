package dev.headroom.proxy.config;

import org.jspecify.annotations.Nullable;

/** A key of [pgbouncer] with its value and default as a pgbouncer.ini would have them. Secrets are hidden. */
public record ConfigRow(
        String key, @Nullable String value, @Nullable String fallback, boolean changeable) {}
