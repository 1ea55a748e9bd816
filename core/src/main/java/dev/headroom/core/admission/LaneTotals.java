package dev.headroom.core.admission;

import dev.headroom.core.admission.Refusal.Limit;
import java.util.EnumMap;
import java.util.Map;

/**
 * What has become of a lane's requests. Every figure only grows.
 *
 * @param waits of every request that has stopped waiting: granted, at once or later, refused or given up
 * @param holds of every lease that has ended, in the lane that it began in
 */
public record LaneTotals(Durations waits, Durations holds, Map<Limit, Long> refusals) {
    public static final LaneTotals NONE = new LaneTotals(Durations.NONE, Durations.NONE, Map.of());

    public long refused(Limit limit) {
        return refusals.getOrDefault(limit, 0L);
    }

    public long refused() {
        return refusals.values().stream().mapToLong(Long::longValue).sum();
    }

    public LaneTotals plus(LaneTotals other) {
        return new LaneTotals(waits.plus(other.waits), holds.plus(other.holds), combine(other, 1));
    }

    public LaneTotals minus(LaneTotals earlier) {
        return new LaneTotals(waits.minus(earlier.waits), holds.minus(earlier.holds), combine(earlier, -1));
    }

    private Map<Limit, Long> combine(LaneTotals other, int sign) {
        Map<Limit, Long> result = new EnumMap<>(Limit.class);
        result.putAll(refusals);
        other.refusals.forEach((limit, count) -> result.merge(limit, sign * count, Long::sum));
        return result;
    }
}
