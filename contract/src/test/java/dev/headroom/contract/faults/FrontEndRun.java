package dev.headroom.contract.faults;

import dev.headroom.contract.faults.ClientLoad.Order;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** One front end under one plan: faults in turn, each followed by a timed recovery, and inspections at rest. */
final class FrontEndRun {
    private static final Duration SHORTEST_FAULT = Duration.ofMillis(400);

    /** Worker threads end within this time of their work. */
    private static final Duration WIND_DOWN = Duration.ofSeconds(3);

    private static final int FAULTS_BETWEEN_SAMPLES = 7;

    /** Its recovery is a JVM's warm-up, which is reported and not judged. */
    private static final String KILLED = "process killed";

    private final FrontEndUnderTest frontEnd;
    private final FrontEndUnderTest.Setting setting;
    private final RunPlan plan;
    private final ClientHistory history;
    private final Map<String, List<Long>> recoveries = new LinkedHashMap<>();
    private final Map<String, Integer> errors = new TreeMap<>();
    private final List<ResourceUsage> samples = new ArrayList<>();

    FrontEndRun(FrontEndUnderTest frontEnd, FrontEndUnderTest.Setting setting) {
        this.frontEnd = frontEnd;
        this.setting = setting;
        plan = setting.plan();
        history = setting.history();
    }

    /** What goes wrong ends up in the history. Returns the report. */
    List<String> run(int size) throws Exception {
        List<Fault> faults = new ArrayList<>(setting.serverFaults().all());
        faults.addAll(frontEnd.faults());
        faults.forEach(fault -> recoveries.put(fault.name(), new ArrayList<>()));
        List<String> report = new ArrayList<>();
        try {
            work();
            Thread.sleep(plan.warmUp().toMillis());
            if (plan == RunPlan.SOAK) {
                soak(faults, Duration.ofMinutes(size));
                report.addAll(ResourceUsage.judge(samples, history));
            } else {
                rounds(faults, size);
            }
            inspect();
            report.addAll(frontEnd.conclude());
        } catch (Exception e) {
            history.violation("the run could not go on: " + e);
            Files.writeString(
                    setting.directory().resolve("threads"), frontEnd.child().jcmd("Thread.print"));
        }
        history.enter("audit", Fault.Harm.ANYBODY);
        report.add("%d operations with every reply checked, %d acknowledged transfers"
                .formatted(history.served(), setting.bank().audit(history)));
        report.add(setting.capCheck().summary());
        recoveries.forEach((fault, times) -> report.add(describe(fault, times)));
        return report;
    }

    private void rounds(List<Fault> faults, int count) throws Exception {
        for (int round = 0; round < count; round++) {
            Collections.shuffle(faults, setting.random());
            for (Fault fault : faults) {
                suffer(fault);
            }
            // Killing the process would hide whatever it has leaked.
            inspect();
            work();
            for (Fault replacement : frontEnd.replacements()) {
                suffer(replacement);
            }
            suffer(new Fault(KILLED, Fault.Harm.ANYBODY, length -> frontEnd.killAndRestart()));
            Thread.sleep(plan.warmUp().toMillis());
        }
    }

    private void soak(List<Fault> faults, Duration duration) throws Exception {
        long end = System.nanoTime() + duration.toNanos();
        for (int count = 0; System.nanoTime() - end < 0 || samples.size() < 4; count++) {
            if (count % faults.size() == 0) {
                Collections.shuffle(faults, setting.random());
            }
            suffer(faults.get(count % faults.size()));
            if ((count + 1) % FAULTS_BETWEEN_SAMPLES == 0) {
                long pooled = inspect();
                Thread.sleep(WIND_DOWN.toMillis());
                samples.add(frontEnd.child().usage(pooled));
                history.say(samples.get(samples.size() - 1).toString());
                work();
            }
        }
    }

    private void work() throws Exception {
        frontEnd.order(Order.WORK, Duration.ZERO);
        awaitService();
    }

    private void suffer(Fault fault) throws Exception {
        long length = setting.random().nextLong(SHORTEST_FAULT.toMillis(), plan.longestFault.toMillis());
        history.enter(fault.name(), fault.harm());
        fault.injection().inject(Duration.ofMillis(length));
        long recovery = awaitService();
        if (plan == RunPlan.LONG && !fault.name().equals(KILLED) && recovery > RunPlan.RECOVERY.toMillis()) {
            history.violation("service was back only after " + recovery + " ms");
        }
        Thread.sleep(plan.calm.toMillis());
        setting.capCheck().outliveOrphans();
        awaitService();
        recoveries.computeIfAbsent(fault.name(), first -> new ArrayList<>()).add(recovery);
        errors.merge(fault.name(), history.errors().values().stream().reduce(0, Integer::sum), Integer::sum);
        history.say("%s (%d ms): back in %d ms, errors %s".formatted(fault.name(), length, recovery, history.errors()));
        history.enter("after " + fault.name(), Fault.Harm.NOBODY);
    }

    /** Returns the milliseconds until every client has completed something that it began from now on. */
    private long awaitService() {
        long from = System.currentTimeMillis();
        Await.until("every client is served", () -> history.unservedSince(from), List::isEmpty);
        return System.currentTimeMillis() - from;
    }

    /** Stops the load, and looks for whatever is still held. Returns how many connections are pooled. */
    private long inspect() throws Exception {
        var rest = new FutureTask<>(() -> {
            frontEnd.order(Order.REST, Duration.ZERO);
            return true;
        });
        new Thread(rest).start();
        rest.get(Await.LIMIT.toSeconds(), TimeUnit.SECONDS);
        ConnectionCounts counts = Await.until(
                "every slot is free, and the server has just the idle connections",
                () -> new ConnectionCounts(
                        frontEnd.pools(),
                        ConnectionCapCheck.byTenant(setting.capCheck().now())),
                ConnectionCounts::agree);
        frontEnd.leaks().forEach(history::violation);
        frontEnd.child().complaints().forEach(line -> history.violation("the log says: " + line));
        return counts.onServer().values().stream().reduce(0L, Long::sum);
    }

    private record ConnectionCounts(Map<String, FrontEndUnderTest.Pool> pools, Map<String, Long> onServer) {
        boolean agree() {
            return ClientProfile.TENANTS.stream()
                    .allMatch(tenant -> new FrontEndUnderTest.Pool(onServer.getOrDefault(tenant, 0L), 0)
                            .equals(pools.getOrDefault(tenant, new FrontEndUnderTest.Pool(0, 0))));
        }
    }

    private String describe(String fault, List<Long> times) {
        List<Long> sorted = times.stream().sorted().toList();
        return sorted.isEmpty()
                ? fault + ": never tried"
                : "%-32s %3d times, %6d errors, back in %4d ms (median), %4d ms (worst)"
                        .formatted(
                                fault,
                                sorted.size(),
                                errors.get(fault),
                                sorted.get(sorted.size() / 2),
                                sorted.get(sorted.size() - 1));
    }
}
