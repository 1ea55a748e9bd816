package dev.headroom.core.admission;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Divides the common cap, and any budget, among the pools at every tick. Used by the ticking thread alone.
 *
 * <p>{@link CommonCap} and {@link Budget} are what keep the total in bounds. Allowances only move places from pools that have more than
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

    /** A pool's demand, and the least that any cap has allowed it. */
    private static final class Claim {
        final PoolState<?> pool;
        final Connector<?> connector;
        final Demand.Sample demand;
        int allowance = Integer.MAX_VALUE;
        int forMinimum = Integer.MAX_VALUE;

        Claim(Pool<?> of, long now) {
            pool = of.state;
            connector = of.connector();
            demand = pool.capacity.demand(now);
        }

        int needed() {
            return Math.max(demand.wanted(), demand.held());
        }

        long ticket() {
            return pool.turn.ticket;
        }

        void restrict(int connections, int ofThemForMinimum) {
            allowance = Math.min(allowance, connections);
            forMinimum = Math.min(forMinimum, ofThemForMinimum);
        }
    }

    private final CommonCap cap;
    private final @Nullable Budget budget;
    private long tickets;
    private boolean restricting;

    Allowances(CommonCap cap, @Nullable Budget budget) {
        this.cap = cap;
        this.budget = budget;
    }

    /** Whether {@link #divide} has anything to do. */
    boolean apply() {
        return restricting || cap.isSet() || budget != null;
    }

    void divide(Collection<? extends Pool<?>> pools, long now) {
        int places = cap.limit();
        restricting = places != Integer.MAX_VALUE;
        List<Claim> claims = new ArrayList<>(pools.size());
        pools.forEach(pool -> claims.add(new Claim(pool, now)));
        // Tenants whose turns end together go to the back in the order that they had, or one would gain every round.
        claims.sort(Comparator.comparingLong(Claim::ticket));
        claims.forEach(claim -> advanceTurn(claim.pool.turn, claim.demand, now));
        cap.setScarce(restricting && share(new ArrayList<>(claims), places));
        if (budget != null) {
            shareBudget(budget, claims, places);
        }
        for (Claim claim : claims) {
            claim.pool.turn.allowed = claim.allowance > 0;
            claim.pool.capacity.allow(claim.allowance, claim.forMinimum, now);
        }
    }

    /** The instance asks for what its busiest server needs, and may hold that much on each. */
    private static void shareBudget(Budget budget, List<Claim> claims, int places) {
        Map<Object, List<Claim>> byServer = new LinkedHashMap<>();
        for (Claim claim : claims) {
            if (claim.pool.isBudgeted() || claim.connector.isReplica()) {
                byServer.computeIfAbsent(
                                claim.pool.isBudgeted() ? budget : claim.connector.server(),
                                unused -> new ArrayList<>())
                        .add(claim);
            }
        }
        int wanted = 0;
        int useful = 0;
        for (List<Claim> onServer : byServer.values()) {
            wanted = Math.max(wanted, total(onServer, claim -> claim.demand.wanted(), places));
            useful = Math.max(useful, total(onServer, claim -> claim.needed() + claim.demand.lacking(), places));
        }
        budget.ask(wanted, useful);
        byServer.values().forEach(onServer -> share(onServer, budget.limit()));
    }

    private static int total(List<Claim> claims, ToLongFunction<Claim> figure, int most) {
        return (int) Math.min(most, claims.stream().mapToLong(figure).sum());
    }

    /** Restricts each claim to its part of these places, and returns whether they are scarce. */
    private static boolean share(List<Claim> claims, int places) {
        int needed = total(claims, Claim::needed, Integer.MAX_VALUE);
        if (needed > places) {
            shareScarce(claims, places);
            return true;
        }
        int[] spare = FairShares.divide(
                places - needed,
                claims.stream().mapToInt(c -> c.demand.lacking()).toArray());
        for (int i = 0; i < spare.length; i++) {
            claims.get(i).restrict(places, claims.get(i).needed() + spare[i]);
        }
        return false;
    }

    private static void shareScarce(List<Claim> claims, int places) {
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
            claims.get(i).restrict(shares[i] + kept[i], 0);
        }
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
