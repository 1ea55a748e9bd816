package dev.headroom.planner.script;

/** Source text that is outside the subset. */
final class Unreadable extends RuntimeException {
    private final int line;

    Unreadable(int line) {
        super(null, null, false, false);
        this.line = line;
    }

    int line() {
        return line;
    }
}
