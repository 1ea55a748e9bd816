package dev.headroom.proxy.session;

import dev.headroom.proxy.config.PoolMode;
import dev.headroom.sql.Access;
import java.util.concurrent.TimeUnit;

/**
 * One client's run of requests on a backend that nobody else asks for, as a script or a migration makes. Nothing has to be
 * checked until the backend changes hands, so such a client keeps it from one request to the next, for a moment.
 */
final class ConsecutiveRequests {
    private static final int REQUESTS = 4;

    /** A pause of one to two of these ends it. */
    private static final long GAP = TimeUnit.MILLISECONDS.toNanos(2);

    /** The backend goes back to the pool at least this often, for the pool to apply its limits. */
    private static final long LONGEST = TimeUnit.MILLISECONDS.toNanos(50);

    private final Backend backend;
    private final Lease lease;
    private long clientId;
    private int requests;
    private long startedAt;
    private boolean keeping;
    private boolean watching;
    private boolean heardFrom;

    ConsecutiveRequests(Lease lease) {
        this.lease = lease;
        backend = lease.backend;
    }

    /** The client takes the backend. Call it before the backend is held. */
    void taken(Session client) {
        long now = backend.link.loop().now();
        boolean continues = client.connection.id == clientId && now - backend.usedAt() < GAP;
        requests = continues ? Math.min(REQUESTS, requests + 1) : 0;
        clientId = client.connection.id;
        startedAt = now;
    }

    /** Another client uses the backend too, or it has been given back. */
    void end() {
        requests = 0;
        keeping = false;
    }

    /** Whether the client would keep the backend, if its request ended now. */
    boolean holds() {
        return requests >= REQUESTS
                && lease.replica == null
                && backend.link.loop().now() - startedAt < LONGEST
                && !backend.slot.pool().hasWaiters()
                && !backend.isUnwanted()
                && !backend.slot.isRetired();
    }

    /** Whether the cleanup can be put off once the request that is under way has ended. */
    boolean mayKeep() {
        Session client = lease.session();
        return holds()
                && client.mode != PoolMode.SESSION
                && client.state.subscriptions == null
                && lease.cleanup.canWait();
    }

    /** Whether the request that starts with this message can follow the last one with no question asked. */
    @SuppressWarnings("ReferenceEquality") // Each reload brings a new object.
    boolean mayGoOnWith(ClientMessage message) {
        Session client = lease.session();
        Shape first = client.shapeOf(message);
        return first != null
                && client.destination().config() == client.config()
                && (client.destination().replicas() == null || first.access() != Access.READ)
                && holds()
                && BackendFitness.needsNothing(first)
                && client.queries.gate.ignores(message);
    }

    /** The client keeps it. */
    void keep() {
        keeping = true;
        heardFrom = true;
        if (!watching) {
            watch();
        }
    }

    /** The backend is being examined, and so leaves the client. */
    void settling() {
        if (keeping) {
            end();
        }
    }

    private void watch() {
        watching = true;
        backend.link.loop().schedule(() -> backend.link.execute(this::look), GAP);
    }

    private void look() {
        watching = false;
        if (keeping && heardFrom) {
            heardFrom = false;
            watch();
        } else if (keeping && lease.isKept()) {
            lease.settle();
        }
    }
}
