package dev.headroom.proxy.session;

import static java.util.Objects.requireNonNull;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.Refusal;
import dev.headroom.core.admission.Slot;
import dev.headroom.core.replicas.Replica;
import dev.headroom.fleet.locator.ReplicaSet;
import dev.headroom.proxy.io.Link;
import dev.headroom.proxy.io.Loop;
import dev.headroom.proxy.pool.BackendWait;
import dev.headroom.proxy.pool.Destination;
import dev.headroom.proxy.pool.PooledConnection;
import dev.headroom.wire.ErrorResponse;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** How one client's request comes by a backend: at once, in a batch, or after a wait that may end in a refusal. */
final class Acquisition implements BackendWait.Listener {
    /** How long a Parse that comes alone waits before it is accepted unchecked. */
    private static final long PARSE_PATIENCE = TimeUnit.SECONDS.toNanos(1);

    final BackendRequirements requirements;

    private final Session session;
    private final Link link;
    private final int number;
    private Destination destination;
    private @Nullable BackendWait backendWait;

    /** Null unless its reads may go to replicas. */
    private @Nullable ReplicaRouting routing;

    /** Where its batch is, unless that is still waiting. */
    private @Nullable Backend batchedOn;

    private LaneChoice laneChoice = LaneChoice.WRITE;
    private long deadline;
    private boolean waiting;
    private boolean toldOfWait;
    private boolean triedAgain;
    private boolean sharesBatch;
    private boolean onlyParses;

    /** A reload has sent the client to other backends, and it has yet to meet one. */
    private boolean redirected;

    Acquisition(Session session, Destination destination, int number) {
        this.session = session;
        this.destination = destination;
        this.number = number;
        requirements = new BackendRequirements(session);

        link = session.link;
    }

    /** Returns whether there was no need to wait. */
    boolean acquire(ClientMessage message) {
        if (session.connection.isShuttingDown(Shutdown.WAIT_FOR_SERVERS)) {
            session.close(Clients.NO_MORE_WORK);
            return false;
        }
        followReload();
        Loop loop = link.loop();
        Loop home = destination.server().tenant.loopFor(number);
        if (home != loop && session.state.subscriptions == null && link.canMove()) {
            link.move(home, () -> {});
            return false;
        }
        if (!session.queries.gate.admits(message)) {
            return session.phase() == ClientPhase.IDLE;
        }
        long now = System.nanoTime();
        if (routing != null && !routing.admits(message, now)) {
            return false;
        }
        RequestPlan plan = RequestPlan.of(session, message);
        if (plan.batchable() != null) {
            if (session.batching.submit(plan.batchable(), now)) {
                return session.phase() == ClientPhase.LEASED;
            }
            plan = RequestPlan.unbatched(session, message);
        }
        destination = plan.destination();
        laneChoice = plan.laneChoice();
        Slot<PooledConnection> slot = session.running.admits(plan.lane(), LaneChoice.firstRun(session, message), now)
                ? serving().tryAcquire(plan.lane(), loop, session.state.settings, now)
                : null;
        if (slot != null && BackendWait.isAtHand(slot, loop)) {
            attach((Backend) slot.connection());
            return true;
        }
        return await(message, plan, slot, now);
    }

    private void followReload() {
        Destination latest = destination.current();
        redirected |= !latest.leadsSameWayAs(destination);
        destination = latest;
        session.mode = latest.route().mode();
        ReplicaSet replicas = latest.replicas();
        if (routing == null ? replicas != null : !routing.isFor(replicas)) {
            routing = replicas == null ? null : new ReplicaRouting(session, replicas);
        }
        if (redirected) {
            // A batch is chosen by the client's settings, which are not known until then.
            session.batching.stopBatching();
        }
    }

    /**
     * A client that prepares while its other connections hold the pool would wait for ever. So a Parse that comes alone
     * is accepted unchecked: at once if one like it has been valid, and otherwise after a short wait.
     */
    private boolean await(ClientMessage message, RequestPlan plan, @Nullable Slot<PooledConnection> slot, long now) {
        Lane lane = plan.lane();
        long deadline = deadline(now);
        onlyParses = session.local.canAcceptParses(message);
        if (onlyParses
                && slot == null
                && requireNonNull(plan.first()).parses()
                && destination.server().pool().isFull(lane)) {
            session.local.acceptParses();
            return true;
        }
        if (onlyParses && deadline - now > PARSE_PATIENCE) {
            deadline = now + PARSE_PATIENCE;
        }
        backendWait = BackendWait.start(serving(), lane, link.loop(), deadline, session.running.ticket(), slot, this);
        session.enter(ClientPhase.WAITING);
        beginWait();
        return false;
    }

    void waitAtThrottle() {
        session.enter(ClientPhase.WAITING);
        beginWait();
    }

    private void beginWait() {
        if (routing != null) {
            routing.queued();
        }
        Duration notice = session.config().clients().waitNotice();
        if (!notice.isZero()) {
            session.connection.lookAgainWithin(notice.toNanos());
        }
    }

    /** The request has joined a batch, which has this backend or is waiting for one. */
    void batched(@Nullable Backend backend) {
        batchedOn = backend;
        session.enter(backend == null ? ClientPhase.WAITING_IN_BATCH : ClientPhase.BATCHED);
        if (backend == null) {
            beginWait();
        } else {
            session.queries.served();
            session.counters.served();
            sharesBatch = backend.currentHolder() instanceof Batch batch && batch.client() != null;
        }
    }

    @Override
    public void acquired(PooledConnection pooled) {
        Backend backend = (Backend) pooled;
        backendWait = null;
        attach(backend);
        link.resume();
    }

    private void attach(Backend backend) {
        session.queries.served();
        session.counters.served();
        session.batching.startAlone(backend.link);
        if (redirected) {
            redirected = false;
            session.state.inherit(backend.baseline);
        }
        session.attach(backend, laneChoice);
    }

    /** A batch passes its backend on. */
    void serveAlone(Backend backend) {
        laneChoice = LaneChoice.DECLARED_READ;
        acquired(backend);
    }

    /** The waiting request's deadline, however often it starts to wait. */
    long deadline(long now) {
        if (!waiting) {
            waiting = true;
            deadline = destination.deadline(now);
        }
        return deadline;
    }

    @Override
    public void refused(Refusal.Kind kind, ErrorResponse error) {
        backendWait = null;
        session.running.rested(Set.of());
        session.enter(ClientPhase.IDLE);
        if (routing != null && routing.replica() != null) {
            routing.gotNoBackend();
            return;
        }
        session.queries.refused(onlyParses);
        session.counters.waited();
        if (error.isFatal()) {
            session.close(error);
            return;
        }
        if (onlyParses) {
            session.local.acceptParses();
        } else {
            if (session.config().log().poolerErrors()) {
                destination.server().tenant.warn("pooler error: " + error.explanation());
            }
            session.local.refuse(error);
        }
        link.resume();
    }

    /** Leaves the queue or the batch. Returns false if it was in neither. */
    boolean stopWaiting() {
        boolean was = session.phase() == ClientPhase.WAITING || session.phase().isInBatch();
        session.queries.stoppedWaiting();
        if (routing != null && was) {
            routing.stopWaiting();
        }
        leaveQueue();
        return was;
    }

    void leaveQueue() {
        session.batching.leave();
        if (backendWait != null) {
            backendWait.withdraw();
            session.running.rested(Set.of());
            backendWait = null;
            session.enter(ClientPhase.IDLE);
        }
    }

    /** A request that lost its backend gets one more, with a new deadline. It may be what brought the server down. */
    boolean mayTryAgain() {
        waiting = false;
        boolean first = !triedAgain;
        triedAgain = true;
        return first;
    }

    /** The request has had its ReadyForQuery. */
    void finished() {
        if (routing != null) {
            routing.finished();
        }
        triedAgain = false;
        batchedOn = null;
        waiting = false;
        toldOfWait = false;
        onlyParses = false;
    }

    /** On the primary. */
    Destination destination() {
        return destination;
    }

    /** Where the current request goes. */
    Destination serving() {
        Replica replica = routing == null ? null : routing.replica();
        return replica == null ? destination : destination.on(replica);
    }

    @Nullable
    ReplicaRouting routing() {
        return routing;
    }

    boolean isRedirected() {
        return redirected;
    }

    @Nullable
    Backend batchedOn() {
        return session.phase() == ClientPhase.BATCHED ? batchedOn : null;
    }

    /** Whether another client's read was ahead of this one in its batch. */
    boolean sharesBatch() {
        return sharesBatch;
    }

    boolean wasToldOfWait() {
        return toldOfWait;
    }

    void tellOfWait(ErrorResponse notice) {
        toldOfWait = true;
        notice.write(link.out());
    }
}
