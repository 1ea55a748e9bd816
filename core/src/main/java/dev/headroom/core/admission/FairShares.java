package dev.headroom.core.admission;

import java.util.Arrays;

/** Max-min fair division: nobody gets more than it asks, and nobody can gain except from one that has no more. */
public final class FairShares {
    private FairShares() {}

    /**
     * Raises all shares together, each stopping at its demand, until the capacity is used up.
     *
     * @return a share for each demand. Units that do not divide evenly go to the earliest unmet demands, one each.
     */
    public static int[] divide(int capacity, int[] demands) {
        int level = level(capacity, demands);
        int[] shares = Arrays.stream(demands).map(d -> Math.min(d, level)).toArray();
        int spare = capacity - Arrays.stream(shares).sum();
        for (int i = 0; i < shares.length && spare > 0; i++) {
            if (shares[i] < demands[i]) {
                shares[i]++;
                spare--;
            }
        }
        return shares;
    }

    /** The largest share that every demand of at least that much can have. */
    private static int level(int capacity, int[] demands) {
        int[] ascending = demands.clone();
        Arrays.sort(ascending);
        int left = capacity;
        for (int i = 0; i < ascending.length; i++) {
            int even = left / (ascending.length - i);
            if (ascending[i] > even) {
                return even;
            }
            left -= ascending[i];
        }
        return capacity;
    }
}
