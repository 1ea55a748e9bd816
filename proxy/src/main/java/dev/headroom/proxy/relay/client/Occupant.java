package dev.headroom.proxy.relay.client;

import dev.headroom.proxy.relay.control.Exit;
import dev.headroom.proxy.relay.control.Shutdown;
import dev.headroom.proxy.relay.survey.Presence;
import dev.headroom.wire.ErrorResponse;
import org.jspecify.annotations.Nullable;

/** Whoever is serving the client in a {@link Seat} just now. It is called on the client's loop. */
public interface Occupant {
    void close(@Nullable ErrorResponse reason);

    /** Null while the client is logging in. */
    default @Nullable Presence presence(long now) {
        return null;
    }

    /** A wait for a backend has to start again if the database now leads somewhere else. */
    default void reconfigured() {}

    /** Whoever has no backend when no more are handed out would wait for ever. */
    default void shuttingDown(Shutdown form) {
        if (form == Shutdown.WAIT_FOR_SERVERS) {
            close(Exit.NO_MORE_WORK);
        }
    }

    /** Enforces the client's timeouts. Returns the nanoseconds before one can next run out. */
    default long enforceTimeouts(long now) {
        return Seat.NEVER;
    }
}
