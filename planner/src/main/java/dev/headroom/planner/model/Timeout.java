package dev.headroom.planner.model;

import java.time.Duration;

/** How long something waits, and the setting and place that say so. Zero waits for ever. */
public record Timeout(Duration length, String setting, String source) {
    public boolean outlasts(Timeout other) {
        return !other.length.isZero() && (length.isZero() || length.compareTo(other.length) >= 0);
    }

    @Override
    public String toString() {
        long millis = length.toMillis();
        String time = millis == 0 ? "for ever" : millis % 1000 == 0 ? millis / 1000 + "s" : millis + "ms";
        return setting + " (" + time + ", " + source + ")";
    }
}
