package dev.headroom.proxy.session;

import dev.headroom.core.admission.Refusal;
import dev.headroom.core.queries.Caller;
import dev.headroom.core.queries.Query;
import dev.headroom.core.queries.Tags;
import dev.headroom.core.queries.Throttle;
import dev.headroom.core.queries.Throttles;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.SqlState;
import io.netty.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;

/** Where one client's request waits for its places in the {@link Throttles}, before it asks a pool for anything. */
final class ThrottleGate {
    private final Session session;
    private final ClientQueries queries;
    private final Throttles throttles;

    /** Null until a request of the client's has matched a throttle. */
    private Throttles.@Nullable Ticket ticket;

    /** Set while it waits. */
    private @Nullable ScheduledFuture<?> deadline;

    ThrottleGate(Session session, ClientQueries queries, Throttles throttles) {
        this.session = session;
        this.queries = queries;
        this.throttles = throttles;
    }

    /**
     * Whether the request that starts with this message may ask for a backend. If not, either the client is waiting, or
     * it is idle and {@link LocalReplies} will answer the message.
     */
    boolean admits(ClientMessage first) {
        return throttles.isEmpty() || hasPlaces() || !matches(first) || enter(first);
    }

    /** Whether the request may use the backend that the client has kept from its last one. */
    boolean ignores(ClientMessage first) {
        return !hasPlaces() && (throttles.isEmpty() || !matches(first));
    }

    boolean isWaiting() {
        return deadline != null;
    }

    private boolean hasPlaces() {
        return ticket != null && !ticket.isUnused();
    }

    private boolean matches(ClientMessage first) {
        return queries.readFirstStatement(first)
                && throttles.anyMatches(queries.caller(), queries.firstStatement(), queries.firstStatementTags());
    }

    private boolean enter(ClientMessage first) {
        Caller caller = queries.caller();
        Query query = queries.firstStatement();
        Tags tags = queries.firstStatementTags();
        // The places may be held by the same program's other connections, which cannot go on while it prepares.
        if (session.local.canAcceptParses(first) && !throttles.hasRoom(caller, query, tags)) {
            session.local.acceptParses();
            return false;
        }
        Throttles.Ticket own = ticket();
        Throttles.Outcome outcome = throttles.enter(own, caller, query, tags);
        if (outcome == Throttles.Outcome.REFUSED) {
            refuse(own);
        } else if (outcome == Throttles.Outcome.WAITS) {
            long now = System.nanoTime();
            session.acquisition.waitAtThrottle();
            deadline = session.link.loop().scheduleCancellable(this::expire, session.acquisition.deadline(now) - now);
        }
        return outcome == Throttles.Outcome.ADMITTED;
    }

    private Throttles.Ticket ticket() {
        if (ticket == null) {
            ticket = new Throttles.Ticket(() -> session.link.execute(this::goOn));
        }
        return ticket;
    }

    private void expire() {
        throttles.expire(ticket());
        goOn();
    }

    /** It may be told of a wait that it has left since. */
    private void goOn() {
        Throttles.Outcome outcome = throttles.outcome(ticket());
        if (deadline == null || outcome == Throttles.Outcome.WAITS) {
            return;
        }
        endWait();
        if (outcome == Throttles.Outcome.REFUSED) {
            refuse(ticket());
            return;
        }
        if (outcome == Throttles.Outcome.OUTDATED) {
            throttles.release(ticket());
        }
        session.link.resume();
    }

    private void endWait() {
        if (deadline != null) {
            deadline.cancel(false);
            deadline = null;
            session.enter(ClientPhase.IDLE);
        }
    }

    private void refuse(Throttles.Ticket refused) {
        Throttles.Status status = throttles.obstacle(refused);
        Throttle throttle = status.throttle();
        String detail = throttle.maxConnections() == 0
                ? "max_connections is 0 for requests with %s".formatted(throttle.filter())
                : "max_connections is %d for requests with %s; %d hold a connection and %d more are waiting"
                        .formatted(throttle.maxConnections(), throttle.filter(), status.holding(), status.waiting());
        session.acquisition.refused(
                Refusal.Kind.SATURATED,
                ErrorResponse.error(
                                SqlState.TOO_MANY_CONNECTIONS,
                                "refused by throttle \"%s\"; retry shortly".formatted(throttle.name()))
                        .detail(detail));
    }

    /** A statement runs on the backend that the client holds. */
    void occupy(Query query, Tags tags) {
        if (!throttles.isEmpty() && throttles.anyMatches(queries.caller(), query, tags)) {
            throttles.occupy(ticket(), queries.caller(), query, tags);
        }
    }

    /** Gives up the client's places, or its wait for them. */
    void release() {
        if (hasPlaces()) {
            endWait();
            throttles.release(ticket());
        }
    }
}
