package dev.headroom.proxy.session;

import static dev.headroom.wire.BackendMessages.IDLE;
import static java.util.Objects.requireNonNull;

import dev.headroom.proxy.config.PoolMode;
import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.io.Link;
import dev.headroom.proxy.io.MemoryUse.Part;
import dev.headroom.proxy.pool.Destination;
import dev.headroom.proxy.pool.Tenant;
import dev.headroom.proxy.server.ReportedParameters;
import dev.headroom.proxy.stats.Counter;
import dev.headroom.sql.Analysis;
import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.FrontendMessages;
import io.netty.buffer.ByteBuf;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A logged-in client. It reads the client's messages, and gives each to whoever has to deal with it in the present
 * {@link ClientPhase}.
 *
 * <p>While it is idle {@link LocalReplies} answers what needs no backend, and anything else starts an {@link Acquisition}. A message
 * stays in the input until somebody has dealt with it, so waiting is only a matter of not reading on.
 */
final class Session implements ClientHandler {
    final ClientConnection connection;
    final Link link;
    final SessionState state;
    final RequestCounters counters;
    final Acquisition acquisition;
    final ClientQueries queries;
    final ClientRunning running = new ClientRunning(this);
    final DeferredTransaction deferred = new DeferredTransaction(this);
    final ClientCancels cancels = new ClientCancels(this);
    final ClientMessage message = new ClientMessage();
    final LocalReplies local = new LocalReplies(this);
    final ClientBatching batching = new ClientBatching(this);
    PoolMode mode;

    private final List<LoopCaches> caches;
    private final SessionEnding ending;
    private final EndOfInput endOfInput = new EndOfInput(this);
    private ClientPhase phase = ClientPhase.IDLE;
    private byte status = IDLE;
    private @Nullable Lease lease;

    /** @param number deals the client out to one of its tenant's loops */
    Session(
            ClientConnection connection,
            List<LoopCaches> caches,
            Destination destination,
            int number,
            CheckedLogins.Result login) {
        this.connection = connection;
        this.caches = caches;
        link = connection.link;
        state = new SessionState(login, link.memoryUse());
        counters = new RequestCounters(link, connection.welcome());
        acquisition = new Acquisition(this, destination, number);
        queries = new ClientQueries(this, connection.queryTracking());
        ending = new SessionEnding(this);
        mode = destination.route().mode();
    }

    void start() {
        connection.handOver(this);
        ending.start();
        report(state.startupReported);
        connection.issueKey();
        Greeting.write(link.out(), config(), mode);
        BackendMessages.readyForQuery(link.out(), IDLE);
        counters.loggedIn();
    }

    ClientPhase phase() {
        return phase;
    }

    /** A client that has been closed stays so, whatever is still under way. */
    void enter(ClientPhase next) {
        if (phase != ClientPhase.CLOSED) {
            assert phase.leadsTo(next) : phase + " cannot lead to " + next;
            phase = next;
        }
    }

    @Override
    public void read(ByteBuf in) {
        counters.heard();
        takeMessages(in);
        link.memoryUse().set(Part.REQUEST, isClosed() ? 0 : message.analysisBytes() + local.bytes());
    }

    private void takeMessages(ByteBuf in) {
        if (message.isStreaming() && !isClosed()) {
            if (!message.stream(in)) {
                return;
            }
            if (lease != null) {
                lease.progressed();
            }
        }
        while (!isClosed() && !message.isStreaming() && in.isReadable()) {
            if (!message.frame(in, in.readerIndex(), destination().config().maxStatementBytes())) {
                link.expect(message.needed());
                return;
            }
            if (!handle()) {
                return;
            }
        }
    }

    /** Returns false if the message has to wait. */
    private boolean handle() {
        if (phase.isInBatch()) {
            return false;
        }
        if (message.type() == FrontendMessages.TERMINATE) {
            if (lease == null || !lease.finishesAlone()) {
                close(null);
            }
            return false;
        }
        message.obey(config().clients());
        counters.offered(message);
        endOfInput.offered(message);
        if (phase == ClientPhase.WAITING || (phase == ClientPhase.IDLE && !link.isWritable())) {
            return false;
        }
        Lease held = lease;
        if (held != null ? held.relay(message) : local.answer(message)) {
            counters.taken();
            endOfInput.taken();
            return true;
        }
        return held == null && acquisition.acquire(message);
    }

    void attach(Backend backend, LaneChoice laneChoice) {
        lease = backend.lease;
        enter(ClientPhase.LEASED);
        lease.begin(this, laneChoice);
    }

    /** A batch has sent the reply, all but the ReadyForQuery. */
    void answered(ReportedParameters current, boolean erred) {
        batching.consume();
        counters.taken();
        counters.add(Counter.BATCHED_READS, 1);
        counters.add(Counter.SHARED_READS, acquisition.sharesBatch() ? 1 : 0);
        report(current);
        ready(local.afterBatchedRead(erred));
        rested(false);
    }

    /** The lease has come to rest: it has ended, or is kept between transactions. */
    void rested(boolean ended) {
        queries.rested(ended);
        if (ended) {
            lease = null;
            enter(ClientPhase.IDLE);
        }
        if (state.subscriptions != null) {
            state.subscriptions.deliver();
        }
        link.memoryUse().set(Part.SETTINGS, state.settings.bytes());
        if (state.settings.endsIdleSessions()) {
            connection.lookAgainWithin(state.settings.idleTimeout().toNanos());
        }
        ErrorResponse excess = state.settings.excess();
        if (excess != null) {
            close(excess);
        }
        ending.closeIfDraining();
        ending.closeIfMoved();
        link.resume();
    }

    @Override
    public void cancel(Runnable done) {
        cancels.cancel(done);
    }

    @SuppressWarnings("ReferenceEquality") // They are interned.
    void report(ReportedParameters current) {
        if (current != state.reported) {
            current.writeChanges(state.reported, link.out());
            state.reported = current;
        }
    }

    void ready(byte transactionStatus) {
        status = transactionStatus;
        if (status == IDLE) {
            deferred.ended();
        }
        queries.answered(status != IDLE);
        cancels.requestAnswered();
        acquisition.finished();
        batching.finished();
        BackendMessages.readyForQuery(link.out(), transactionStatus);
        boolean pipelined = lease != null && !lease.backend.replies.isEmpty();
        counters.answered(status != IDLE, pipelined);
        endOfInput.answered(status != IDLE, pipelined);
    }

    Analysis analysis(ClientMessage of) {
        return of.analysis(caches().shapes(), state.reported.dialect());
    }

    Shape shape(Analysis analysis) {
        Tenant tenant = destination().server().tenant;
        return caches().shapes().of(analysis, tenant.salt, tenant.catalog());
    }

    /** Of the statement that a message parses or runs, if any. */
    @Nullable
    Shape shapeOf(ClientMessage of) {
        Analysis analysis = LaneChoice.analysis(this, of, null);
        return analysis == null ? null : shape(analysis);
    }

    /** Only for a client whose request is on a replica. */
    ReplicaRouting replicas() {
        return requireNonNull(acquisition.routing());
    }

    LoopCaches caches() {
        return caches.get(link.loop().index());
    }

    /** The latest, which its destination may have yet to follow. */
    ProxyConfig config() {
        return connection.config();
    }

    Destination destination() {
        return acquisition.destination();
    }

    /** Whether it is outside a transaction, with no reply under way. */
    boolean isAtRest() {
        return status == IDLE && (lease == null || lease.isResting());
    }

    boolean isClosed() {
        return phase == ClientPhase.CLOSED;
    }

    @Nullable
    Lease lease() {
        return lease;
    }

    /** Whether the client has had only whole messages, so that one of the pooler's own may follow. */
    boolean isBetweenReplies() {
        return lease == null || !lease.backend.isInMessage();
    }

    @Override
    public boolean outlastsInput() {
        if (!isClosed() && !endOfInput.hasWorkLeft()) {
            close(null);
        }
        return !isClosed();
    }

    @Override
    public void writable() {
        link.resume();

        if (lease != null) {
            lease.backend.link.resume();
        }
        if (state.subscriptions != null) {
            state.subscriptions.deliver();
        }
    }

    @Override
    public void close(@Nullable ErrorResponse error) {
        if (isClosed()) {
            return;
        }
        queries.stoppedWaiting();
        enter(ClientPhase.CLOSED);
        counters.countSent();
        connection.dismiss(error, isBetweenReplies());
        acquisition.stopWaiting();
        if (state.subscriptions != null) {
            state.subscriptions.clear();
        }
        if (lease != null) {
            lease.abandon();
        }
        state.statements.release();
    }

    @Override
    public SocketStatus status(long now) {
        return SocketStatus.of(this, lease != null ? lease.backend : acquisition.batchedOn(), now);
    }

    @Override
    public void reconfigured() {
        ending.reconfigured();
    }

    @Override
    public void shuttingDown(Shutdown form) {
        if (phase.isWaiting()) {
            ClientHandler.super.shuttingDown(form);
        }
        ending.closeIfDraining();
    }
}
