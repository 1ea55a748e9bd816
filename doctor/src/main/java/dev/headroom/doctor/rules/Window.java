package dev.headroom.doctor.rules;

import dev.headroom.doctor.sample.PoolerSample;
import dev.headroom.doctor.sample.Sample;
import dev.headroom.doctor.sample.ServerSample;
import dev.headroom.doctor.sample.Totals;
import dev.headroom.doctor.sample.Traffic;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The recent samples, side by side, and the totals from before them. Each list is oldest first. */
final class Window {
    final List<Sample> samples;
    final List<PoolerSample> poolers = new ArrayList<>();
    final List<ServerSample> servers = new ArrayList<>();
    final List<Totals> totals;

    private final int firstRecent;

    Window(List<Sample> samples, List<Totals> earlier) {
        this.samples = samples;
        totals = new ArrayList<>(earlier);
        firstRecent = earlier.size();
        for (Sample sample : samples) {
            if (sample.pooler() != null) {
                poolers.add(sample.pooler());
                totals.add(Totals.of(sample.at(), sample.pooler()));
            }
            if (sample.server() != null) {
                servers.add(sample.server());
            }
        }
    }

    /** The latest sample of the pooler, if there is one. */
    @Nullable
    PoolerSample pooler() {
        return poolers.isEmpty() ? null : poolers.get(poolers.size() - 1);
    }

    /** The sample of the server with the most connections, if there is one. */
    @Nullable
    ServerSample fullestServer() {
        return servers.stream()
                .max(Comparator.comparingInt(server -> server.sessions().size()))
                .orElse(null);
    }

    // The rest is for a window that has a sample of a pooler.

    Totals opening() {
        return totals.get(firstRecent);
    }

    Totals closing() {
        return totals.get(totals.size() - 1);
    }

    Traffic traffic(String database) {
        return closing().since(opening(), database);
    }

    Totals nearest(Instant time) {
        return Collections.min(
                totals,
                Comparator.comparing(each -> Duration.between(each.at(), time).abs()));
    }
}
