package dev.headroom.core.fleet;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;

/** The highest value of a recent stretch of time. */
final class RecentMax {
    private record Sample(int value, long at) {}

    private final long windowNanos;

    /** Ever later and ever lower. */
    private final Deque<Sample> samples = new ArrayDeque<>();

    RecentMax(Duration window) {
        windowNanos = window.toNanos();
    }

    /** Adds a value, and returns the highest. */
    int with(int value, long now) {
        while (!samples.isEmpty() && samples.getLast().value <= value) {
            samples.removeLast();
        }
        samples.addLast(new Sample(value, now));
        while (now - samples.getFirst().at > windowNanos) {
            samples.removeFirst();
        }
        return samples.getFirst().value;
    }
}
