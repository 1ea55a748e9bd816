package dev.headroom.core.admission;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Divides the common cap among the pools at every tick. Used by the ticking thread alone.
 *
 * <p>{@link CommonCap} is what keeps the total in bounds. Allowances only move places from pools that have more than
 * their share to pools that have less, so it does no harm that they are a tick out of date.
 */
final class Allowances {
    /** How long a tenant keeps a place that others are queueing for: long enough to be worth a connect. */
    static final long TURN = TimeUnit.MILLISECONDS.toNanos(100);

    /** A pool's position in the rotation that applies when busy tenants outnumber places. */
    static final class Turn {
        /** Lower goes first. Zero is out of the rotation. */
        private long ticket;

        private boolean allowed;
        private boolean started;
        private long startedAt;
        private long attemptsSeen;
    }

    private record Claim(PoolState<?> pool, Demand.Sample demand) {
        int needed() {
            return Math.max(demand.wanted(), demand.held());
        }

        long ticket() {
            return pool.turn.ticket;
        }
    }

    private final CommonCap cap;
    private long tickets;
    private boolean restricting;

    Allowances(CommonCap cap) {
        this.cap = cap;
    }

    /** Whether {@link #divide} has anything to do. */
    boolean apply() {
        return restricting || cap.isSet();
    }

    void divide(Collection<? extends Pool<?>> pools, long now) {
        int places = cap.limit();
        restricting = places != Integer.MAX_VALUE;
        List<Claim> claims = new ArrayList<>(pools.size());
        pools.forEach(pool -> claims.add(new Claim(pool.state, pool.state.demand(now))));
        // Tenants whose turns end together go to the back in the order that they had, or one would gain every round.
        claims.sort(Comparator.comparingLong(Claim::ticket));
        claims.forEach(claim -> advanceTurn(claim.pool.turn, claim.demand, now));
        long needed = claims.stream().mapToLong(Claim::needed).sum();
        cap.setScarce(needed > places);
        if (needed <= places) {
            int[] lacking = claims.stream().mapToInt(c -> c.demand.lacking()).toArray();
            int[] spare = FairShares.divide((int) (places - needed), lacking);
            for (int i = 0; i < spare.length; i++) {
                Claim claim = claims.get(i);
                allow(claim.pool, places, restricting ? claim.needed() + spare[i] : places, now);
            }
        } else {
            divideScarce(claims, places, now);
        }
    }

    private void divideScarce(List<Claim> claims, int places, long now) {
        // Odd places stay where they are, which saves reconnecting, unless some busy tenant would then get none.
        boolean rotate = claims.stream().filter(c -> c.demand.busy()).count() > places;
        claims.sort(rotate ? Comparator.comparingLong(Claim::ticket) : Comparator.comparingInt(c -> -c.demand.held()));
        // A recent peak earns no place while there is not even one for each tenant that had one.
        boolean busyOnly = claims.stream().filter(c -> c.demand.wanted() > 0).count() > places;
        int[] shares = FairShares.divide(
                places,
                claims.stream()
                        .mapToInt(c -> busyOnly && !c.demand.busy() ? 0 : c.demand.wanted())
                        .toArray());
        int[] surplus = new int[shares.length];
        Arrays.setAll(surplus, i -> Math.max(0, claims.get(i).demand.held() - shares[i]));
        int[] kept = FairShares.divide(places - Arrays.stream(shares).sum(), surplus);
        for (int i = 0; i < shares.length; i++) {
            allow(claims.get(i).pool, shares[i] + kept[i], 0, now);
        }
    }

    private static void allow(PoolState<?> pool, int connections, int forMinimum, long now) {
        pool.turn.allowed = connections > 0;
        pool.allow(connections, forMinimum, now);
    }

    /** A turn starts with a grant or a failed connect, so neither a wait for a place nor a slow connect uses it up. */
    private void advanceTurn(Turn turn, Demand.Sample demand, long now) {
        boolean served = demand.leasing() || demand.attempts() != turn.attemptsSeen;
        turn.attemptsSeen = demand.attempts();
        if (!demand.busy()) {
            turn.ticket = 0;
        } else if (turn.ticket == 0 || (turn.started && now - turn.startedAt >= TURN)) {
            turn.ticket = ++tickets;
            turn.started = false;
        } else if (turn.allowed && served && !turn.started) {
            turn.started = true;
            turn.startedAt = now;
        }
    }
}
