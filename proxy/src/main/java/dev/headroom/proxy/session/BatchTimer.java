package dev.headroom.proxy.session;

import dev.headroom.proxy.pool.ServerPool;
import org.jspecify.annotations.Nullable;

/**
 * Turns the arrival times of a batch's replies into its members' histories. Replies that arrive together share the
 * time since the last ones, in proportion to their expected costs. Each arrival yields one sample, so that a long delay
 * counts once.
 */
final class BatchTimer {
    private final Batches batches;
    private final ServerPool server;
    private long lastArrival;
    private boolean anyArrived;

    // Of the replies since the last arrival.
    private long firstSentAt;
    private int count;
    private long totalCost;
    private long lastCost;
    private @Nullable Shape lastShape;

    BatchTimer(Batches batches, ServerPool server) {
        this.batches = batches;
        this.server = server;
    }

    void start(long now) {
        lastArrival = now;
    }

    long lastArrival() {
        return lastArrival;
    }

    void answered(PureRead read) {
        if (lastShape == null) {
            firstSentAt = read.sentAt;
            totalCost = 0;
            count = 0;
        }
        count++;
        totalCost += read.cost;
        lastCost = read.cost;
        lastShape = read.shape;
    }

    /**
     * All that has come from the backend has been read.
     *
     * @param drained the backend has nothing left to do, and so may have been idle for as long as the loop did not look
     */
    void arrived(long now, boolean drained) {
        if (lastShape == null) {
            return;
        }
        long reachedServer = firstSentAt + server.roundTrip();
        boolean followed = anyArrived && lastArrival - reachedServer > 0;
        long elapsed = now - (followed ? lastArrival : reachedServer);
        long unwatched = drained ? now - batches.loop.now() + batches.loop.lastTurn() : 0;
        double share = (double) lastCost / totalCost;
        long least = (long) ((elapsed - unwatched) * share);
        long most = (long) (elapsed * share);
        if (followed) {
            lastShape.history().followed(least, most);
        } else {
            lastShape.history().ran(least, most, batches.usualWait(), 0);
        }
        batches.answered(now - reachedServer);
        server.pool().running().ranTogether(lastShape.record, count, now - firstSentAt, now);
        lastShape = null;
        lastArrival = now;
        anyArrived = true;
    }
}
