package dev.headroom.proxy.session;

import dev.headroom.core.admission.Lane;
import dev.headroom.proxy.config.PoolMode;
import dev.headroom.proxy.io.Link;
import dev.headroom.proxy.io.Loop;
import dev.headroom.proxy.pool.ServerPool;
import dev.headroom.proxy.server.ServerLogin;
import org.jspecify.annotations.Nullable;

/** One client's side of batching: whether its request may join a {@link Batch}, and the timing of one that goes alone. */
final class ClientBatching {
    /** A read that has had to leave this many batches goes alone. */
    private static final int MAX_TRIES = 2;

    private final Session session;
    private Batches.@Nullable Kind kind;
    private @Nullable PureRead read;

    /** One that no batch refers to any more, so that a steady stream of reads allocates nothing. */
    private @Nullable PureRead spare;

    private int tries;
    private boolean stalled;
    private @Nullable Link aloneOn;
    private long bytesBefore;
    private long roundTrip;
    /** Set while the current request is one that may have run already. */
    RequestRetry.@Nullable Repeat repeated;

    ClientBatching(Session session) {
        this.session = session;
    }

    /** The request that starts with this message, if it is a read that may join a batch. */
    @Nullable
    PureRead batchable(ClientMessage first) {
        read = null;
        if (!mayBatch()) {
            return null;
        }
        PureRead candidate = spare != null ? spare : new PureRead(session);
        if (!candidate.recognize(first)) {
            spare = candidate;
            return null;
        }
        spare = null;
        read = candidate;
        roundTrip = session.acquisition.serving().server().roundTrip();
        return session.caches().batches().suit(read.history) && ++tries <= MAX_TRIES && repeated == null ? read : null;
    }

    /** Returns whether a batch has taken charge of it. */
    boolean submit(PureRead batchable, long now) {
        ServerPool server = session.acquisition.serving().server();
        ServerLogin login = session.destination().login();
        if (kind == null || !kind.is(server, login, session.state.settings)) {
            kind = new Batches.Kind(server, login, session.state.settings);
        }
        return session.caches().batches().submit(kind, batchable, now);
    }

    /** Whether a read of the client's could run on a backend that has nothing else of the client's. */
    boolean mayBatch() {
        return session.mode != PoolMode.SESSION
                && session.state.subscriptions == null
                && (session.local.isIdle() || (session.local.isBetweenRequests() && session.deferred.isPossible()))
                && !session.state.settings.endsIdleSessions()
                && !session.state.settings.hindersOwnStatements()
                && !session.acquisition.requirements.isNew()
                && session.destination().user().lane() != Lane.WRITE;
    }

    /** The current request goes alone from now on. */
    void stopBatching() {
        tries = MAX_TRIES;
    }

    /** The current request may be what held up a batch. */
    void stalled() {
        stalled = true;
        stopBatching();
    }

    /** If so it has been running for a while, and an operator who ends its backend means to end it. */
    boolean hasStalled() {
        return stalled;
    }

    boolean isRunningAlone() {
        return read != null && read.batch != null && read.batch.runsAlone(read);
    }

    void cancel(Runnable done) {
        if (read != null && read.batch != null) {
            read.batch.cancel(done);
        }
    }

    void leave() {
        if (read != null && read.batch != null) {
            read.batch.leave(read);
        }
    }

    /** A batch has answered the request. */
    void consume() {
        if (read != null) {
            read.consume();
            spare = read;
        }
    }

    /** The request has a backend of its own. That is how a read earns its history. */
    void startAlone(Link server) {
        if (read != null) {
            aloneOn = server;
            server.timeNextFlush();
            bytesBefore = session.link.bytesSent();
        }
    }

    /** The request has had its ReadyForQuery. */
    void finished() {
        if (aloneOn != null && read != null) {
            Loop loop = session.link.loop();
            long nanos = loop.now() - aloneOn.flushedAt() - roundTrip;
            read.history.ran(
                    nanos - loop.lastTurn(),
                    nanos,
                    session.caches().batches().usualWait(),
                    session.link.bytesSent() - bytesBefore);
        }
        read = null;
        aloneOn = null;
        tries = 0;
        stalled = false;
        repeated = null;
    }
}
