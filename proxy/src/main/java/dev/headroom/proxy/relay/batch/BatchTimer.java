package dev.headroom.proxy.relay.batch;

import dev.headroom.proxy.relay.tenant.Tenant;
import dev.headroom.proxy.state.TrackRecord;
import org.jspecify.annotations.Nullable;

/**
 * Turns the arrival times of a batch's replies into its members' track records. Replies that arrive together share the
 * time since the last ones, in proportion to their expected costs. Each arrival yields one sample, so that a long delay
 * counts once.
 */
final class BatchTimer {
    private final Batches batches;
    private final Tenant tenant;
    private long lastArrival;
    private boolean anyArrived;

    // Of the replies since the last arrival.
    private long firstSentAt;
    private long totalCost;
    private long lastCost;
    private @Nullable TrackRecord lastRecord;

    BatchTimer(Batches batches, Tenant tenant) {
        this.batches = batches;
        this.tenant = tenant;
    }

    void start(long now) {
        lastArrival = now;
    }

    long lastArrival() {
        return lastArrival;
    }

    void answered(PureRead read, long bytes) {
        if (lastRecord == null) {
            firstSentAt = read.sentAt;
            totalCost = 0;
        }
        totalCost += read.cost;
        lastCost = read.cost;
        lastRecord = read.record;
        if (bytes > TrackRecord.SMALL_BYTES) {
            read.record.ran(read.record.cost(), bytes);
        }
    }

    /** All that has come from the backend has been read. */
    void arrived(long now) {
        if (lastRecord == null) {
            return;
        }
        long reachedServer = firstSentAt + tenant.roundTrip();
        boolean followed = anyArrived && lastArrival - reachedServer > 0;
        long share = (long) ((double) (now - (followed ? lastArrival : reachedServer)) * lastCost / totalCost);
        if (followed) {
            lastRecord.followed(share);
        } else {
            lastRecord.ran(share, 0);
        }
        batches.answered(now - reachedServer);
        lastRecord = null;
        lastArrival = now;
        anyArrived = true;
    }
}
