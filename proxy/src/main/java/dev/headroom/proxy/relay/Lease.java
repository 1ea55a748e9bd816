package dev.headroom.proxy.relay;

import static dev.headroom.wire.BackendMessages.IDLE;
import static dev.headroom.wire.FrontendMessages.COPY_DATA;
import static dev.headroom.wire.FrontendMessages.EXECUTE;
import static dev.headroom.wire.FrontendMessages.FLUSH;
import static dev.headroom.wire.FrontendMessages.SYNC;
import static java.util.Objects.requireNonNull;

import dev.headroom.core.admission.CloseReason;
import dev.headroom.proxy.config.PoolMode;
import dev.headroom.proxy.relay.ReplyQueue.Owed;
import dev.headroom.proxy.state.Footprint;
import dev.headroom.proxy.state.SessionSettings;
import dev.headroom.sql.Analysis;
import dev.headroom.sql.Effect;
import dev.headroom.sql.Effects;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.ProtocolException;
import dev.headroom.wire.SqlState;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One client's hold on a backend. Each backend has one, which is used again and again.
 *
 * <p>It decides <em>when</em> the client's messages go out, and {@link RequestRelay} decides <em>how</em>. They flow
 * freely until one depends on a reply. Then the lease drains: nothing more is sent until the backend owes nothing.
 * Whenever the backend comes to rest outside a transaction, {@link Settlement} looks at what the client left there and
 * either releases it or keeps it pinned.
 */
final class Lease implements Holder {
    private enum State {
        FREE,
        /** Held, with nothing of the client's sent since the last settlement. */
        RESTING,
        ACTIVE,
        SETTLING
    }

    /** A client that pipelines without end gives the backend back after this long, if others wait. */
    private static final long TURN = TimeUnit.MILLISECONDS.toNanos(50);

    /** Bounds the memory that a client can claim by sending without reading. */
    private static final int MAX_OWED = 50_000;

    /** A client hears that these are done only once the pooler has taken them in, and can then tell others. */
    private static final Effects CONCERNS_OTHERS = Effects.of(Effect.DEFINES, Effect.ALTERS_DEFAULTS);

    final Backend backend;
    final Footprint footprint = new Footprint();
    final Pipeline pipeline = new Pipeline();
    final OwnNames ownNames;
    final SequenceGuard sequences;
    final Handover handover;

    private final RequestRelay requests;
    private final Prelude prelude;
    private final Settlement settlement;
    private State state = State.FREE;
    private @Nullable Session session;
    private boolean needsPrelude;
    private boolean discardedAll;
    private boolean sentAny;
    private boolean batchOpen;
    private boolean draining;
    private boolean copying;
    private boolean answered;
    private boolean readyWithheld;
    private long pipeliningSince;

    Lease(Backend backend) {
        this.backend = backend;
        sequences = new SequenceGuard(backend);
        handover = new Handover(this);
        requests = new RequestRelay(this);
        ownNames = requests.ownNames;
        prelude = new Prelude(backend, this::preludeFailed);
        settlement = new Settlement(this);
    }

    void begin(Session client, Intent intent) {
        session = client;
        state = State.RESTING;
        needsPrelude = true;
        sentAny = false;
        requests.begin(intent);
        backend.hold(this);
    }

    Session session() {
        return requireNonNull(session);
    }

    /** Sends a message on, or drops it as the server would. Returns false if it has to wait. */
    boolean relay(Message message) {
        if (state == State.SETTLING || !backend.link.isWritable()) {
            return false;
        }
        if (copying) {
            relayCopy(message);
            return true;
        }
        if (draining) {
            return false;
        }
        byte type = message.type();
        if (message.isCopy() || (backend.replies.isSkipping() && type != SYNC && !requests.owesReady())) {
            message.skip();
        } else if (type == FLUSH) {
            message.skip();
            flushIfOwed();
        } else {
            return relayRequest(message);
        }
        return true;
    }

    private boolean relayRequest(Message message) {
        state = State.ACTIVE;
        answered = false;
        if ((needsPrelude && !sendPrelude()) || backend.replies.size() > MAX_OWED) {
            return drain();
        }
        boolean pipelined = !backend.replies.isEmpty() && !batchOpen && sentAny;
        if (pipelined && (prelude.isUnconfirmed() || hasHadItsTurn())) {
            return drain();
        }
        byte type = message.type();
        boolean endsRequest = message.endsRequest();
        if (!requests.relay(message, batchOpen)) {
            return drain();
        }
        pipeline.sent(type);
        sentAny = true;
        batchOpen = !endsRequest;
        // The next request is lexed by the settings that this one leaves, and notifications come between requests.
        if (endsRequest && (footprint.effects().has(Effect.CHANGES_PARSING) || session().subscriptions != null)) {
            draining = true;
        }
        return true;
    }

    private boolean hasHadItsTurn() {
        long now = System.nanoTime();
        if (pipeliningSince == 0) {
            pipeliningSince = now;
        }
        boolean over = now - pipeliningSince > TURN
                && backend.status() == IDLE
                && backend.slot.pool().hasWaiters();
        if (over) {
            pipeliningSince = 0;
        }
        return over;
    }

    /** Holds the client's messages until the backend owes nothing. Returns false. */
    boolean drain() {
        draining = true;
        flushIfOwed();
        return false;
    }

    private void flushIfOwed() {
        if (!backend.replies.isEmpty() && !backend.replies.endsWithReady()) {
            backend.requests.flush();
        }
    }

    /** Returns false if the prelude has to be seen to succeed first. */
    private boolean sendPrelude() {
        Session client = session();
        List<String> others = handover.relisten();
        if (sequences.mustForgetFor(client.sequenceMark)) {
            others = new ArrayList<>(others);
            others.add(SequenceGuard.FORGET);
            backend.sequenceOwner = null;
        }
        SessionSettings before = backend.settings;
        if (prelude.restore(client.settings, others)
                && (before.hasTightTimeout() || client.settings.hasTightTimeout())) {
            return false;
        }
        needsPrelude = false;
        discardedAll = false;
        Analysis begin = client.local.deferredBegin();
        if (client.local.hasFailedTransaction()) {
            footprint.erred();
            backend.requests.query("BEGIN; SELECT 1 / 0 AS transaction_was_refused", Audience.POOLER, null);
        } else if (begin != null) {
            prelude.run(client.local.deferredSql());
            requests.note(client.shape(begin));
        }
        client.local.handedOver();
        return true;
    }

    /** If nothing of the client's is on this backend, a time limit that stopped the prelude costs only the backend. */
    private void preludeFailed(ErrorResponse error) {
        Session client = session();
        if (needsPrelude && !sentAny && error.code().equals(SqlState.QUERY_CANCELED)) {
            discard();
            return;
        }
        client.close(ErrorResponse.fatal(error.code(), "the session's settings could not be restored")
                .detail(error.message()));
    }

    /** During COPY FROM STDIN the server ignores Flush and Sync. Not sending them keeps the count of replies exact. */
    private void relayCopy(Message message) {
        byte type = message.type();
        if (type == SYNC || type == FLUSH) {
            message.skip();
            return;
        }
        if (!message.isCopy()) {
            throw new ProtocolException("unexpected message type " + type + " during COPY from stdin");
        }
        message.forward(backend.link);
        if (type != COPY_DATA) {
            copying = false;
            Owed copy = backend.replies.head();
            draining = copy != null && copy.request() != EXECUTE;
        }
    }

    @Override
    public void copyStarted() {
        if (!draining || backend.replies.size() != 1) {
            throw new ProtocolException("the server started a COPY that was not foreseen");
        }
        copying = true;
    }

    @Override
    public boolean takesReplies() {
        return state == State.SETTLING || session().link.isWritable();
    }

    @Override
    public void forward(ByteBuf in, int index, int length) {
        if (!session().isClosed()) {
            session().link.forward(in, index, length);
        }
    }

    @Override
    public void erred() {
        copying = false;
        footprint.erred();
    }

    void sendError(ErrorResponse error) {
        if (session != null && !session.isClosed()) {
            erred();
            error.write(session.link.out());
        }
    }

    @Override
    public void notified(ByteBuf message) {
        if (handover.isForClient(message)) {
            forward(message, message.readerIndex(), message.readableBytes());
        }
    }

    @Override
    public void ready() {
        Session client = session();
        if (client.mode == PoolMode.STATEMENT && backend.status() != IDLE) {
            client.close(ErrorResponse.fatal(
                    SqlState.PROTOCOL_VIOLATION, "transaction blocks not allowed in statement pooling mode"));
            return;
        }
        // After DISCARD ALL the backend is at the server's defaults, and the client at its startup settings.
        client.report(discardedAll ? client.startupReported : backend.reported());
        answered = backend.replies.isEmpty() && !batchOpen;
        readyWithheld = answered
                && backend.status() == IDLE
                && (client.subscriptions != null || footprint.effects().hasAny(CONCERNS_OTHERS));
        if (!readyWithheld) {
            client.ready(backend.status());
        }
    }

    /** The client's DISCARD ALL has succeeded. */
    void discarded() {
        Session client = session();
        backend.settings = SessionSettings.DEFAULTS;
        backend.sequenceOwner = null;
        client.sequenceMark = new Object();
        client.settings = client.startup;
        needsPrelude = true;
        discardedAll = true;
        handover.forget();
        settlement.discarded();
    }

    @Override
    public void progressed() {
        Session client = session();
        if (state == State.ACTIVE && backend.replies.isEmpty()) {
            draining = false;
            if (answered && backend.status() == IDLE && !client.message.isStreamingTo(backend.link)) {
                if (backend.canceller.isWaiting()) {
                    draining = true;
                } else {
                    settle();
                }
                return;
            }
        }
        if (state != State.SETTLING && (!draining || copying || client.message.isStreaming())) {
            client.link.resume();
        }
    }

    void settle() {
        state = State.SETTLING;
        draining = false;
        pipeliningSince = 0;
        requests.settled();
        settlement.start();
    }

    /** The settlement is over, and the backend stays. */
    void keep() {
        state = State.RESTING;
        needsPrelude = true;
        discardedAll = false;
        rested(session(), false);
    }

    /** The settlement is over, and the backend holds nothing of the client's. */
    void release() {
        end();
        Listener successor = handover.takeSuccessor();
        if (successor == null) {
            backend.release();
        } else {
            successor.start();
        }
    }

    private void end() {
        Session client = session();
        state = State.FREE;
        session = null;
        discardedAll = false;
        settlement.forget();
        rested(client, true);
    }

    private void rested(Session client, boolean ended) {
        if (readyWithheld && !client.isClosed()) {
            if (client.subscriptions != null) {
                client.subscriptions.deliverNow();
            }
            client.ready(IDLE);
        }
        readyWithheld = false;
        client.rested(ended);
    }

    void discard() {
        backend.discard(CloseReason.DIRTY);
        endLost(ErrorResponse.fatal(SqlState.CONNECTION_FAILURE, Backend.LOST));
    }

    private void endLost(ErrorResponse fatal) {
        end();
        Listener successor = handover.takeSuccessor();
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
                || batchOpen
                || !backend.canceller.isQuiet()
                || session().message.isStreamingTo(backend.link)) {
            discard();
        } else if (backend.status() == IDLE) {
            settle();
        } else {
            state = State.SETTLING;
            footprint.erred();
            backend.requests.ask("ROLLBACK", answer -> {
                if (backend.isUsable()) {
                    settle();
                }
            });
        }
    }

    @Override
    public void lost(ErrorResponse fatal) {
        Session client = session();
        boolean untouched = !sentAny && needsPrelude;
        if (!untouched) {
            state = State.SETTLING;
            client.close(fatal);
        }
        endLost(fatal);
    }

    boolean isResting() {
        return state == State.RESTING;
    }

    /** Whether a reply to the client is under way that needs nothing more from it. */
    boolean isAnswering() {
        return readyWithheld || (state == State.ACTIVE && !batchOpen && !backend.replies.isEmpty());
    }

    boolean canCancel() {
        return state == State.ACTIVE && !backend.replies.isEmpty() && !needsPrelude && !prelude.mayBeRunning();
    }

    void cancel(Runnable done) {
        backend.canceller.cancel(() -> {
            done.run();
            backend.writable();
        });
    }
}
