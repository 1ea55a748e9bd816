package dev.headroom.contract.faults;

import dev.headroom.contract.faults.Load.Order;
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
final class Trial {
    private static final Duration SHORTEST_FAULT = Duration.ofMillis(400);

    /** Worker threads end within this time of their work. */
    private static final Duration WIND_DOWN = Duration.ofSeconds(3);

    private static final int FAULTS_BETWEEN_SAMPLES = 7;

    /** Its recovery is a JVM's warm-up, which is reported and not judged. */
    private static final String KILLED = "process killed";

    private final Subject subject;
    private final Subject.Setting setting;
    private final Plan plan;
    private final Journal journal;
    private final Map<String, List<Long>> recoveries = new LinkedHashMap<>();
    private final Map<String, Integer> errors = new TreeMap<>();
    private final List<Vitals> samples = new ArrayList<>();

    Trial(Subject subject, Subject.Setting setting) {
        this.subject = subject;
        this.setting = setting;
        plan = setting.plan();
        journal = setting.journal();
    }

    /** What goes wrong ends up in the journal. Returns the report. */
    List<String> run(int size) throws Exception {
        List<Fault> faults = new ArrayList<>(setting.serverFaults().all());
        faults.addAll(subject.faults());
        faults.forEach(fault -> recoveries.put(fault.name(), new ArrayList<>()));
        List<String> report = new ArrayList<>();
        try {
            work();
            Thread.sleep(plan.warmUp().toMillis());
            if (plan == Plan.SOAK) {
                soak(faults, Duration.ofMinutes(size));
                report.addAll(Vitals.judge(samples, journal));
            } else {
                rounds(faults, size);
            }
            inspect();
            report.addAll(subject.conclude());
        } catch (Exception e) {
            journal.violation("the run could not go on: " + e);
            Files.writeString(
                    setting.directory().resolve("threads"), subject.child().jcmd("Thread.print"));
        }
        journal.enter("audit", Fault.Harm.ANYBODY);
        report.add("%d operations with every reply checked, %d acknowledged transfers"
                .formatted(journal.served(), setting.bank().audit(journal)));
        report.add(setting.census().summary());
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
            suffer(new Fault(KILLED, Fault.Harm.ANYBODY, length -> subject.killAndRestart()));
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
                samples.add(subject.child().vitals(pooled));
                journal.say(samples.get(samples.size() - 1).toString());
                work();
            }
        }
    }

    private void work() throws Exception {
        subject.order(Order.WORK, Duration.ZERO);
        awaitService();
    }

    private void suffer(Fault fault) throws Exception {
        long length = setting.random().nextLong(SHORTEST_FAULT.toMillis(), plan.longestFault.toMillis());
        journal.enter(fault.name(), fault.harm());
        fault.injection().inject(Duration.ofMillis(length));
        long recovery = awaitService();
        if (plan == Plan.LONG && !fault.name().equals(KILLED) && recovery > Plan.RECOVERY.toMillis()) {
            journal.violation("service was back only after " + recovery + " ms");
        }
        Thread.sleep(plan.calm.toMillis());
        setting.census().outliveOrphans();
        awaitService();
        recoveries.computeIfAbsent(fault.name(), first -> new ArrayList<>()).add(recovery);
        errors.merge(fault.name(), journal.errors().values().stream().reduce(0, Integer::sum), Integer::sum);
        journal.say("%s (%d ms): back in %d ms, errors %s".formatted(fault.name(), length, recovery, journal.errors()));
        journal.enter("after " + fault.name(), Fault.Harm.NOBODY);
    }

    /** Returns the milliseconds until every client has completed something that it began from now on. */
    private long awaitService() {
        long from = System.currentTimeMillis();
        Patience.until("every client is served", () -> journal.unservedSince(from), List::isEmpty);
        return System.currentTimeMillis() - from;
    }

    /** Stops the load, and looks for whatever is still held. Returns how many connections are pooled. */
    private long inspect() throws Exception {
        var rest = new FutureTask<>(() -> {
            subject.order(Order.REST, Duration.ZERO);
            return true;
        });
        new Thread(rest).start();
        rest.get(Patience.LIMIT.toSeconds(), TimeUnit.SECONDS);
        Books books = Patience.until(
                "every slot is free, and the server has just the idle connections",
                () -> new Books(
                        subject.pools(), Census.byTenant(setting.census().now())),
                Books::agree);
        subject.leaks().forEach(journal::violation);
        subject.child().complaints().forEach(line -> journal.violation("the log says: " + line));
        return books.onServer().values().stream().reduce(0L, Long::sum);
    }

    private record Books(Map<String, Subject.Pool> pools, Map<String, Long> onServer) {
        boolean agree() {
            return Desk.TENANTS.stream()
                    .allMatch(tenant -> new Subject.Pool(onServer.getOrDefault(tenant, 0L), 0)
                            .equals(pools.getOrDefault(tenant, new Subject.Pool(0, 0))));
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
