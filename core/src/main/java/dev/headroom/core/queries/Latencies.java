package dev.headroom.core.queries;

import java.util.Arrays;

/**
 * A histogram of microseconds, with four buckets for each doubling. It holds only the range of buckets that it has used,
 * which makes it a tenth of the size of an HdrHistogram: there are thousands of these.
 */
final class Latencies {
    private static final int OWN_BYTES = 72;
    private static final int SPARE_BUCKETS = 2;
    private static final long[] EMPTY = {};

    private long[] buckets = EMPTY;
    private int lowest;
    private long zeros;
    private long count;
    private long max;

    void record(long micros, long times) {
        if (times <= 0) {
            return;
        }
        count += times;
        if (micros <= 0) {
            zeros += times;
            return;
        }
        max = Math.max(max, micros);
        int doublings = 63 - Long.numberOfLeadingZeros(micros);
        int bucket = 4 * doublings + (int) ((micros << 2 >>> doublings) & 3);
        if (bucket < lowest || bucket >= lowest + buckets.length) {
            cover(Math.max(0, bucket - SPARE_BUCKETS), bucket + 1 + SPARE_BUCKETS);
        }
        buckets[bucket - lowest] += times;
    }

    /** For a time that has yet to end. */
    void raiseMax(long micros) {
        max = Math.max(max, micros);
    }

    private void cover(int from, int to) {
        int first = buckets.length == 0 ? from : Math.min(from, lowest);
        int end = buckets.length == 0 ? to : Math.max(to, lowest + buckets.length);
        if (end - first > buckets.length) {
            long[] wider = new long[end - first];
            System.arraycopy(buckets, 0, wider, buckets.length == 0 ? 0 : lowest - first, buckets.length);
            buckets = wider;
            lowest = first;
        }
    }

    void add(Latencies other) {
        if (other.count > other.zeros) {
            cover(other.lowest, other.lowest + other.buckets.length);
            for (int i = 0; i < other.buckets.length; i++) {
                buckets[other.lowest + i - lowest] += other.buckets[i];
            }
        }
        zeros += other.zeros;
        count += other.count;
        max = Math.max(max, other.max);
    }

    void clear() {
        Arrays.fill(buckets, 0);
        zeros = 0;
        count = 0;
        max = 0;
    }

    long count() {
        return count;
    }

    long max() {
        return max;
    }

    /** The middle of the bucket, which is within an eighth of the true value. */
    long percentile(int percent) {
        long left = (count * percent + 99) / 100 - zeros;
        for (int i = 0; left > 0 && i < buckets.length; i++) {
            left -= buckets[i];
            if (left <= 0) {
                int bucket = lowest + i;
                return Math.min(max, ((9L + 2L * (bucket & 3)) << (bucket >> 2)) >> 3);
            }
        }
        return 0;
    }

    int bytes() {
        return OWN_BYTES + Long.BYTES * buckets.length;
    }
}
