package dev.headroom.core.running;

import java.util.concurrent.TimeUnit;

/**
 * How many short write transactions may run at once. Past some number they only get in each other's way, in the processors' caches
 * and at locks, and all finish sooner if some wait their turn. Guarded by the {@link RunningLimit}'s lock.
 *
 * <p>That number is found by <em>trials</em>. The limit in force alternates with a higher or a lower one, and the one under which
 * transactions take less time, their wait included, stays. Where they wait for a disk, a network or their clients, a lower limit
 * loses its first round, and the next trial is a long time off. Steps halve or double the limit while they win clearly, and are
 * small otherwise: on a server with few cores, one more or less matters.
 */
final class WriteLimit {
    private enum Phase {
        /** There is no limit, and writes are not even counted. */
        OFF,
        /** Writes are counted, but some that are under way began before that. */
        STARTING,
        /** The limit stands until the next trial. */
        RESTING,
        INCUMBENT,
        CHALLENGER
    }

    private static final int NONE = Integer.MAX_VALUE;
    private static final int LEAST = 3;

    /** With fewer running there is nothing to gain. */
    private static final int WORTH_A_TRIAL = 10;

    /** Requests take this many times as long as at their best. */
    private static final int VERY_CROWDED = 8;

    private static final long PHASE = TimeUnit.MILLISECONDS.toNanos(130);
    private static final long SHORTEST_REST = TimeUnit.SECONDS.toNanos(2);
    private static final long LONGEST_REST = TimeUnit.SECONDS.toNanos(16);

    /** A limit that holds nobody back is kept this long, for the next burst. */
    private static final long KEPT_UNUSED = TimeUnit.MINUTES.toNanos(1);

    private static final long SHORTEST_OFF = TimeUnit.SECONDS.toNanos(4);
    private static final long LONGEST_OFF = TimeUnit.MINUTES.toNanos(1);
    private static final int MOST_ROUNDS = 6;

    /** A trial ends once the rounds' gains, as logarithms, add up to this either way. */
    private static final double DECISIVE = 0.15;

    /** A lower limit that runs all its rounds has to have gained this much in each. */
    private static final double WORTHWHILE = 0.01;

    /** A transaction stops counting when it has lasted eight times as long as is usual, within these bounds. */
    private static final int STALL_FACTOR = 8;

    private static final long SHORTEST_STALL = TimeUnit.MILLISECONDS.toNanos(5);
    private static final long LONGEST_STALL = TimeUnit.MILLISECONDS.toNanos(50);

    private Phase phase = Phase.OFF;
    private int limit = NONE;
    private int challenger = NONE;
    private boolean upwards;
    private boolean largeStep;
    private int rounds;
    private double gain;
    private double incumbentSpeed;
    private long usualNanos;
    private long offNanos = SHORTEST_OFF;
    private long restNanos = SHORTEST_REST;
    private long nextTrialAt;
    private long usedAt;

    /** The speed when the limit was last changed, or shown to be high enough. A lower one that loses shows nothing of the kind. */
    private double provenSpeed;

    /** The part of that which it has had lately. */
    private double keptSpeed = 1;

    private int present;
    private long changedAt;

    // Since the start of the phase.
    private long phaseAt;
    private boolean settling;
    private double presentLoad;
    private double runningLoad;
    private int finished;
    private final RunTimes quick = new RunTimes();

    WriteLimit(long now) {
        changedAt = now;
        phaseAt = now;
        nextTrialAt = now;
    }

    boolean isCounting() {
        return phase != Phase.OFF;
    }

    /** The one that has won so far, or 0 for none. */
    int limit() {
        return limit == NONE ? 0 : limit;
    }

    int inForce() {
        return phase == Phase.CHALLENGER ? challenger : limit;
    }

    long usualNanos() {
        return usualNanos;
    }

    long stallNanos() {
        return Math.max(SHORTEST_STALL, Math.min(LONGEST_STALL, STALL_FACTOR * usualNanos));
    }

    void arrived(long now) {
        accumulate(now);
        present++;
    }

    /** Takes how long it ran, or 0 if it never did. */
    void left(long nanos, long now) {
        accumulate(now);
        present--;
        if (nanos > 0) {
            long bounded = Math.min(nanos, LONGEST_STALL);
            finished++;
            runningLoad += (double) bounded;
            usualNanos += (bounded - usualNanos) / 64;
        }
    }

    private void accumulate(long now) {
        if (now - changedAt > 0) {
            presentLoad += (double) present * (now - changedAt);
            changedAt = now;
        }
    }

    /** Takes the quick requests of any kind that have ended since the last call, and whether it has to stand aside. */
    void update(RunTimes latest, boolean standsAside, long now) {
        accumulate(now);
        quick.add(latest);
        if (standsAside) {
            rounds = 0;
            enter(turnOff(now), now);
        } else if (settling) {
            // Those that were under way began under another limit.
            enter(phase, now);
            settling = false;
        } else if (now - phaseAt >= PHASE) {
            enter(next(now - phaseAt, now), now);
        }
    }

    private Phase next(long length, long now) {
        if (phase == Phase.OFF) {
            boolean crowded = quick.nanos / length >= WORTH_A_TRIAL && quick.nanos > 1.5 * quick.bestNanos;
            return crowded && now - nextTrialAt >= 0 ? Phase.STARTING : Phase.OFF;
        }
        if (phase == Phase.STARTING) {
            return startTrial(false, true);
        }
        // By Little's law, the inverse of the time that a transaction spends waiting and running.
        double speed = finished / Math.max(1, presentLoad);
        if (phase == Phase.CHALLENGER) {
            // A phase in which the load ebbed says nothing about the limit.
            return presentLoad / length <= Math.min(limit, challenger)
                    ? Phase.INCUMBENT
                    : judge(Math.log(Math.max(speed, incumbentSpeed / 2) / incumbentSpeed), now);
        }
        double running = runningLoad / length;
        if (limit == NONE ? running < WORTH_A_TRIAL : presentLoad / length <= limit) {
            return limit != NONE && now - usedAt < KEPT_UNUSED ? Phase.RESTING : turnOff(now);
        }
        usedAt = now;
        if (phase == Phase.RESTING) {
            // A single bad phase is usually a pause of the server's or the clients'.
            keptSpeed += (speed / provenSpeed - keptSpeed) / 6;
            boolean staysWorse = keptSpeed < 0.8;
            return staysWorse || now - nextTrialAt >= 0
                    ? startTrial(staysWorse || !upwards, staysWorse)
                    : Phase.RESTING;
        }
        incumbentSpeed = Math.max(speed, Double.MIN_NORMAL);
        if (rounds == 0) {
            challenger = upwards ? limit + limit / (largeStep ? 1 : 3) : below((int) Math.min(limit, running + 1));
        }
        return Phase.CHALLENGER;
    }

    private int below(int running) {
        // Far past the best number, half as many are still too many to show a gain.
        int divisor = limit == NONE && quick.nanos > VERY_CROWDED * quick.bestNanos ? 4 : 2;
        return Math.max(LEAST, largeStep ? running / divisor : running - Math.max(1, running / 4));
    }

    private Phase startTrial(boolean up, boolean large) {
        upwards = up || limit == LEAST;
        largeStep = large && upwards == up;
        rounds = 0;
        gain = 0;
        return Phase.INCUMBENT;
    }

    private Phase judge(double roundGain, long now) {
        gain += Math.min(DECISIVE * 0.9, roundGain);
        if (++rounds < MOST_ROUNDS && Math.abs(gain) < DECISIVE) {
            return Phase.INCUMBENT;
        }
        boolean won = gain > (upwards ? 0 : WORTHWHILE * rounds);
        if (won || upwards) {
            provenSpeed = incumbentSpeed;
            keptSpeed = 1;
        }
        if (won) {
            limit = challenger;
            offNanos = SHORTEST_OFF;
            restNanos = SHORTEST_REST;
            return startTrial(upwards, gain >= DECISIVE && (largeStep || rounds == 2));
        }
        if (largeStep && limit != NONE) {
            return startTrial(upwards, false);
        }
        nextTrialAt = now + restNanos;
        restNanos = Math.min(LONGEST_REST, 2 * restNanos);
        return limit == NONE ? turnOff(now) : Phase.RESTING;
    }

    private Phase turnOff(long now) {
        boolean lost = limit == NONE && rounds > 0;
        nextTrialAt = now + (lost ? offNanos : SHORTEST_OFF / 4);
        offNanos = lost ? Math.min(LONGEST_OFF, 2 * offNanos) : offNanos;
        limit = NONE;
        return Phase.OFF;
    }

    private void enter(Phase next, long now) {
        settling = next != phase;
        phase = next;
        phaseAt = now;
        presentLoad = 0;
        runningLoad = 0;
        finished = 0;
        quick.clear();
    }
}
