package dev.headroom.core.admission;

import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Decides which waiter gets which connection, and when to open one. Guarded by the pool's lock.
 *
 * <p>A pass walks the waiters in service order: lanes take turns, each is first come, first served, and reads stop at
 * the read share. A waiter that no idle slot serves is <em>covered</em> by a connection on its way, so that the next
 * waiter does not count on the same one. Covers last for one pass. Tying a waiter to the connect that it caused would
 * let later waiters pass it whenever that connect is slow.
 *
 * <p>A waiter is overtaken only by those that arrived within a fixed time after it, or for a connection that was
 * already being opened. There are only so many of either, so nobody starves.
 */
final class Dispatcher<C> {
    /** Without it, two roles that saturate a pool would reconnect for nearly every transaction. */
    private static final long KEY_WINDOW = TimeUnit.MILLISECONDS.toNanos(50);

    /** Keeps a connection on its event loop when a waiter there has waited almost as long. */
    private static final long AFFINITY_WINDOW = TimeUnit.MILLISECONDS.toNanos(2);

    private static final int AFFINITY_SCAN = 8;

    private final Slots<C> slots;
    private final Lanes<C> lanes;
    private final Backoffs backoffs;
    private final PoolGroups places;

    // The state of the current pass.
    private long pass;
    private @Nullable Waiter<C> nextRead;
    private @Nullable Waiter<C> nextWrite;
    private @Nullable Slot<C> firstUnclaimed;
    private int readsLeft;
    private int placesPromised;

    Dispatcher(Slots<C> slots, Lanes<C> lanes, Backoffs backoffs, PoolGroups places) {
        this.slots = slots;
        this.lanes = lanes;
        this.backoffs = backoffs;
        this.places = places;
    }

    void dispatch(long now) {
        boolean granted = true;
        while (granted && lanes.hasWaiters() && (slots.idle.size() > 0 || slots.total() < slots.allowance())) {
            granted = runPass(now);
        }
        // The next pass may be long in coming, and a waiter leads to all of its client's state.
        nextRead = null;
        nextWrite = null;
    }

    /** Stops at the first grant, which changes whose turn it is, and returns whether there was one. */
    private boolean runPass(long now) {
        pass++;
        nextRead = lanes.queue(Lane.READ).oldest();
        nextWrite = lanes.queue(Lane.WRITE).oldest();
        firstUnclaimed = slots.opening.oldest();
        readsLeft = slots.readShare() - slots.leasedReads();
        placesPromised = 0;
        boolean readsNext = lanes.readsNext();
        for (Waiter<C> waiter = advance(readsNext); waiter != null; waiter = advance(readsNext)) {
            Slot<C> idle = slots.bestIdle(waiter.key, waiter.affinity, null);
            if (idle != null) {
                grant(nearestTo(idle, waiter), idle, now);
                return true;
            }
            if (!claimOpening(waiter)) {
                if (!mayDial(waiter, now) || places.claimIfFull(waiter.key, now)) {
                    if (lanes.haveOneKey()) {
                        return false;
                    }
                    continue;
                }
                if (!dial(waiter, now) && !claimClosing()) {
                    if (grantToOvertaker(waiter, now)) {
                        return true;
                    }
                    if (!replaceIdle()) {
                        return false;
                    }
                }
            }
            readsNext = waiter.lane == Lane.WRITE;
            if (waiter.lane == Lane.READ) {
                readsLeft--;
            }
        }
        return false;
    }

    private @Nullable Waiter<C> advance(boolean readsNext) {
        Waiter<C> read = readsLeft > 0 ? nextRead : null;
        Waiter<C> write = nextWrite;
        if (read != null && (readsNext || write == null)) {
            nextRead = read.later;
            return read;
        }
        if (write != null) {
            nextWrite = write.later;
        }
        return write;
    }

    private void grant(Waiter<C> waiter, Slot<C> slot, long now) {
        slots.lease(slot, waiter.lane, waiter.affinity);
        lanes.grant(waiter, slot, now);
    }

    private Waiter<C> nearestTo(Slot<C> slot, Waiter<C> first) {
        Waiter<C> waiter = first;
        for (int i = 0; i <= AFFINITY_SCAN && waiter != null; i++, waiter = waiter.later) {
            if (waiter.arrivedAt - first.arrivedAt > AFFINITY_WINDOW) {
                break;
            }
            if (waiter.affinity == slot.affinity && slot.serves(waiter.key)) {
                return waiter;
            }
        }
        return first;
    }

    private boolean claimOpening(Waiter<C> waiter) {
        while (firstUnclaimed != null && firstUnclaimed.claimedInPass == pass) {
            firstUnclaimed = firstUnclaimed.later;
        }
        for (Slot<C> slot = firstUnclaimed; slot != null; slot = slot.later) {
            if (slot.claimedInPass != pass && slot.serves(waiter.key)) {
                slot.claimedInPass = pass;
                return true;
            }
        }
        return false;
    }

    /** A key whose connects are failing gets one probe at a time, each after a pause. */
    private boolean mayDial(Waiter<C> waiter, long now) {
        Backoff backoff = backoffs.of(waiter.key);
        if (backoff == null) {
            return true;
        }
        if (backoff.probedInPass == pass || backoff.nanosUntilRetry(now) > 0) {
            return false;
        }
        backoff.probedInPass = pass;
        return slots.openingFor(waiter.key) == null;
    }

    private boolean dial(Waiter<C> waiter, long now) {
        Slot<C> slot = slots.tryDial(waiter.key, waiter.affinity, now);
        if (slot == null) {
            return false;
        }
        slot.claimedInPass = pass;
        return true;
    }

    private boolean claimClosing() {
        if (placesPromised >= slots.closing.size() || slots.live() + placesPromised >= slots.allowance()) {
            return false;
        }
        placesPromised++;
        return true;
    }

    /** Before an idle slot is closed for {@code waiter}, looks for a later waiter that can use one as it is. */
    private boolean grantToOvertaker(Waiter<C> waiter, long now) {
        for (Slot<C> slot = slots.idle.oldest(); slot != null; slot = slot.later) {
            Waiter<C> read = readsLeft > 0 ? overtaker(nextRead, slot, waiter) : null;
            Waiter<C> write = overtaker(nextWrite, slot, waiter);
            Waiter<C> chosen = read != null && (lanes.readsNext() || write == null) ? read : write;
            if (chosen != null) {
                grant(chosen, slot, now);
                return true;
            }
        }
        return false;
    }

    private @Nullable Waiter<C> overtaker(@Nullable Waiter<C> from, Slot<C> slot, Waiter<C> overtaken) {
        for (Waiter<C> waiter = from; waiter != null; waiter = waiter.later) {
            if (slot.everLeased && waiter.arrivedAt - overtaken.arrivedAt > KEY_WINDOW) {
                break;
            }
            if (slot.serves(waiter.key)) {
                return waiter;
            }
        }
        return null;
    }

    private boolean replaceIdle() {
        Slot<C> leastRecent = slots.idle.oldest();
        if (leastRecent == null) {
            return false;
        }
        slots.close(leastRecent, CloseReason.REPLACED);
        placesPromised++;
        return true;
    }
}
