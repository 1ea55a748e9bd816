package dev.headroom.proxy.session;

import static dev.headroom.wire.BackendMessages.IDLE;
import static java.util.Objects.requireNonNull;

import dev.headroom.core.admission.CloseReason;
import dev.headroom.core.admission.Lane;
import dev.headroom.core.running.RunTicket;
import dev.headroom.proxy.config.PoolMode;
import dev.headroom.proxy.pool.BackendHolder;
import dev.headroom.proxy.pool.Pin;
import dev.headroom.proxy.stats.Counter;
import dev.headroom.sql.Effect;
import dev.headroom.sql.catalog.ExecutedStatements;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.SqlState;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One client's hold on a backend. Each backend has one, which is used again and again.
 *
 * <p>A plain transaction takes the methods of the first section in order. {@link #begin} takes the backend. {@link #relay}
 * sends each message, after {@link SessionRestore} has made the backend the client's. {@link #forward} and {@link #ready} return
 * the replies. When the backend is idle again, {@link #settle} has {@link SessionCleanup} look at what the client left there.
 * That calls {@link #release}, or {@link #keep} if something pins the backend.
 */
final class Lease implements BackendHolder, ExecutedStatements.Session {
    private enum State {
        FREE,
        /** Held, with nothing of the client's sent since the last cleanup. */
        RESTING,
        /** The same, while the {@link BackendFitness} asks the backend something. */
        PAUSED,
        ACTIVE,
        /** Kept unexamined after a request, for a client on a {@link ConsecutiveRequests}. */
        KEPT,
        SETTLING
    }

    final Backend backend;
    final ConsecutiveRequests consecutive;
    final SessionChanges changes = new SessionChanges(this);
    final ImplicitTransaction implicit = new ImplicitTransaction();
    final ClientStatementNames ownNames;
    final SequenceValues sequences;
    final ChannelHandover handover;
    final TransactionCheck names;
    final SharedRun sharedRun;
    final TransactionSuspension suspension;
    final ResetQuery resetQuery = new ResetQuery(this);

    /** Null on the primary. */
    final @Nullable ReplicaRun replica;

    private final BackendFitness fitness;
    private final RequestRelay requests;
    private final SessionRestore restore;
    final FlowControl flow;
    final SessionCleanup cleanup;
    private final RequestRetry retry;
    private State state = State.FREE;
    private @Nullable Session session;
    private boolean answered;
    private boolean readyWithheld;

    Lease(Backend backend) {
        this.backend = backend;

        sequences = new SequenceValues(backend);
        handover = new ChannelHandover(this);
        consecutive = new ConsecutiveRequests(this);
        names = new TransactionCheck(this);
        sharedRun = new SharedRun(this);
        suspension = new TransactionSuspension(this);
        fitness = new BackendFitness(this);
        requests = new RequestRelay(this);
        ownNames = requests.ownNames;
        restore = new SessionRestore(this, requests);
        flow = new FlowControl(this, requests, restore);
        retry = new RequestRetry(backend);
        replica = backend.server.isReplica() ? new ReplicaRun(this, retry) : null;
        cleanup = new SessionCleanup(this);
    }

    // The path of a plain transaction.

    void begin(Session client, LaneChoice laneChoice) {
        session = client;
        if (!(backend.currentHolder() instanceof Batch)) {
            consecutive.taken(client);
        }
        start(client, laneChoice);
        backend.hold(this);
    }

    private void start(Session client, LaneChoice laneChoice) {
        state = State.RESTING;
        restore.require();
        flow.begin();
        retry.begin(client);
        if (replica != null) {
            replica.begin();
        }
        requests.begin(laneChoice);
    }

    /** Returns false if the message has to wait. */
    boolean relay(ClientMessage message) {
        if (state == State.SETTLING
                || state == State.PAUSED
                || (replica != null ? !replica.takesMessages() : waitsForPrimary(message))
                || (state == State.KEPT
                        ? !continueWith(message)
                        : state == State.RESTING && implicit.isUntouched() && !fitness.admits(message))) {
            return false;
        }
        ByteBuf in = session().link.input();
        int from = in.readerIndex();
        boolean taken = backend.link.isWritable() && flow.relay(message);
        if (taken) {
            retry.relayed(in, from, message);
            if (replica != null) {
                replica.relayed(message);
            }
        }
        return taken;
    }

    private boolean waitsForPrimary(ClientMessage message) {
        ReplicaRouting routing = session().acquisition.routing();
        return routing != null
                && state == State.ACTIVE
                && answered
                && requests.lane() == Lane.READ
                && !routing.admitsOnPrimary(message);
    }

    @Override
    public void forward(ByteBuf in, int index, int length) {
        if (!session().isClosed()) {
            sharedRun.forwarding(in, index);
            retry.forwarding(session(), in, index, length);
            if (replica == null || !replica.holds(session(), in, index, length)) {
                session().link.forward(in, index, length);
            }
        }
    }

    /** Where the pooler writes its part of a reply. */
    ByteBuf out() {
        return replica == null ? session().link.out() : replica.out(session());
    }

    @Override
    public void ready() {
        if (sharedRun.retries()) {
            return;
        }
        Session client = session();
        if (client.mode == PoolMode.STATEMENT && backend.status() != IDLE) {
            client.close(ErrorResponse.fatal(
                    SqlState.PROTOCOL_VIOLATION, "transaction blocks not allowed in statement pooling mode"));
            return;
        }
        client.counters.add(Counter.SERVER_PARSES, backend.requests.takeNamedParses());
        if (replica == null) {
            client.report(restore.reported());
        }
        client.running.answered(backend, !backend.replies.isEmpty());
        answered = backend.replies.isEmpty() && !flow.isBatchOpen();
        // A client hears of new defaults only once the pooler has taken them in, and can then tell others.
        readyWithheld = answered
                && backend.status() == IDLE
                && (replica != null
                        || client.state.subscriptions != null
                        || changes.effects().has(Effect.ALTERS_DEFAULTS));
        if (!readyWithheld) {
            client.ready(backend.status());
        }
    }

    @Override
    public void progressed() {
        Session client = session();
        if (state == State.ACTIVE && backend.replies.isEmpty()) {
            flow.drained();
            if (answered && backend.status() == IDLE && !client.message.isStreamingTo(backend.link)) {
                if (backend.canceller.isWaiting()) {
                    flow.drain();
                } else if (!names.isSent() && implicit.isExpectedToEnd() && consecutive.mayKeep()) {
                    keepUnexamined(client);
                } else {
                    settle();
                }
                return;
            }
            if (answered && suspension.isPossible()) {
                state = State.SETTLING;
                suspension.start();
            }
        }
        client.counters.countSent();
        if (state != State.SETTLING
                && state != State.PAUSED
                && (flow.takesMessages() || client.message.isStreaming())) {
            client.link.resume();
        }
    }

    void settle() {
        state = State.SETTLING;
        consecutive.settling();
        flow.settled();
        requests.settled();
        cleanup.start();
    }

    /** The cleanup is over, and the backend holds nothing of the client's. */
    void release() {
        if (resetQuery.followsTransaction()) {
            cleanup.discardAll();
            return;
        }
        boolean afterSlowRead = session().running.takeSlowRead();
        RunTicket ticket = session().running.takeWriteTicket();
        end();
        SharedListener successor = handover.takeSuccessor();
        if (successor == null) {
            backend.upkeep.release(afterSlowRead);
        } else {
            successor.start();
        }
        // Only now is the next write let in, so that it gets this backend while the processor's caches still hold it.
        if (ticket != null) {
            ticket.end(System.nanoTime());
        }
    }

    private void end() {
        Session client = session();
        state = State.FREE;
        session = null;
        cleanup.forget();
        rested(client, true);
    }

    private void rested(Session client, boolean ended) {
        if (replica != null) {
            replica.finish(client, readyWithheld);
        } else if (readyWithheld && !client.isClosed()) {
            if (client.state.subscriptions != null) {
                client.state.subscriptions.deliverNow();
            }
            client.ready(IDLE);
        }
        readyWithheld = false;
        client.running.rested(cleanup.pins);
        client.rested(ended);
    }

    // Before a transaction, and in the middle of one.

    /** Returns false if the request has to come by a backend in the usual way. */
    private boolean continueWith(ClientMessage message) {
        Session client = session();
        LaneChoice laneChoice = LaneChoice.of(client, message);
        if (laneChoice.lane() != requests.lane()
                || !consecutive.mayGoOnWith(message)
                || !client.running.admits(
                        laneChoice.lane(),
                        LaneChoice.firstRun(client, message),
                        backend.link.loop().now())) {
            settle();
            return false;
        }
        start(client, laneChoice);
        if (!cleanup.hasNothingToLose()) {
            retry.ruleOut();
        }
        return true;
    }

    Session session() {
        return requireNonNull(session);
    }

    void pause() {
        state = State.PAUSED;
    }

    void proceed() {
        state = State.RESTING;
        session().link.resume();
    }

    /** The transaction could not be suspended. */
    void goOn() {
        state = State.ACTIVE;
        if (session().isClosed()) {
            abandon();
        } else {
            session().link.resume();
        }
    }

    /** Whether nothing of the client's is on the backend. */
    boolean mayMove() {
        return !flow.sentAny() && !changes.usesNames();
    }

    /** The request goes to another backend. */
    void move(boolean closingThis) {
        end();
        if (closingThis) {
            backend.discard(CloseReason.RETIRED);
        } else {
            backend.release();
        }
    }

    @Override
    public List<String> paths() {
        return backend.pathsOf(session().state.settings, session().state.startup);
    }

    @Override
    public String encoding() {
        return session().state.reported.get("client_encoding");
    }

    /** A request is about to go out. */
    void activate() {
        names.outdate();
        state = State.ACTIVE;
        answered = false;
    }

    @Override
    public void copyStarted() {
        flow.copyStarted();
    }

    @Override
    public boolean takesReplies() {
        return state == State.SETTLING || session().link.isWritable();
    }

    @Override
    public void erred(ErrorResponse error) {
        if (replica == null || !replica.erred(error)) {
            session().queries.erred(error);
        }
        flow.erred();
        changes.erred();
        sharedRun.dropEarlyReplies();
    }

    void sendError(ErrorResponse error) {
        if (session != null && !session.isClosed()) {
            erred(error);
            error.write(out());
        }
    }

    @Override
    public void notified(ByteBuf message) {
        if (handover.isForClient(message)) {
            forward(message, message.readerIndex(), message.readableBytes());
        }
    }

    /** The client's DISCARD ALL has succeeded. */
    void discarded() {
        Session client = session();
        backend.settings = SessionSettings.DEFAULTS;
        sequences.forgotten();
        client.state.sequenceMark = new Object();
        client.state.settings = client.state.startup.defining(client.state.settings.customNames());
        restore.discarded();
        handover.forget();
        cleanup.discarded();
    }

    private void keepUnexamined(Session client) {
        state = State.KEPT;
        implicit.settle();
        flow.settled();
        requests.settled();
        consecutive.keep();
        rested(client, false);
    }

    // After a transaction.

    /** The cleanup is over, and the backend stays. */
    void keep() {
        if (resetQuery.followsTransaction()) {
            cleanup.discardAll();
            return;
        }
        Session client = session();
        state = State.RESTING;
        restore.require();
        rested(client, false);
        // A pause may have begun since the pins were counted. One for a sequence ends by itself.
        if (mustEndFor(client) && !cleanup.pins.equals(Set.of(Pin.SEQUENCE_VALUE))) {
            client.close(backend.isOutdated() ? Backend.OUTDATED : Backend.PAUSED);
        }
    }

    @Override
    public void recalled() {
        if (state == State.KEPT || (state == State.RESTING && flow.sentAny() && mustEndFor(session()))) {
            settle();
        }
    }

    /**
     * A pin must not hold up a pause, or keep a client on a server that the others have left. Its state cannot move,
     * so the client is closed. Session mode promises the backend for the whole session.
     */
    private boolean mustEndFor(Session client) {
        return client.mode == PoolMode.SESSION
                ? backend.isOutdated() && client.config().backends().fastClose()
                : backend.isUnwanted();
    }

    // When the client or the backend goes.

    void discard() {
        backend.discard(CloseReason.DIRTY);
        endLost(Backend.LOST);
    }

    private void endLost(ErrorResponse fatal) {
        end();
        SharedListener successor = handover.takeSuccessor();
        if (successor != null) {
            successor.lost(fatal);
        }
    }

    /** The client has gone. */
    void abandon() {
        if (state == State.SETTLING) {
            return;
        }
        if (!backend.isUsable()
                || !backend.replies.isEmpty()
                || flow.isBatchOpen()
                || !backend.canceller.isQuiet()
                || session().message.isStreamingTo(backend.link)) {
            discard();
        } else if (backend.status() == IDLE) {
            settle();
        } else {
            state = State.SETTLING;
            names.outdate();
            changes.erred();
            backend.ask("ROLLBACK", answer -> settle());
        }
    }

    @Override
    public void lost(ErrorResponse fatal) {
        Session client = session();
        if (replica != null) {
            // Takes back what the request did to the client's statements.
            backend.replies.abandon();
        }
        boolean unnoticed = replica != null
                ? replica.survivesLoss(readyWithheld)
                : isUntouched()
                        || leavesNothingBehind()
                        || (state == State.ACTIVE && retry.rewind(client, fatal, restore.isUnconfirmed()));
        if (!unnoticed) {
            state = State.SETTLING;
            client.close(fatal);
        }
        endLost(fatal);
    }

    /** Whether the client is between transactions, with nothing on the backend that it would miss unawares. */
    private boolean leavesNothingBehind() {
        return state != State.ACTIVE
                && session().mode != PoolMode.SESSION
                && session().state.subscriptions == null
                && cleanup.hasNothingToLose();
    }

    /** Whether the client could still go to another backend and never know. */
    boolean isUntouched() {
        return !flow.sentAny() && restore.isNeeded() && cleanup.hasNothingToLose();
    }

    // What others ask.

    /** Whether the backend is being cleaned up after a client that has left. */
    boolean isResetting() {
        return session != null && session.isClosed();
    }

    /** Whether all that the backend is doing is the pooler's own, after the client has had its reply. */
    boolean isSettlingUnseen() {
        return state == State.SETTLING && !readyWithheld;
    }

    Set<Pin> pins() {
        return cleanup.pins;
    }

    @Nullable
    Session client() {
        return session;
    }

    boolean isKept() {
        return state == State.KEPT;
    }

    boolean isResting() {
        return state == State.RESTING || state == State.KEPT;
    }

    /** Whether a reply to the client is under way that needs nothing more from it. */
    boolean isAnswering() {
        return readyWithheld || (state == State.ACTIVE && !flow.isBatchOpen() && !backend.replies.isEmpty());
    }

    /** For a client that will send nothing more: whether replies are still to come. Any that are held back are asked for. */
    boolean finishesAlone() {
        if (state != State.ACTIVE
                || backend.replies.isEmpty()
                || flow.isCopying()
                || session().message.isStreaming()) {
            return readyWithheld;
        }
        if (flow.isBatchOpen()) {
            flow.drain();
        }
        return true;
    }

    boolean canCancel() {
        return state == State.ACTIVE && !backend.replies.isEmpty() && !restore.isInTheWay();
    }

    void cancel(Runnable done) {
        if (replica != null) {
            replica.cancelled();
        } else {
            retry.ruleOut();
        }
        backend.canceller.cancel(() -> {
            done.run();
            backend.writable();
        });
    }
}
