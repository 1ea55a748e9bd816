package dev.headroom.proxy.dashboard;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Repeats some work on a thread of its own: once a second, or less often if it would take over a twentieth of the time. */
final class Routine {
    private static final Logger LOG = LoggerFactory.getLogger(Routine.class);
    private static final long INTERVAL = Duration.ofSeconds(1).toNanos();
    private static final int PERIOD_TO_WORK = 20;

    /** A process that was suspended in the middle of its work has not been working all that time. */
    private static final long LONGEST_PERIOD = Duration.ofSeconds(10).toNanos();

    interface Work {
        void run() throws IOException;
    }

    private final Runnable preparation;
    private final Work work;
    private final BooleanSupplier stopping;
    private final Thread thread;

    /**
     * @param preparation comes before the work each time. It mostly waits, so its time does not count.
     * @param stopping while this holds, the work is expected to fail
     */
    Routine(String name, Runnable preparation, Work work, BooleanSupplier stopping) {
        this.preparation = preparation;
        this.work = work;
        this.stopping = stopping;
        thread = new Thread(this::repeat, name);
        thread.setDaemon(true);
    }

    /** From one start to the next. */
    static long period(long workNanos) {
        return Math.max(INTERVAL, Math.min(LONGEST_PERIOD, PERIOD_TO_WORK * workNanos));
    }

    void start() {
        thread.start();
    }

    void stop() {
        thread.interrupt();
    }

    private void repeat() {
        try {
            long next = System.nanoTime() + INTERVAL;
            while (!Thread.interrupted()) {
                TimeUnit.NANOSECONDS.sleep(next - System.nanoTime());
                next = System.nanoTime() + period(runOnce());
            }
        } catch (InterruptedException stopped) {
            // That is how it ends.
        }
    }

    /** Returns how long the work took. */
    private long runOnce() {
        try {
            preparation.run();
            long start = System.nanoTime();
            work.run();
            return System.nanoTime() - start;
        } catch (IOException | RuntimeException e) {
            if (!stopping.getAsBoolean()) {
                LOG.error("The dashboard could not take a sample", e);
            }
            return LONGEST_PERIOD;
        }
    }
}
