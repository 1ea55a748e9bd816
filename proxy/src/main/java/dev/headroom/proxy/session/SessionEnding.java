package dev.headroom.proxy.session;

import dev.headroom.proxy.config.Route;
import dev.headroom.proxy.io.Link;
import dev.headroom.proxy.pool.Destination;

/** Ends a session, or its wait, when a reload or a shutdown calls for that. */
final class SessionEnding {
    private final Session session;

    private final Link link;

    /** It logged in during a drain, and has a moment to do what it came for. */
    private boolean latecomer;

    SessionEnding(Session session) {
        this.session = session;

        link = session.link;
    }

    void start() {

        if (session.connection.isShuttingDown(Shutdown.DRAIN)) {
            latecomer = true;
            link.loop().schedule(() -> link.execute(this::endGrace), Clients.GRACE.toNanos());
        }
    }

    void reconfigured() {
        Destination latest = session.connection.destination();
        if (session.phase().isWaiting() && (latest == null || !latest.leadsSameWayAs(session.destination()))) {
            session.acquisition.stopWaiting();
            link.resume();
        }
        closeIfMoved();
    }

    /** A backend that stays with its client, as in session mode, would go on writing to a database that its tenant has left. */
    void closeIfMoved() {
        Route held = session.destination().route();
        if (session.lease() == null || !session.destination().hasLeftRegistry() || !session.isAtRest()) {
            return;
        }
        Destination latest = session.connection.destination();
        if (latest == null || !latest.route().target().equals(held.target())) {
            session.close(Backend.OUTDATED);
        }
    }

    private void endGrace() {
        latecomer = false;
        closeIfDraining();
    }

    /** Called whenever the session may have come to rest, which is also when it can go to another process. */
    void closeIfDraining() {
        session.connection.mayBeAtRest();
        if (session.connection.isDraining()
                && !latecomer
                && session.phase() != ClientPhase.WAITING
                && session.isAtRest()
                && !link.hasInput()) {
            session.close(Backend.SHUTTING_DOWN);
        }
    }
}
