package dev.headroom.core.running;

import java.util.concurrent.TimeUnit;

/**
 * How long a request may take on one server and still count as quick. Any thread may judge by it, and its other methods are called
 * under the {@link RunningLimit}'s lock.
 *
 * <p>A crowded or distant server stretches every request, so for reads the threshold rises with the time of a trivial one, and with
 * that of the slow reads that crowd it. Writes are never held back for being slow, and have the highest threshold throughout.
 */
final class SlowThreshold {
    private static final long LOWEST = TimeUnit.MILLISECONDS.toNanos(5);
    private static final long HIGHEST = TimeUnit.MILLISECONDS.toNanos(25);

    /** A read that takes this small a part of the usual slow read's time is quick beside it. */
    private static final int PART_OF_SLOW_READS = 8;

    private volatile long quickBelow = LOWEST / 2;
    private volatile long slowAbove = LOWEST;
    private volatile long writeSlowAbove = HIGHEST;
    private long trivialBest;
    private long trivialUsual;

    /** Of the computing reads that wait or run: how many, and the sum of the logarithms of their usual times. */
    private int slowReads;

    private double slowReadLogs;

    /** The most that have run at once lately. Their usual times stem from that crowd. */
    private double mostRunning;

    void judge(RunRecord record, boolean read, long nanos) {
        long slow = read ? slowAbove : writeSlowAbove;
        record.ran(nanos, read ? quickBelow : slow / 2, slow);
    }

    long slowAbove() {
        return slowAbove;
    }

    /** No quick request counts as longer, though it may have waited for a lock. */
    long longestQuick() {
        return 2 * writeSlowAbove;
    }

    long trivialNanos() {
        return trivialBest;
    }

    /** The first such request on a connection is slowed by its planning, so neither figure follows one upwards at once. */
    void trivialRan(long nanos) {
        trivialBest = Math.min(nanos, trivialBest + (nanos - trivialBest) / 8);
        trivialUsual += (nanos - trivialUsual) / 4;
    }

    /** Counts a computing read in, or with -1 out. */
    void countSlowRead(long usualNanos, int change) {
        slowReads += change;
        slowReadLogs = slowReads == 0 ? 0 : slowReadLogs + change * Math.log((double) usualNanos);
    }

    void tick(int running) {
        double usual = slowReads == 0 ? 0 : Math.exp(slowReadLogs / slowReads);
        mostRunning = Math.max(Math.max(1, running), mostRunning * 0.98);
        double besideSlowReads = Math.min((double) HIGHEST, usual / PART_OF_SLOW_READS * running / mostRunning);
        trivialUsual -= (trivialUsual - trivialBest) / 64;
        long own = Math.max(LOWEST, (long) besideSlowReads);
        long network = 2 * Math.max(trivialBest, trivialUsual);
        // Every request reads these, so they are left alone while they hardly move.
        if (Math.abs(own + network - slowAbove) > LOWEST / 16) {
            quickBelow = own / 2 + trivialBest;
            slowAbove = own + network;
            writeSlowAbove = HIGHEST + network;
        }
    }
}
