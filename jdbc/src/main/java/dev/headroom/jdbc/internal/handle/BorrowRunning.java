package dev.headroom.jdbc.internal.handle;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.Slot;
import dev.headroom.core.running.RunTicket;
import dev.headroom.core.running.RunningShare;
import dev.headroom.core.running.Work;
import dev.headroom.jdbc.internal.session.Backend;
import dev.headroom.jdbc.internal.session.Expectation;
import org.jspecify.annotations.Nullable;

/** One borrow's side of the limit on what runs at once: the ticket that it holds, and the timing of its statements. */
final class BorrowRunning {
    private final Lane lane;
    private @Nullable RunTicket ticket;
    private @Nullable Expectation timed;
    private long sentAt;
    private boolean ranAny;
    private boolean over;

    BorrowRunning(Lane lane, @Nullable RunTicket ticket) {
        this.lane = lane;
        this.ticket = ticket;
    }

    /** Whether its first statement is still to come. */
    synchronized boolean hasNotStarted() {
        return !ranAny && (ticket == null || ticket.isForWrite());
    }

    /** The ticket that a borrow which starts with this statement has to wait for, if any. */
    synchronized @Nullable RunTicket ticketToAwait(Expectation first, RunningShare share) {
        boolean read = lane == Lane.READ || (first.reads() && first.record().isSlow());
        RunTicket next = read && !over ? share.ticketFor(Work.READ, first.record()) : null;
        if (next == null) {
            return null;
        }
        long now = System.nanoTime();
        replaceTicket(next, now);
        return next.tryAdmit(now) ? null : next;
    }

    /** A statement is about to run. */
    synchronized void sending(Expectation statement, Slot<Backend> slot) {
        if (over) {
            return;
        }
        long now = System.nanoTime();
        RunningShare share = slot.pool().running();
        if (statement.reads()
                && statement.record().isSlow()
                && share.limit().isEnabled()
                && (ticket == null || ticket.isForWrite())) {
            replaceTicket(share.ticketUnderWay(statement.record(), now), now);
        } else if (ranAny && lane == Lane.WRITE && !statement.reads() && ticket != null && ticket.isForRead()) {
            replaceTicket(null, now);
        }
        if (ticket != null) {
            ticket.running(statement.record(), slot.connection().driver().getBackendPID(), now);
        }

        ranAny = true;
        timed = statement;
        sentAt = now;
    }

    /** No call of the borrower's is under way any more. */
    synchronized void returned(Slot<Backend> slot) {
        Expectation statement = timed;
        if (statement != null) {
            timed = null;
            long now = System.nanoTime();
            slot.pool().running().ran(statement.record(), statement.reads(), now - sentAt, now);
            if (ticket != null) {
                ticket.answered(now);
            }
        }
    }

    synchronized void end() {
        over = true;
        timed = null;
        if (ticket != null) {
            replaceTicket(null, System.nanoTime());
        }
    }

    private void replaceTicket(@Nullable RunTicket next, long now) {
        if (ticket != null) {
            ticket.end(now);
        }
        ticket = next;
    }
}
