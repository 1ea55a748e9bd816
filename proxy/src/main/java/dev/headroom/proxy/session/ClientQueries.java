package dev.headroom.proxy.session;

import dev.headroom.core.queries.Caller;
import dev.headroom.core.queries.Query;
import dev.headroom.core.queries.QueryRecorder;
import dev.headroom.core.queries.StatementTimer;
import dev.headroom.core.queries.Tags;
import dev.headroom.proxy.config.PoolMode;
import dev.headroom.proxy.config.TenantId;
import dev.headroom.proxy.io.Loop;
import dev.headroom.proxy.pool.Destination;
import dev.headroom.proxy.server.Interned;
import dev.headroom.proxy.server.ReportedParameters;
import dev.headroom.sql.Analysis;
import dev.headroom.sql.Effect;
import dev.headroom.sql.Effects;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.FrontendMessages;
import dev.headroom.wire.ProtocolException;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/** Tells one client's {@link StatementTimer} and {@link ThrottleGate} what its requests do. */
final class ClientQueries implements StatementTimer.Client {
    private static final int MAX_LOOKAHEAD = 16;

    /** What can leave something in a session that pins its backend. */
    private static final Effects MAY_PIN = Effects.of(
            Effect.UNKNOWN,
            Effect.DYNAMIC,
            Effect.RUNS_SCRIPT,
            Effect.CREATES_TEMPORARY,
            Effect.TAKES_SESSION_LOCK,
            Effect.HOLDS_CURSOR,
            Effect.LISTENS);

    final ThrottleGate gate;

    private final StatementTimer timer = new StatementTimer(this);

    private final Session session;
    private final QueryTracking tracking;

    // Each is kept for as long as what it was worked out from stays the same.
    private @Nullable Loop loop;
    private QueryTracking.@Nullable OnLoop onLoop;
    private @Nullable Caller caller;
    private @Nullable ReportedParameters callerReported;
    private @Nullable Destination callerDestination;

    /** What {@link #readFirstStatement} found. */
    private Query waiting = Query.INVALID;

    private Tags waitingTags = Tags.NONE;

    /** The likeliest cause of a pin: the last statement that could leave one before there was one. */
    private @Nullable Query pinning;

    private Tags pinningTags = Tags.NONE;
    private boolean pinningIsLikely;
    private boolean onlyRead = true;

    /** The backend of the batch that its read was last sent with. */
    private @Nullable Backend shared;

    /** That read, until the timer is told of it. Most are answered first, and so are recorded without the timer. */
    private @Nullable Query quickRead;

    private Tags quickReadTags = Tags.NONE;
    private long quickReadSentAt;

    /** The request's wait, until the timer is told of it. */
    private long waitNanos;

    ClientQueries(Session session, QueryTracking tracking) {
        this.session = session;
        this.tracking = tracking;
        gate = new ThrottleGate(session, this, tracking.throttles);
    }

    /** The request has a backend. Call it before the {@link RequestCounters} hear of that. */
    void served() {
        leaveBatch();
        waitNanos += Math.max(0, now() - session.counters.waitingSince());
    }

    /** The timer, once it knows all that has happened. */
    private StatementTimer timer() {
        timer.waited(waitNanos);
        waitNanos = 0;
        if (quickRead != null) {
            timer.sent(quickRead, quickReadTags, quickReadSentAt);
            quickRead = null;
        }
        return timer;
    }

    private void leaveBatch() {
        if (shared != null) {
            shared = null;
            quickRead = null;
            timer.takeBack();
        }
    }

    /** A Query is about to be sent on a lease, or a Bind has been. */
    void running(Shape shape, ClientMessage message, @Nullable ClientStatement bound) {
        Query query = queryOf(shape, message, bound);
        Tags tags = tagsOf(message, bound);
        if (shape.analysis().control().isLoneBegin()) {
            timer().sentBegin(query, tags, now());
        } else {
            onlyRead = onlyRead && DeferredTransaction.isIndifferent(shape);
            timer().sent(query, tags, now());
        }
        gate.occupy(query, tags);
        notePinning(shape, query, tags);
    }

    private void notePinning(Shape shape, Query query, Tags tags) {
        boolean likely = shape.effects().hasAny(MAY_PIN);
        if (likely
                ? !pinningIsLikely || !isPinned()
                : !pinningIsLikely && !shape.analysis().control().isLoneEnd()) {
            pinning = query;
            pinningTags = tags;
            pinningIsLikely = likely;
        }
    }

    /** Whether all that it has run on its lease could have done without the transaction. */
    boolean hasOnlyRead() {
        return onlyRead;
    }

    private boolean isPinned() {
        Lease lease = session.lease();
        return lease != null && !lease.pins().isEmpty();
    }

    /** A Parse is about to be sent on a lease. A Bind that follows it would take its place at once. */
    void parsing(Shape shape, ClientMessage message) {
        ClientMessage next = message.next();
        if (!timer.hasOpenRequest() && (next == null || next.type() != FrontendMessages.BIND)) {
            timer().sentParse(queryOf(shape, message, null), tagsOf(message, null), now());
        }
    }

    /** The message that ends a request has been sent on a lease. */
    void requestSent(byte type) {
        if (type == FrontendMessages.FUNCTION_CALL) {
            timer().sent(Query.FUNCTION_CALL, Tags.NONE, now());
        }
        timer.requestSent();
    }

    /** The whole request is about to be sent with a batch. */
    void batched(Backend backend, Shape shape, ClientMessage message, @Nullable ClientStatement bound) {
        leaveBatch();
        shared = backend;
        quickRead = queryOf(shape, message, bound);
        quickReadTags = tagsOf(message, bound);
        quickReadSentAt = now();
    }

    void erred(ErrorResponse error) {
        timer().erred(error.code());
        if (pinning != null && timer.isInvalid(pinning)) {
            pinning = Query.INVALID;
            pinningIsLikely = false;
        }
    }

    /** The client has had a ReadyForQuery. */
    void answered(boolean transactionOpen) {
        long now = now();
        if (shared != null) {
            answeredInBatch(shared, now);
        } else {
            timer().answered(transactionOpen, now);
        }
        if (session.lease() == null) {
            gate.release();
        }
    }

    private void answeredInBatch(Backend backend, long now) {
        long ran = now - quickReadSentAt;
        QueryRecorder recorder = recorder();
        if (quickRead != null && !recorder.isLong(ran)) {
            recorder.ran(caller(), quickRead, quickReadTags, waitNanos, ran, Math.min(ran, now - backend.chargedUntil));
            quickRead = null;
            waitNanos = 0;
        } else {
            timer().sharedUntil(backend.chargedUntil);
            timer.answered(false, now);
        }
        shared = null;
        backend.chargedUntil = now;
    }

    /** The lease has ended, or is kept between transactions. */
    void rested(boolean ended) {
        if (ended) {
            timer.released(now());
            pinning = null;
            pinningIsLikely = false;
            onlyRead = true;
            gate.release();
        } else if (pinning != null && isPinned() && session.mode != PoolMode.SESSION) {
            timer.heldFor(pinning, pinningTags, now());
        }
    }

    /** The waiting request is given no backend. Call it before the {@link RequestCounters} hear of that. */
    void refused(boolean answeredLocally) {
        served();
        if (!answeredLocally && readWaiting()) {
            timer().refused(waiting, waitingTags);
        }
        gate.release();
    }

    /** The request leaves its queue or its batch, because it is cancelled or its client is closed. */
    void stoppedWaiting() {
        if (session.phase().isWaiting() && readWaiting()) {
            served();
            timer().gaveUp(waiting, waitingTags);
        } else if (shared != null) {
            shared = null;
            timer().released(now());
        }
        if (session.lease() == null) {
            gate.release();
        }
    }

    /** Reads the request that is next in the client's input. Returns false if it holds no statement. */
    private boolean readWaiting() {
        ByteBuf in = session.link.input();
        int longest = session.destination().config().maxStatementBytes();
        try {
            return session.message.frame(in, in.readerIndex(), longest) && readFirstStatement(session.message);
        } catch (ProtocolException malformed) {
            // The session will come to that message itself, if it goes on.
            return false;
        }
    }

    /** Finds a request's first statement that is not a BEGIN, or else the BEGIN. Returns false if there is neither. */
    boolean readFirstStatement(ClientMessage first) {
        boolean found = false;
        boolean parsed = false;
        ClientMessage message = first;
        for (int i = 0; i < MAX_LOOKAHEAD && message != null; i++) {
            byte type = message.type();
            boolean hasText = type == FrontendMessages.QUERY || type == FrontendMessages.PARSE;
            ClientStatement bound = type == FrontendMessages.BIND && !(parsed && message.isOfUnnamedStatement())
                    ? session.state.statements.get(message.statementName())
                    : null;
            if (hasText || bound != null) {
                Analysis analysis = bound != null ? bound.analysis() : session.analysis(message);
                waiting = queryOf(session.shape(analysis), message, bound);
                waitingTags = tagsOf(message, bound);
                if (!analysis.control().isLoneBegin()) {
                    return true;
                }
                found = true;
                parsed |= hasText;
            } else if (type == FrontendMessages.FUNCTION_CALL) {
                waiting = Query.FUNCTION_CALL;
                waitingTags = Tags.NONE;
                return true;
            }
            message = message.endsRequest() ? null : message.next();
        }
        return found;
    }

    /** Null if it has no statement under way, no transaction and no pin. */
    @Nullable
    StatementView view() {
        if (session.phase().isWaiting()) {
            return readWaiting() ? new StatementView(caller(), waiting, waitingTags, waiting, waitingTags) : null;
        }
        Query current = timer().current();
        Query first = timer.first();
        if (current == null) {
            return pinView();
        }
        return first == null
                ? new StatementView(caller(), current, timer.currentTags(), current, timer.currentTags())
                : new StatementView(caller(), current, timer.currentTags(), first, timer.firstTags());
    }

    /** Null unless it is pinned. */
    @Nullable
    StatementView pinView() {
        return pinning == null || !isPinned()
                ? null
                : new StatementView(caller(), pinning, pinningTags, pinning, pinningTags);
    }

    /** For a client that holds a backend. Its time so far is charged, and it counts against any throttle that is new. */
    void review() {
        timer().accrue(now());
        StatementView statement = tracking.throttles.isEmpty() ? null : view();
        if (statement != null) {
            gate.occupy(statement.first(), statement.firstTags());
            gate.occupy(statement.query(), statement.tags());
        }
    }

    Query firstStatement() {
        return waiting;
    }

    Tags firstStatementTags() {
        return waitingTags;
    }

    private Query queryOf(Shape shape, ClientMessage message, @Nullable ClientStatement bound) {
        return shape.query != null ? shape.query : readQuery(shape, message, bound);
    }

    private Query readQuery(Shape shape, ClientMessage message, @Nullable ClientStatement bound) {
        Query query = reader().query(message, bound, session.state.reported);
        // A text that is not valid can have the shape of one that is.
        if (!query.equals(Query.INVALID)) {
            shape.query = query;
            if (shape.analysis().commands().isEmpty()) {
                session.caches().shapes().grew(query.bytes());
            }
        }
        return query;
    }

    private Tags tagsOf(ClientMessage message, @Nullable ClientStatement bound) {
        return reader().tags(message, bound, session.state.reported);
    }

    private StatementReader reader() {
        return onLoop().reader();
    }

    private QueryTracking.OnLoop onLoop() {
        if (onLoop == null || loop != session.link.loop()) {
            loop = session.link.loop();
            onLoop = tracking.on(loop);
        }
        return onLoop;
    }

    @Override
    public QueryRecorder recorder() {
        return onLoop().recorder();
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // The parameters are interned, and each reload brings a new destination.
    public Caller caller() {
        if (caller == null || callerReported != session.state.reported || callerDestination != session.destination()) {
            callerReported = session.state.reported;
            callerDestination = session.destination();
            TenantId tenant = callerDestination.route().tenant();
            caller = Interned.of(new Caller(
                    tenant.database(),
                    tenant.role(),
                    session.connection.user,
                    callerReported.get(ApplicationName.SETTING)));
        }
        return caller;
    }

    private long now() {
        return session.link.loop().now();
    }

    @Override
    public String toString() {
        return session.connection.toString();
    }
}
