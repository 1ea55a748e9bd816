package dev.headroom.proxy.session;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.Refusal;
import dev.headroom.core.running.RunTicket;
import dev.headroom.core.running.RunningShare;
import dev.headroom.core.running.Work;
import dev.headroom.proxy.config.PoolMode;
import dev.headroom.proxy.pool.Pin;
import dev.headroom.sql.Access;
import dev.headroom.sql.Effect;
import dev.headroom.sql.Effects;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.SqlState;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One client's side of the limit on what runs at once: the tickets that it holds, and the timing of its requests. */
final class ClientRunning {
    private static final Effects PINS =
            Effects.of(Effect.TAKES_SESSION_LOCK, Effect.KEEPS_TEMPORARY, Effect.HOLDS_CURSOR, Effect.UNKNOWN);

    /** These end by themselves, or are what the pool's mode promises. */
    private static final Set<Pin> HARMLESS_PINS = Set.of(Pin.SESSION_MODE, Pin.SEQUENCE_VALUE, Pin.UNEXAMINED);

    private final Session session;
    private @Nullable RunTicket ticket;
    private @Nullable RunTicket pin;

    /** The first statement of the request that is under way, a BEGIN aside, and how many it has. */
    private @Nullable Shape timed;

    private int statements;
    private long sentAt;
    private boolean ranSlowRead;

    ClientRunning(Session session) {
        this.session = session;
    }

    /** Whether a transaction that starts with this statement may ask for a backend now. If not, it waits with its {@link #ticket}. */
    boolean admits(Lane lane, @Nullable Shape first, long now) {
        endTicket(now);
        if (first != null && session.mode != PoolMode.SESSION) {
            Work work = first.effects().hasAny(PINS) ? Work.PIN : lane == Lane.READ ? Work.READ : Work.WRITE;
            ticket = session.acquisition.serving().server().pool().running().ticketFor(work, first.record);
        }
        return ticket == null || ticket.tryAdmit(now);
    }

    @Nullable
    RunTicket ticket() {
        return ticket;
    }

    /** The error for a statement that would pin a backend of the write reserve in the middle of a transaction, or null. */
    @Nullable
    ErrorResponse refusalOf(Shape shape, Backend backend) {
        if (!shape.effects().hasAny(PINS) || pin != null || session.mode == PoolMode.SESSION) {
            return null;
        }
        String obstacle = backend.slot.pool().running().obstacleToPin();
        return obstacle == null
                ? null
                : ErrorResponse.error(SqlState.TOO_MANY_CONNECTIONS, Refusal.MESSAGE)
                        .detail("tenant \"" + backend.tenant + "\": this statement would pin its connection, and "
                                + obstacle + "; raise "
                                + backend.slot.pool().limits().sizeSetting()
                                + " or lower database.write_reserve_percent");
    }

    /** A statement is about to go to the client's backend. */
    void sending(Shape shape, Backend backend) {
        if (shape.analysis().control().isLoneBegin() || statements++ > 0) {
            return;
        }
        timed = shape;
        sentAt = backend.link.loop().now();
        boolean slowRead = shape.record.isSlow() && shape.access() == Access.READ;
        RunningShare share = backend.slot.pool().running();
        if (slowRead && share.limit().isEnabled() && (ticket == null || ticket.isForWrite())) {
            endTicket(sentAt);
            ticket = share.ticketUnderWay(shape.record, sentAt);
        }
        if (ticket != null) {
            ticket.running(shape.record, backend.pid, sentAt);
        }
        ranSlowRead |= slowRead;
    }

    /**
     * A request has had its answer from the client's own backend.
     *
     * @param pipelined another is under way, whose time will not be its own
     */
    void answered(Backend backend, boolean pipelined) {
        long now = backend.link.loop().now();
        if (timed != null && statements == 1) {
            backend.slot.pool().running().ran(timed.record, timed.access() == Access.READ, now - sentAt, now);
        }
        timed = null;
        if (!pipelined) {
            statements = 0;
            if (ticket != null) {
                ticket.answered(now);
            }
        }
    }

    /** A transaction that began as a read has come to write, and gives up its place among the slow reads. */
    void writes() {
        if (ticket != null && ticket.isForRead()) {
            endTicket(System.nanoTime());
        }
    }

    /** The transaction is over, or will not start, and these are what keeps its backend. */
    void rested(Set<Pin> pins) {
        statements = 0;
        timed = null;
        Lease lease = session.lease();
        boolean pinned = !pins.isEmpty() && session.mode != PoolMode.SESSION && !HARMLESS_PINS.containsAll(pins);
        if (pinned && pin == null && lease != null) {
            pin = lease.backend.slot.pool().running().ticketOfPin(System.nanoTime());
        } else if (!pinned && pin != null) {
            pin.end(System.nanoTime());
            pin = null;
        }
        if (ticket != null) {
            endTicket(System.nanoTime());
        }
    }

    /** The caller has to end it. */
    @Nullable
    RunTicket takeWriteTicket() {
        RunTicket held = ticket;
        if (held == null || !held.isForWrite()) {
            return null;
        }
        ticket = null;
        return held;
    }

    /** Whether it has run a slow read since the last call. */
    boolean takeSlowRead() {
        boolean ran = ranSlowRead;
        ranSlowRead = false;
        return ran;
    }

    private void endTicket(long now) {
        RunTicket held = ticket;
        ticket = null;
        if (held != null) {
            held.end(now);
        }
    }
}
