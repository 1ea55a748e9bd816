package dev.headroom.doctor.sample;

import dev.headroom.doctor.sample.PoolerSample.Residency;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The part of a pooler's sample that only ever counts up, which is all that a trend needs. */
public record Totals(
        Instant at, Map<String, Traffic> traffic, @Nullable Residency residency) {
    public static Totals of(Instant at, PoolerSample pooler) {
        return new Totals(at, pooler.traffic(), pooler.residency());
    }

    public Traffic since(Totals earlier, String database) {
        return traffic.getOrDefault(database, Traffic.NONE).since(earlier.traffic.getOrDefault(database, Traffic.NONE));
    }
}
