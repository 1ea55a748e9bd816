package dev.headroom.doctor.sample;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A backend that a client has, as the pooler sees it.
 *
 * @param pid of the backend on the server
 * @param role that the backend is logged in as
 * @param duration how long it has been in this state, at the least
 * @param held how long the client has had it, at the least
 * @param pins why it stays with its client, as {@code SHOW PINS} words it
 * @param work null if the pooler does not say
 */
public record HeldBackend(
        int pid,
        String role,
        String application,
        State state,
        Duration duration,
        Duration held,
        List<String> pins,
        @Nullable Work work) {
    public static final String SESSION_MODE = "session_mode";

    public enum State {
        RUNNING,
        IDLE_IN_TRANSACTION,
        /** Kept between transactions. */
        PINNED
    }
}
