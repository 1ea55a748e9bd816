package dev.headroom.core.admission;

import static java.time.Duration.ofSeconds;

import java.time.Duration;

/** Pool limits with defaults that stay out of a test's way. */
record Limits(int size, int reserve, int maxWaiters, Duration connectTimeout, Duration idleTimeout, Duration lifetime) {
    static Limits size(int size) {
        return new Limits(size, 25, 100_000, ofSeconds(15), Duration.ZERO, Duration.ofDays(1));
    }

    Limits reserve(int percent) {
        return new Limits(size, percent, maxWaiters, connectTimeout, idleTimeout, lifetime);
    }

    Limits maxWaiters(int length) {
        return new Limits(size, reserve, length, connectTimeout, idleTimeout, lifetime);
    }

    Limits connectTimeout(Duration timeout) {
        return new Limits(size, reserve, maxWaiters, timeout, idleTimeout, lifetime);
    }

    Limits idleTimeout(Duration timeout) {
        return new Limits(size, reserve, maxWaiters, connectTimeout, timeout, lifetime);
    }

    Limits lifetime(Duration life) {
        return new Limits(size, reserve, maxWaiters, connectTimeout, idleTimeout, life);
    }

    PoolLimits build() {
        return new PoolLimits(
                size, "tenancy.databases.max_connections", reserve, maxWaiters, connectTimeout, idleTimeout, lifetime);
    }
}
