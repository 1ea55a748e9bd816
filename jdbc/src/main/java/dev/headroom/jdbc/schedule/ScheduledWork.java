package dev.headroom.jdbc.schedule;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * An item as the schedule holds it.
 *
 * @param nextAttempt the due time, or later after a failure
 * @param attempts how often the present run has been started
 * @param claimed whether a process has it now
 * @param lastFailure the class of what the last attempt threw, if it failed
 */
public record ScheduledWork(
        Work work,
        Instant nextAttempt,
        int attempts,
        boolean claimed,
        @Nullable String lastFailure) {}
