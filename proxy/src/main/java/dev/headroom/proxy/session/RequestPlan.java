package dev.headroom.proxy.session;

import dev.headroom.core.admission.Lane;
import dev.headroom.proxy.pool.Destination;
import org.jspecify.annotations.Nullable;

/**
 * What a request needs. It is decided once, from as much of the request as has arrived, before any pool is asked.
 *
 * @param destination the tenant on its primary, and what its backend must have been opened with
 * @param first the first statement, with its effects; null if the request does not start with one
 * @param batchable the request, if it may share a backend with other clients' reads
 */
record RequestPlan(
        Destination destination,
        LaneChoice laneChoice,
        @Nullable Shape first,
        @Nullable PureRead batchable) {
    static RequestPlan of(Session session, ClientMessage message) {
        PureRead read = session.batching.batchable(message);
        return read == null
                ? unbatched(session, message)
                : new RequestPlan(session.destination(), LaneChoice.DECLARED_READ, read.shape, read);
    }

    /** For a request that is to have a backend to itself. */
    static RequestPlan unbatched(Session session, ClientMessage message) {
        Shape first = LaneChoice.opening(session, message);
        Destination destination = session.acquisition.requirements.route(session.destination(), first);
        return new RequestPlan(destination, LaneChoice.of(session, message), first, null);
    }

    Lane lane() {
        return laneChoice.lane();
    }
}
