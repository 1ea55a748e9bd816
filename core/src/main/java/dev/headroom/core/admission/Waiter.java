package dev.headroom.core.admission;

import dev.headroom.core.running.RunTicket;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A request that waits for a connection. It is used once. Unless it is cancelled, it gets exactly one of the two
 * callbacks, outside all locks and on any thread.
 */
public abstract class Waiter<C> extends IntrusiveList.Link<Waiter<C>> {
    final Lane lane;
    final Object key;
    final int affinity;
    final long deadline;
    final @Nullable RunTicket ticket;

    // Guarded by the lock of the pool that it waits in.
    @Nullable
    Lanes<C> waitingIn;

    boolean used;

    /** It waits for its ticket, and cannot be given a connection yet. */
    boolean held;

    long arrivedAt;
    long patienceNanos;

    private @Nullable Slot<C> grant;
    private @Nullable Refusal refusal;

    /**
     * @param key what the connection must be logged in as, compared by {@code equals}
     * @param affinity where the request runs, such as an event loop's index
     */
    protected Waiter(Lane lane, Object key, int affinity, long deadline) {
        this(lane, key, affinity, deadline, null);
    }

    /** With a ticket, it is served only once that has been admitted. The ticket stays the caller's to end. */
    protected Waiter(Lane lane, Object key, int affinity, long deadline, @Nullable RunTicket ticket) {
        this.ticket = ticket;
        this.lane = lane;
        this.key = key;
        this.affinity = affinity;
        this.deadline = deadline;
    }

    public final Lane lane() {
        return lane;
    }

    /** The slot is now leased to this request, which must release or discard it. */
    protected abstract void granted(Slot<C> slot);

    protected abstract void refused(Refusal refusal);

    /** A slot has been {@linkplain Slot#offer offered}. The waiter's thread must wake and call {@link Pool#serve}. */
    protected void woken() {
        throw new UnsupportedOperationException("slots are offered only in pools whose waiters can be woken");
    }

    final void answerWith(Slot<C> slot) {
        grant = slot;
        Callbacks.postAnswer(this);
    }

    final void answerWith(Refusal reason) {
        refusal = reason;
        Callbacks.postAnswer(this);
    }

    final void deliverAnswer() {
        if (grant != null) {
            granted(grant);
        } else {
            refused(Objects.requireNonNull(refusal));
        }
    }
}
