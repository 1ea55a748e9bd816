package dev.headroom.proxy.relay.tenant;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Decides which event loops serve which tenants. Work stays on as few loops as can carry it, because a fuller turn
 * means fewer wake-ups and larger batches.
 *
 * <p>A loop that shares its core can be occupied all the time and still use little of the processor. That is reason
 * enough to deal whole tenants out, which costs no batch a member. Splitting a tenant halves its batches, so that waits
 * until the loops are short of processor time.
 */
public final class Balancer {
    /** A tenant takes another loop only for more than this part of one. */
    private static final double SLACK = 0.25;

    private final Width computing;
    private final Width occupied;

    public Balancer(int loops) {
        computing = new Width(loops);
        occupied = new Width(loops);
    }

    /** For a tenant that has just been loaded. Any thread may ask. */
    public Placement home(Object tenant) {
        return new Placement(List.of(Math.floorMod(tenant.hashCode(), width())));
    }

    private int width() {
        return Math.max(computing.loops(), occupied.loops());
    }

    /**
     * Returns whether the tenants should be placed anew.
     *
     * @param processor for each loop, the share of the time that it ran
     * @param turns the share that it spent within its turns, running or not
     */
    boolean sample(double[] processor, double[] turns) {
        int before = width();
        boolean splitsChanged = computing.sample(processor);
        occupied.sample(turns);
        return splitsChanged || width() != before || isUneven(processor);
    }

    private boolean isUneven(double[] processor) {
        double busiest = Arrays.stream(processor).max().orElse(0);
        return busiest > Width.BUSY
                && busiest > (1 + SLACK) * Arrays.stream(processor).sum() / computing.loops();
    }

    /** Deals tenants out, the busiest first, each to the loops that have least so far. */
    <T> Map<T, Placement> place(Map<T, Long> requests) {
        double total = Math.max(
                1, requests.values().stream().mapToLong(Long::longValue).sum());
        double[] assigned = new double[width()];
        Map<T, Placement> placements = new HashMap<>();
        List<Map.Entry<T, Long>> tenants = new ArrayList<>(requests.entrySet());
        tenants.sort(Map.Entry.<T, Long>comparingByValue().reversed());
        for (Map.Entry<T, Long> tenant : tenants) {
            double need = tenant.getValue() / total * computing.loops();
            List<Integer> chosen = IntStream.range(0, assigned.length)
                    .boxed()
                    .sorted(Comparator.comparingDouble(loop -> assigned[loop]))
                    .limit(Math.max(1, (long) Math.ceil(need - SLACK)))
                    .sorted()
                    .toList();
            chosen.forEach(loop -> assigned[loop] += need / chosen.size());
            placements.put(tenant.getKey(), new Placement(chosen));
        }
        return placements;
    }
}
