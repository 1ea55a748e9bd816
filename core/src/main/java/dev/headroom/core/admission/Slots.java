package dev.headroom.core.admission;

import dev.headroom.core.admission.Slot.State;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One pool's connections by state, with a method for each transition. Guarded by the pool's lock. */
final class Slots<C> {
    private static final int IDLE_SCAN = 16;
    private static final double MAX_JITTER = 0.1;

    final IntrusiveList<Slot<C>> opening = new IntrusiveList<>();
    final IntrusiveList<Slot<C>> idle = new IntrusiveList<>();
    final IntrusiveList<Slot<C>> leased = new IntrusiveList<>();
    final IntrusiveList<Slot<C>> checking = new IntrusiveList<>();
    final IntrusiveList<Slot<C>> closing = new IntrusiveList<>();

    private final Pool<C> pool;
    private final CommonCap cap;
    private final PoolGroups places;
    private final @Nullable Budget budget;
    private final SplittableRandom random;
    private int leasedReads;
    private int size;
    private volatile int allowance;
    private boolean roundRobin;
    private volatile int readShare;
    private boolean queuedForPlace;

    Slots(Pool<C> pool, CommonCap cap, PoolGroups places, @Nullable Budget budget, SplittableRandom random) {
        this.pool = pool;
        this.cap = cap;
        this.places = places;
        this.budget = budget;
        this.random = random;
    }

    /** The connections that the pool may hold now: its size, or less under the common cap. This and the next need no lock. */
    int allowance() {
        return allowance;
    }

    int readShare() {
        return readShare;
    }

    /** The pool's size, with the part of its overflow that is in use. */
    int size() {
        return size;
    }

    boolean isRoundRobin() {
        return roundRobin;
    }

    /** The overflow is for either lane, and leaves the write reserve as it was. */
    void allow(int connections, PoolLimits limits, int overflow) {
        size = limits.size() + overflow;
        allowance = Math.min(connections, size);
        int regular = Math.min(connections, limits.size());
        readShare = limits.readShareOf(regular) + allowance - regular;
        roundRobin = limits.roundRobin();
    }

    void forEach(Consumer<Slot<C>> visitor) {
        leased.forEach(visitor);
        idle.forEach(visitor);
        checking.forEach(visitor);
        opening.forEach(visitor);
        closing.forEach(visitor);
    }

    int leasedReads() {
        return leasedReads;
    }

    /** Those that are not on their way out. */
    int live() {
        return opening.size() + idle.size() + leased.size() + checking.size();
    }

    int total() {
        return live() + closing.size();
    }

    /** How many more could be dialled right now. */
    int room() {
        int free = budget == null ? cap.free() : Math.min(cap.free(), budget.permits());
        return Math.max(0, Math.min(allowance - total(), free));
    }

    @Nullable
    Budget budget() {
        return budget;
    }

    /** The idle slot for this key that best matches the affinity, then the preference, then is most recently used. */
    @Nullable
    Slot<C> bestIdle(Object key, int affinity, @Nullable Object preference) {
        if (roundRobin) {
            return oldestFor(idle, key);
        }
        Slot<C> best = null;
        int bestScore = -1;
        int scanned = 0;
        for (Slot<C> slot = idle.newest(); slot != null && bestScore < 3; slot = slot.earlier) {
            if (slot.serves(key)) {
                int score = (slot.affinity == affinity ? 2 : 0) + (slot.preference == preference ? 1 : 0);
                if (score > bestScore) {
                    best = slot;
                    bestScore = score;
                }
            }
            if (++scanned >= IDLE_SCAN && best != null) {
                break;
            }
        }
        return best;
    }

    /** The slot for this key that has been opening the longest. */
    @Nullable
    Slot<C> openingFor(Object key) {
        return oldestFor(opening, key);
    }

    @Nullable
    Slot<C> oldestFor(IntrusiveList<Slot<C>> chain, Object key) {
        Slot<C> slot = chain.oldest();
        while (slot != null && !slot.serves(key)) {
            slot = slot.later;
        }
        return slot;
    }

    /** Opens a connection if the allowance, the common cap, its groups and the budget all have a place for it. */
    @Nullable
    Slot<C> tryDial(Object key, int affinity, long now) {
        if (total() >= allowance || (budget != null && budget.permits() == 0)) {
            return null;
        }
        if (!cap.tryTake()) {
            if (!queuedForPlace) {
                queuedForPlace = true;
                cap.queueForPlace(pool.state);
            }
            return null;
        }
        if (!places.tryTake(key, now)) {
            cap.putBack();
            return null;
        }
        // Last, since a permit cannot be given back.
        if (budget != null && !budget.tryDial(now)) {
            places.putBack(key);
            cap.putBack();
            return null;
        }
        Slot<C> slot = new Slot<>(pool, key, affinity, 1 - MAX_JITTER * random.nextDouble(), now);
        opening.add(slot);
        Callbacks.post(() -> callOpen(slot, now));
        return slot;
    }

    void opened(Slot<C> slot, long now) {
        slot.everOpened = true;
        if (budget != null) {
            budget.opened();
        }
        makeIdle(slot, now);
    }

    void leftQueueForPlace() {
        queuedForPlace = false;
    }

    void lease(Slot<C> slot, Lane lane, int affinity) {
        move(slot, State.LEASED);
        slot.affinity = affinity;
        slot.everLeased = true;
        if (lane == Lane.READ) {
            slot.reading = true;
            leasedReads++;
        }
    }

    void startCheck(Slot<C> slot) {
        move(slot, State.CHECKING);
    }

    void stopReading(Slot<C> slot) {
        if (slot.reading) {
            slot.reading = false;
            leasedReads--;
        }
    }

    /** Keeps idle slots in order of last use, which for one that was parked can be a while ago. */
    void makeIdle(Slot<C> slot, long since) {
        leave(slot, State.IDLE);
        slot.idleSince = since;
        Slot<C> earlier = idle.newest();
        while (earlier != null && earlier.idleSince - since > 0) {
            earlier = earlier.earlier;
        }
        idle.addAfter(earlier, slot);
    }

    void close(Slot<C> slot, CloseReason reason) {
        move(slot, State.CLOSING);
        slot.closeReason = reason;
        if (slot.openReturned) {
            Callbacks.post(() -> pool.connector().close(slot, reason));
        }
    }

    /** Closes idle connections, least recently used first, until the pool is within its allowance. */
    void shed(CloseReason reason) {
        for (Slot<C> slot = idle.oldest(); slot != null && live() > allowance; slot = idle.oldest()) {
            close(slot, reason);
        }
    }

    void remove(Slot<C> slot, long now) {
        leave(slot, State.GONE);
        if (budget != null) {
            budget.gone(slot.everOpened);
        }
        places.giveBack(slot.key(), now);
        cap.giveBack(now);
    }

    private void move(Slot<C> slot, State to) {
        leave(slot, to);
        chainOf(to).add(slot);
    }

    private void leave(Slot<C> slot, State to) {
        stopReading(slot);
        chainOf(slot.state).remove(slot);
        slot.state = to;
    }

    private IntrusiveList<Slot<C>> chainOf(State state) {
        return switch (state) {
            case OPENING -> opening;
            case IDLE -> idle;
            case LEASED -> leased;
            case CHECKING -> checking;
            case CLOSING -> closing;
            case GONE -> throw new IllegalStateException("the slot is gone");
        };
    }

    /** Runs unlocked. A close that another thread decides on meanwhile is held back, so it cannot overtake the open. */
    private void callOpen(Slot<C> slot, long now) {
        try {
            pool.connector().open(slot);
        } catch (RuntimeException e) {
            slot.failed(OpenFailure.REJECTED, e, now);
        }
        CloseReason heldBack;
        synchronized (pool.state) {
            slot.openReturned = true;
            heldBack = slot.state == State.CLOSING ? slot.closeReason : null;
        }
        if (heldBack != null) {
            pool.connector().close(slot, heldBack);
        }
    }
}
