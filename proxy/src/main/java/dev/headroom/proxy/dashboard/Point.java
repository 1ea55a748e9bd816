package dev.headroom.proxy.dashboard;

import dev.headroom.core.admission.Durations;
import dev.headroom.core.admission.LaneTotals;
import dev.headroom.core.admission.PoolStats;
import java.util.List;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Some pools at one moment, and what happened in them since the point before.
 *
 * @param at milliseconds since the proxy started
 * @param limit the connections that they may hold
 * @param readShare how many of those reads may hold
 * @param waitMillis the mean over both lanes, or null if no wait ended
 * @param holdMillis the mean over both lanes, or null if no lease ended
 */
record Point(
        long at,
        long limit,
        long readShare,
        Side read,
        Side write,
        @Nullable Float waitMillis,
        @Nullable Float holdMillis) {

    /** One lane's part. */
    record Side(
            long held, long waiting, long refused, @Nullable Float waitMillis) {}

    /** The totals are of the time since the point before. The cap is on the pools together, whose allowances may add up to more. */
    static Point of(long at, List<PoolStats> pools, int cap, LaneTotals reads, LaneTotals writes) {
        return new Point(
                at,
                Math.min(cap, sum(pools, PoolStats::allowance)),
                Math.min(cap, sum(pools, PoolStats::readShare)),
                side(sum(pools, PoolStats::leasedReads), sum(pools, PoolStats::waitingReads), reads),
                side(sum(pools, PoolStats::leasedWrites), sum(pools, PoolStats::waitingWrites), writes),
                meanMillis(reads.waits().plus(writes.waits())),
                meanMillis(reads.holds().plus(writes.holds())));
    }

    private static Side side(long held, long waiting, LaneTotals totals) {
        return new Side(held, waiting, totals.refused(), meanMillis(totals.waits()));
    }

    private static long sum(List<PoolStats> pools, ToIntFunction<PoolStats> figure) {
        return pools.stream().mapToLong(figure::applyAsInt).sum();
    }

    private static @Nullable Float meanMillis(Durations durations) {
        return durations.count() <= 0 ? null : (float) (1000 * durations.seconds() / (double) durations.count());
    }
}
