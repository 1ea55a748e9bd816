package dev.headroom.core.running;

/** The times of some quick requests, added up. Not thread-safe. */
final class RunTimes {
    double count;
    double nanos;

    /** What they would have taken had each been as quick as its shape has ever been. */
    double bestNanos;

    void add(RunTimes more) {
        count += more.count;
        nanos += more.nanos;
        bestNanos += more.bestNanos;
    }

    /** Makes them count for less beside what is added later. */
    void discount(double factor) {
        count *= factor;
        nanos *= factor;
        bestNanos *= factor;
    }

    void clear() {
        discount(0);
    }

    double mean() {
        return nanos / count;
    }
}
