package dev.headroom.proxy.session;

import static dev.headroom.wire.BackendMessages.IDLE;
import static dev.headroom.wire.FrontendMessages.COPY_DATA;
import static dev.headroom.wire.FrontendMessages.EXECUTE;
import static dev.headroom.wire.FrontendMessages.FLUSH;
import static dev.headroom.wire.FrontendMessages.SYNC;

import dev.headroom.sql.Effect;
import dev.headroom.wire.FrontendMessages;
import dev.headroom.wire.ProtocolException;
import dev.headroom.wire.ReplyQueue.Owed;
import java.util.concurrent.TimeUnit;

/**
 * Decides <em>when</em> a lease's messages go out, as {@link RequestRelay} decides <em>how</em>. They flow freely until
 * one depends on a reply. Then the lease drains: nothing more is sent until the backend owes nothing.
 */
final class FlowControl {
    /** A client that pipelines without end gives the backend back after this long, if others wait. */
    private static final long TURN = TimeUnit.MILLISECONDS.toNanos(50);

    /** Bounds the memory that a client can claim by sending without reading. */
    private static final int MAX_OWED = 50_000;

    /** A Parse is kept until it is answered, and the server holds its answers back until it is asked for them. */
    private static final int MAX_UNANSWERED_PARSE_BYTES = 1 << 20;

    private final Lease lease;
    private final Backend backend;
    private final RequestRelay requests;
    private final SessionRestore restore;
    private boolean sentAny;
    private boolean batchOpen;
    private boolean draining;
    private boolean copying;
    private long pipeliningSince;
    private long parseBytes;

    FlowControl(Lease lease, RequestRelay requests, SessionRestore restore) {
        this.lease = lease;
        this.requests = requests;
        this.restore = restore;
        backend = lease.backend;
    }

    void begin() {
        sentAny = false;
    }

    /** Whether anything of the client's has gone to the backend during this lease. */
    boolean sentAny() {
        return sentAny;
    }

    /** Whether the client has yet to send the Sync for what has gone out. */
    boolean isBatchOpen() {
        return batchOpen;
    }

    /** Whether the server is waiting for the rest of a COPY. */
    boolean isCopying() {
        return copying;
    }

    boolean takesMessages() {
        return !draining || copying;
    }

    /** Sends a message on, or drops it as the server would. Returns false if it has to wait. */
    boolean relay(ClientMessage message) {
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

    private boolean relayRequest(ClientMessage message) {
        lease.activate();
        if ((restore.isNeeded() && !restore.send()) || owesTooMuch(message)) {
            return drain();
        }
        boolean pipelined = !backend.replies.isEmpty() && !batchOpen && sentAny;
        if (pipelined && (restore.isUnconfirmed() || hasHadItsTurn())) {
            return drain();
        }
        byte type = message.type();
        boolean endsRequest = message.endsRequest();
        int size = message.size();
        boolean namesPortal = (type == FrontendMessages.BIND || type == EXECUTE) && !message.isOfUnnamedPortal();
        lease.suspension.sending(message);
        if (!requests.relay(message, batchOpen)) {
            return drain();
        }
        lease.implicit.sent(type, namesPortal);
        parseBytes += type == FrontendMessages.PARSE ? size : 0;
        sentAny = true;
        batchOpen = !endsRequest;
        if (endsRequest) {
            lease.session().queries.requestSent(type);
        }
        if (endsRequest && isLastOfTransaction(message)) {
            lease.names.sendBehind();
        }
        // The next request is lexed by the settings that this one leaves, and notifications come between requests.
        if (endsRequest
                && (lease.changes.effects().has(Effect.CHANGES_PARSING)
                        || lease.sharedRun.isUndecided()
                        || lease.session().state.subscriptions != null)) {
            draining = true;
        }
        return true;
    }

    /** After a command such as COPY or DEALLOCATE, and for a listener, the reply has to be seen first. */
    private boolean isLastOfTransaction(ClientMessage sent) {
        Session client = lease.session();
        return lease.implicit.isExpectedToEnd()
                && !draining
                && !sent.isStreaming()
                && client.state.subscriptions == null
                && !client.link.input().isReadable()
                && !lease.consecutive.mayKeep();
    }

    private boolean owesTooMuch(ClientMessage next) {
        if (backend.replies.isEmpty()) {
            parseBytes = 0;
        }
        return backend.replies.size() > MAX_OWED
                || (parseBytes > MAX_UNANSWERED_PARSE_BYTES && next.type() == FrontendMessages.PARSE);
    }

    private boolean hasHadItsTurn() {
        long now = System.nanoTime();
        if (pipeliningSince == 0) {
            pipeliningSince = now;
        }
        boolean over = now - pipeliningSince > TURN
                && backend.status() == IDLE
                && (backend.slot.pool().isWaitedFor() || backend.isUnwanted());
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

    /** The backend owes nothing. */
    void drained() {
        draining = false;
    }

    void settled() {
        draining = false;
        pipeliningSince = 0;
    }

    private void flushIfOwed() {
        if (!backend.replies.isEmpty() && !backend.replies.endsWithReady()) {
            backend.requests.flush();
        }
    }

    void copyStarted() {
        if (!draining || backend.replies.size() != 1) {
            throw new ProtocolException("the server started a COPY that was not foreseen");
        }
        copying = true;
    }

    /** An error ends any COPY. */
    void erred() {
        copying = false;
    }

    /** During COPY FROM STDIN the server ignores Flush and Sync. Not sending them keeps the count of replies exact. */
    private void relayCopy(ClientMessage message) {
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
}
