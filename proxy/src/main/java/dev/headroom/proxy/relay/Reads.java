package dev.headroom.proxy.relay;

import dev.headroom.core.admission.Lane;
import dev.headroom.proxy.config.PoolMode;
import org.jspecify.annotations.Nullable;

/** One client's side of batching: whether its request may join a {@link Batch}, and the timing of one that goes alone. */
final class Reads {
    /** A read that has had to leave this many batches goes alone. */
    private static final int MAX_TRIES = 2;

    private final Session session;
    private Batches.@Nullable Kind kind;
    private @Nullable PureRead read;

    /** One that no batch refers to any more, so that a steady stream of reads allocates nothing. */
    private @Nullable PureRead spare;

    private int tries;
    private boolean alone;
    private long bytesBefore;
    private long roundTrip;

    Reads(Session session) {
        this.session = session;
    }

    /** Returns whether a batch has taken charge of the request that starts with this message. */
    boolean batch(Message first, Tenant tenant, long now) {
        read = null;
        if (!mayBatch()) {
            return false;
        }
        PureRead candidate = spare != null ? spare : new PureRead(session);
        if (!candidate.recognize(first)) {
            spare = candidate;
            return false;
        }
        spare = null;
        read = candidate;
        roundTrip = tenant.roundTrip();
        boolean suits = Batch.suits(read.record) || tenant.relay.tuning.batchAlways();
        if (!suits || ++tries > MAX_TRIES || !tenant.catalog().isFresh(now)) {
            return false;
        }
        Login login = session.destination().login();
        if (kind == null || !kind.is(tenant, login, session.settings)) {
            kind = new Batches.Kind(tenant, login, session.settings);
        }
        return tenant.relay.batches(session.link.loop()).submit(kind, read, now);
    }

    private boolean mayBatch() {
        return session.mode != PoolMode.SESSION
                && session.subscriptions == null
                && session.local.isIdle()
                && !session.settings.endsIdleSessions()
                && session.destination().user().lane() != Lane.WRITE;
    }

    /** The current request goes alone from now on. */
    void stopBatching() {
        tries = MAX_TRIES;
    }

    boolean isBatched() {
        return read != null && read.batch != null;
    }

    boolean isRunningAlone() {
        return read != null && read.batch != null && read.batch.runsAlone(read);
    }

    boolean isInMessage() {
        return read != null && read.batch != null && read.batch.isInMessageTo(read);
    }

    void cancel(Runnable done) {
        if (read != null && read.batch != null) {
            read.batch.cancel(done);
        }
    }

    void resume() {
        if (read != null && read.batch != null) {
            read.batch.resume();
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

    /** The request has a backend of its own. That is how a read earns its record. */
    void startAlone() {
        if (read != null) {
            alone = true;
            read.sentAt = System.nanoTime();
            bytesBefore = session.link.bytesSent();
        }
    }

    /** The request has had its ReadyForQuery. */
    void finished() {
        if (alone && read != null) {
            read.record.ran(System.nanoTime() - read.sentAt - roundTrip, session.link.bytesSent() - bytesBefore);
        }
        read = null;
        alone = false;
        tries = 0;
    }
}
