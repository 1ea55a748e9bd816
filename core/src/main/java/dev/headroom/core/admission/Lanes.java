package dev.headroom.core.admission;

import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One pool's two queues, whose turn it is, and what became of their waiters. Guarded by the pool's lock.
 *
 * <p>A waiter that the running limit holds back has its deadline and is counted like any other, but joins its queue only once it is
 * let go. Until then it is in nobody's way.
 */
final class Lanes<C> {
    private final IntrusiveList<Waiter<C>> reads = new IntrusiveList<>();
    private final IntrusiveList<Waiter<C>> writes = new IntrusiveList<>();
    private final IntrusiveList<Waiter<C>> heldReads = new IntrusiveList<>();
    private final IntrusiveList<Waiter<C>> heldWrites = new IntrusiveList<>();
    private final LaneCounters readRecord = new LaneCounters(Lane.READ);
    private final LaneCounters writeRecord = new LaneCounters(Lane.WRITE);
    private boolean readsNext;
    private @Nullable Object soleKey;
    private volatile boolean occupied;
    private volatile boolean anyHeld;

    /** Whether a queue has any. This and the next need no lock. */
    boolean hasWaiters() {
        return occupied;
    }

    boolean hasHeld() {
        return anyHeld;
    }

    IntrusiveList<Waiter<C>> held(Lane lane) {
        return lane == Lane.READ ? heldReads : heldWrites;
    }

    IntrusiveList<Waiter<C>> queue(Lane lane) {
        return lane == Lane.READ ? reads : writes;
    }

    int waiting(Lane lane) {
        return queue(lane).size() + held(lane).size();
    }

    int waiting() {
        return waiting(Lane.READ) + waiting(Lane.WRITE);
    }

    LaneCounters record(Lane lane) {
        return lane == Lane.READ ? readRecord : writeRecord;
    }

    /** The slot is leaving the pool. */
    void takeOverHolds(Slot<C> slot) {
        readRecord.takeOver(slot);
        writeRecord.takeOver(slot);
    }

    boolean readsNext() {
        return readsNext;
    }

    /** True only if all waiters have one key, so that what holds up the first holds up the rest. */
    boolean haveOneKey() {
        return soleKey != null;
    }

    void forEach(Consumer<Waiter<C>> visitor) {
        writes.forEach(visitor);
        reads.forEach(visitor);
        heldWrites.forEach(visitor);
        heldReads.forEach(visitor);
    }

    void add(Waiter<C> waiter, long now) {
        if (waiter.used) {
            throw new IllegalStateException("a waiter can be enqueued only once");
        }
        waiter.used = true;
        waiter.waitingIn = this;
        waiter.arrivedAt = now;
        waiter.patienceNanos = waiter.deadline - now;
        if (waiter.held) {
            held(waiter.lane).add(waiter);
            anyHeld = true;
        } else {
            join(waiter);
        }
    }

    /** Moves a held waiter to its queue, behind those that are there. */
    void letGo(Waiter<C> waiter) {
        leave(waiter);
        join(waiter);
    }

    private void join(Waiter<C> waiter) {
        if (!occupied) {
            occupied = true;
            soleKey = waiter.key;
        } else if (!Objects.equals(soleKey, waiter.key)) {
            soleKey = null;
        }
        queue(waiter.lane).add(waiter);
    }

    void remove(Waiter<C> waiter, long now) {
        record(waiter.lane).waited(now - waiter.arrivedAt);
        leave(waiter);
        waiter.waitingIn = null;
    }

    private void leave(Waiter<C> waiter) {
        if (waiter.held) {
            waiter.held = false;
            held(waiter.lane).remove(waiter);
            anyHeld = heldReads.size() + heldWrites.size() > 0;
        } else {
            queue(waiter.lane).remove(waiter);
            if (reads.size() + writes.size() == 0) {
                occupied = false;
            }
        }
    }

    void grant(Waiter<C> waiter, Slot<C> slot, long now) {
        remove(waiter, now);
        readsNext = waiter.lane == Lane.WRITE;
        record(waiter.lane).granted.recordWait(now - waiter.arrivedAt);
        slot.holds.begin(waiter.lane, now);
        waiter.answerWith(slot);
    }

    void refuse(Waiter<C> waiter, Refusal refusal, long now) {
        remove(waiter, now);
        record(waiter.lane).refusedAt(refusal.limit());
        waiter.answerWith(refusal);
    }

    void refuseAll(Predicate<Waiter<C>> which, Refusal refusal, long now) {
        forEach(waiter -> {
            if (which.test(waiter)) {
                refuse(waiter, refusal, now);
            }
        });
    }
}
