package dev.headroom.core.admission;

/**
 * One consistent view of a pool. The {@code long} totals count from when the pool was created.
 *
 * @param allowance the connections it may hold now: its size, or less under the common cap
 * @param readShare how many of those reads may hold
 */
public record PoolStats(
        int allowance,
        int readShare,
        int opening,
        int idle,
        int leasedReads,
        int leasedWrites,
        int checking,
        int closing,
        int waitingReads,
        int waitingWrites,
        long grantedReads,
        long grantedWrites,
        long refusedReads,
        long refusedWrites) {

    static PoolStats of(Slots<?> slots, Lanes<?> lanes) {
        return new PoolStats(
                slots.allowance(),
                slots.readShare(),
                slots.opening.size(),
                slots.idle.size(),
                slots.leasedReads(),
                slots.leased.size() - slots.leasedReads(),
                slots.checking.size(),
                slots.closing.size(),
                lanes.waiting(Lane.READ),
                lanes.waiting(Lane.WRITE),
                lanes.record(Lane.READ).granted.count(),
                lanes.record(Lane.WRITE).granted.count(),
                lanes.record(Lane.READ).refused(),
                lanes.record(Lane.WRITE).refused());
    }

    public int leased() {
        return leasedReads + leasedWrites;
    }

    public int waiting() {
        return waitingReads + waitingWrites;
    }

    /** Everything that counts against the pool's size and the common cap. */
    public int connections() {
        return opening + idle + leased() + checking + closing;
    }
}
