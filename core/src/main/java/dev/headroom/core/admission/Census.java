package dev.headroom.core.admission;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Each connection of a pool and who is waiting, at one moment.
 *
 * @param waiting by key, for the keys that have a waiter
 */
public record Census<C>(List<Entry<C>> connections, Map<Object, Waiting> waiting) {
    /** One connection. {@code idleNanos} counts from its last use, and is zero unless it is idle or being checked. */
    public record Entry<C>(Slot<C> slot, Slot.State state, long ageNanos, long idleNanos) {}

    public record Waiting(int requests, long longestNanos) {
        private Waiting plus(Waiting other) {
            return new Waiting(requests + other.requests, Math.max(longestNanos, other.longestNanos));
        }
    }

    static <C> Census<C> of(Slots<C> slots, Lanes<C> lanes, long now) {
        List<Entry<C>> connections = new ArrayList<>();
        slots.forEach(slot -> {
            boolean unused = slot.state == Slot.State.IDLE || slot.state == Slot.State.CHECKING;
            connections.add(
                    new Entry<>(slot, slot.state, since(slot.dialledAt, now), unused ? since(slot.idleSince, now) : 0));
        });
        Map<Object, Waiting> waiting = new LinkedHashMap<>();
        lanes.forEach(waiter -> waiting.merge(waiter.key, new Waiting(1, since(waiter.arrivedAt, now)), Waiting::plus));
        return new Census<>(connections, waiting);
    }

    /** How long the oldest waiter has waited, or zero. */
    public long longestWaitNanos() {
        return waiting.values().stream().mapToLong(Waiting::longestNanos).max().orElse(0);
    }

    /** Another thread's clock reading may be later than the caller's. */
    private static long since(long then, long now) {
        return Math.max(0, now - then);
    }
}
