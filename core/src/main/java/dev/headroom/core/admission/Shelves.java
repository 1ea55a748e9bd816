package dev.headroom.core.admission;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReferenceArray;

/**
 * Where each affinity finds its slots, lent or idle, without the pool's lock. Changes are guarded by that lock, and
 * happen only when a slot arrives, moves or goes. A shelf may also hold other affinities' slots.
 */
final class Shelves<C> {
    static final int NONE = -1;

    private static final int COUNT = 16;
    private static final Slot<?>[] EMPTY = {};

    /** Copied on write. A concurrent list would allocate an iterator for each look. */
    private final AtomicReferenceArray<Slot<?>[]> shelves = new AtomicReferenceArray<>(COUNT);

    Shelves() {
        for (int i = 0; i < COUNT; i++) {
            shelves.set(i, EMPTY);
        }
    }

    @SuppressWarnings("unchecked") // Only add puts slots here.
    Slot<C>[] of(int affinity) {
        return (Slot<C>[]) shelves.get(indexOf(affinity));
    }

    /** Moves the slot to its affinity's shelf, unless it is there. */
    void add(Slot<C> slot) {
        int index = indexOf(slot.affinity);
        if (slot.shelf != index) {
            remove(slot);
            Slot<?>[] shelf = shelves.get(index);
            Slot<?>[] longer = Arrays.copyOf(shelf, shelf.length + 1);
            longer[shelf.length] = slot;
            shelves.set(index, longer);
            slot.shelf = index;
        }
    }

    void remove(Slot<C> slot) {
        if (slot.shelf != NONE) {
            Slot<?>[] shelf = shelves.get(slot.shelf);
            shelves.set(
                    slot.shelf,
                    Arrays.stream(shelf).filter(other -> other != slot).toArray(Slot<?>[]::new));
            slot.shelf = NONE;
        }
    }

    private static int indexOf(int affinity) {
        return affinity & (COUNT - 1);
    }
}
