package dev.headroom.bench;

/**
 * What the clients got done in one run.
 *
 * @param units transactions, or megabytes for a load that moves bulk data
 * @param p99Millis NaN if no latency was sampled
 */
record Tally(double units, double perSecond, double p99Millis) {
    @Override
    public String toString() {
        return Table.number(perSecond) + "/s, p99 " + Table.number(p99Millis) + " ms";
    }
}
