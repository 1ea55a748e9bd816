package dev.headroom.core.admission;

import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The pause between connects for one key whose connects are failing. It is kept by key and not by pool, because
 * PostgreSQL also limits connections by role, and one role at its limit must not hold up the others.
 */
final class Backoff {
    private static final long FIRST_PAUSE = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long LONGEST_PAUSE = TimeUnit.MILLISECONDS.toNanos(500);

    /** A failure that nobody has needed to retry for this long says nothing about the server any more. */
    static final long MEMORY = TimeUnit.SECONDS.toNanos(1);

    private long pauseNanos = FIRST_PAUSE;
    private long failedAt;
    private OpenFailure kind;
    private @Nullable Exception cause;
    long probedInPass;

    Backoff(OpenFailure kind, @Nullable Exception cause, long now) {
        this.kind = kind;
        this.cause = cause;
        this.failedAt = now;
    }

    void failedAgain(OpenFailure kind, @Nullable Exception cause, long dialledAt, long now) {
        // Connects that were dialled together and fail together are one failure.
        if (dialledAt - failedAt > 0) {
            pauseNanos = Math.min(2 * pauseNanos, LONGEST_PAUSE);
        }
        this.kind = kind;
        this.cause = cause;
        this.failedAt = now;
    }

    long nanosUntilRetry(long now) {
        return pauseNanos - (now - failedAt);
    }

    OpenFailure kind() {
        return kind;
    }

    @Nullable
    Exception cause() {
        return cause;
    }
}
