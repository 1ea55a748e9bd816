package dev.headroom.proxy.relay.tenant;

import java.util.Arrays;

/** How many event loops a load needs. Loops are added at once while one is busy, and given up again slowly. */
final class Width {
    /** Shares of one loop's time. */
    static final double BUSY = 0.7;

    private static final double TARGET = 0.5;
    private static final double QUIET = 0.35;

    private static final int QUIET_SAMPLES_TO_NARROW = 20;

    private final int most;
    private volatile int loops = 1;
    private int quietSamples;

    Width(int most) {
        this.most = most;
    }

    /** Any thread may ask. */
    int loops() {
        return loops;
    }

    /** Takes each loop's load. Returns whether the width has changed. */
    boolean sample(double[] load) {
        double total = Arrays.stream(load).sum();
        int needed = (int) Math.ceil(total / TARGET);
        int before = loops;
        quietSamples = before > 1 && total / (before - 1) < QUIET ? quietSamples + 1 : 0;
        if (quietSamples == QUIET_SAMPLES_TO_NARROW) {
            quietSamples = 0;
            loops = Math.max(1, needed);
        } else if (Arrays.stream(load).anyMatch(share -> share > BUSY)) {
            loops = Math.min(most, Math.max(before, needed));
        }
        return loops != before;
    }
}
