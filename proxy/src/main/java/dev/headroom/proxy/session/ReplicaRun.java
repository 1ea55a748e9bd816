package dev.headroom.proxy.session;

import dev.headroom.proxy.pool.Pin;
import dev.headroom.sql.catalog.Assessment;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.SqlState;
import io.netty.buffer.ByteBuf;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What is different about a lease on a replica. It takes one read, and keeps the reply back until the check has shown that the read suited a
 * replica. Until then the read can go to the primary without a trace, whatever becomes of the backend. Only a large reply is sent on as it comes.
 */
final class ReplicaRun {
    private static final int MOST_HELD = 64 * 1024;
    private static final Set<Pin> NOTHING_OF_THE_CLIENTS = Set.of(Pin.SEQUENCE_VALUE, Pin.UNEXAMINED);
    private static final ErrorResponse LEFT_STATE = ErrorResponse.fatal(
            SqlState.FEATURE_NOT_SUPPORTED, "a function was replaced, and a read on a replica has left state there");

    private final Lease lease;
    private final RequestRetry retry;
    private @Nullable ByteBuf held;
    private boolean holding;
    private boolean sent;
    private boolean erred;
    private boolean refused;
    private boolean cancelled;
    private boolean checked;
    private boolean repeated;

    ReplicaRun(Lease lease, RequestRetry retry) {
        this.lease = lease;
        this.retry = retry;
    }

    void begin() {
        holding = true;
        sent = false;
        erred = false;
        refused = false;
        cancelled = false;
        checked = false;
        repeated = false;
    }

    /** What follows the read needs a route of its own. */
    boolean takesMessages() {
        return !sent && !repeated;
    }

    void relayed(ClientMessage message) {
        sent = message.endsRequest();
    }

    /** Where a reply to the client is written. */
    ByteBuf out(Session client) {
        if (!holding) {
            return client.link.out();
        }
        held = held != null ? held : client.link.newOutput();
        return held;
    }

    /** Returns false if these bytes of the reply are to go straight to the client. */
    boolean holds(Session client, ByteBuf in, int index, int length) {
        if (holding && !refused && out(client).readableBytes() + length > MOST_HELD) {
            sendHeld(client);
        }
        if (holding && !refused) {
            out(client).writeBytes(in, index, length);
        }
        return holding;
    }

    private void sendHeld(Session client) {
        holding = false;
        if (held != null) {
            client.link.send(held);
            held = null;
        }
    }

    /** Returns whether the client is to be spared the error. */
    boolean erred(ErrorResponse error) {
        erred = true;
        refused |= lease.session().replicas().isRepeatedAfter(error) && mayRepeat();
        return refused;
    }

    /** Running it again would undo that. */
    void cancelled() {
        cancelled = true;
    }

    private boolean mayRepeat() {
        return holding && !cancelled && !lease.session().isClosed();
    }

    /** The read's names have been checked. Returns false if that has ended the lease. */
    boolean checked() {
        checked = true;
        boolean suited = Assessment.suitedReplica(lease.changes.effects());

        if (refused || (!suited && mayRepeat())) {
            repeat();
        }
        if (repeated && !suited) {
            lease.discard();
            return false;
        }
        return true;
    }

    /**
     * The backend is of no more use. Returns whether the client need not hear of that.
     *
     * @param answered the whole reply has come
     */
    boolean survivesLoss(boolean answered) {
        if (!repeated && (refused || (!checked && mayRepeat()))) {
            repeat();
        }
        return repeated || answered;
    }

    private void repeat() {
        Session client = lease.session();
        repeated = true;
        if (!client.isClosed()) {
            retry.putBack(client);
            client.replicas().fallBack();
        }
    }

    /** A client cannot stay on a replica. */
    void pinned(Set<Pin> pins) {
        if (!NOTHING_OF_THE_CLIENTS.containsAll(pins)) {
            lease.session().close(LEFT_STATE);
        }
        lease.discard();
    }

    /** The lease has ended. */
    void finish(Session client, boolean answered) {
        if (answered && !repeated && !client.isClosed()) {
            sendHeld(client);
            client.ready(client.local.afterBatchedRead(erred));
        } else if (held != null) {
            held.release();
            held = null;
        }
    }
}
