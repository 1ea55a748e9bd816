package dev.headroom.bench;

import static java.util.Comparator.comparingDouble;

import dev.headroom.bench.PgBouncerLaunch.Setting;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** Finds the setting with which PgBouncer does best, by short runs. */
final class PgBouncerTrials {
    static final Setting DEFAULT_BUFFER = buffer(4096);

    private static final List<Setting> BUFFERS = List.of(DEFAULT_BUFFER, buffer(65_536), buffer(262_144));
    private static final List<Integer> POOL_SIZES = List.of(4, 8, 16, 32);
    private static final int ROUNDS = 2;
    private static final int WARMUP_SECONDS = 1;

    private PgBouncerTrials() {}

    /** A bulk load is judged by its CPU per byte and has a trial of its own. Other families share the fastest pool. */
    static Map<Workload, Setting> best(Rig rig, Path program, List<Workload> family) throws InterruptedException {
        Map<Workload, Setting> best = new LinkedHashMap<>();
        Workload first = family.get(0);
        if (first.load() instanceof Bulk) {
            for (Workload workload : family) {
                best.put(workload, choose(rig, program, workload, BUFFERS, sample -> -sample.cpuMicrosPerUnit()));
            }
        } else {
            List<Setting> pools = poolSizes(
                            first.load().clients() / first.load().tenants())
                    .stream()
                    .map(PgBouncerLaunch::pool)
                    .toList();
            Setting pool = choose(rig, program, first, pools, Sample::perSecond);
            family.forEach(workload -> best.put(workload, pool));
        }
        return best;
    }

    /** If every candidate fails, the last goes on to fail in the table, where the reason is shown. */
    private static Setting choose(
            Rig rig, Path program, Workload workload, List<Setting> candidates, ToDoubleFunction<Sample> merit)
            throws InterruptedException {
        Map<Setting, Series<Sample>> trials = new LinkedHashMap<>();
        for (Setting setting : candidates) {
            trials.put(setting, new Series<>(workload.name() + ", " + setting, Contender.PGBOUNCER, seconds -> {
                try (Pooler pooler = PgBouncerLaunch.start(rig, program, workload.login(), setting)) {
                    // Opening cold backends would count against the larger pools.
                    pooler.measure(rig, workload.load(), WARMUP_SECONDS);
                    return pooler.measure(rig, workload.load(), seconds);
                }
            }));
        }
        if (candidates.size() > 1) {
            Series.interleave(List.copyOf(trials.values()), ROUNDS, rig.options().trialSeconds);
        }
        return trials.entrySet().stream()
                .filter(trial -> trial.getValue().failure().isEmpty())
                .max(comparingDouble(trial -> trial.getValue().median(merit)))
                .map(Map.Entry::getKey)
                .orElse(candidates.get(candidates.size() - 1));
    }

    /** Pools that have a connection for every client are all alike, so only the first is tried. */
    static List<Integer> poolSizes(int clientsPerPool) {
        List<Integer> sizes = new ArrayList<>();
        for (int size : POOL_SIZES) {
            sizes.add(size);
            if (size >= clientsPerPool) {
                break;
            }
        }
        return sizes;
    }

    private static Setting buffer(int bytes) {
        return new Setting("pkt_buf", bytes);
    }
}
