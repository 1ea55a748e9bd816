package dev.headroom.proxy.session;

import java.time.Duration;
import java.util.Optional;

/**
 * A request that waits, at one moment.
 *
 * @param throttled it waits for a throttle, and not for its pool
 */
public record WaitView(long clientId, Duration waited, boolean throttled, StatementView statement) {
    /** Any thread may ask, and may get an answer that is out of date. */
    public static boolean isLikely(ClientConnection connection) {
        return connection.handler() instanceof Session session
                && session.phase().isWaiting();
    }

    /** Called on the client's loop. */
    public static Optional<WaitView> of(ClientConnection connection) {
        if (!(connection.handler() instanceof Session session)
                || !session.phase().isWaiting()) {
            return Optional.empty();
        }
        Duration waited = Duration.ofNanos(Math.max(0, System.nanoTime() - session.counters.waitingSince()));
        return Optional.ofNullable(session.queries.view())
                .map(statement -> new WaitView(connection.id, waited, session.queries.gate.isWaiting(), statement));
    }
}
