package dev.headroom.core.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/** A simulated clock and server. It counts the fleet's connections for itself, and fails at one too many. */
final class World {
    static final long MS = Duration.ofMillis(1).toNanos();

    /** That of the control connections, and of any other that a test does not give one. */
    static final String ROLE = "app";

    private record Event(long at, long serial, Runnable action) {}

    /** A process on the server. */
    final class Backend {
        final int pid = ++pids;
        final String role;
        Long orphanedAt;

        Backend(String role) {
            this.role = role;
            byRole.merge(role, 1, Integer::sum);
            backends.put(pid, this);
            peak = Math.max(peak, backends.size());
            if (backends.size() > cap && backends.size() - unknowable() > cap) {
                throw new AssertionError(
                        backends.size() + " connections, past the budget of " + cap + ": " + byRole + " "
                                + controls.values().stream()
                                        .map(member -> member.notice().text())
                                        .toList());
            }
        }

        boolean isAlive() {
            return backends.containsKey(pid);
        }

        void publish(Notice notice) {
            controls.put(pid, new Sighting.Member(pid, role, Notice.parse(notice.text())));
        }

        void end() {
            if (backends.remove(pid) != null) {
                byRole.merge(role, -1, Integer::sum);
                controls.remove(pid);
            }
        }
    }

    final Random random;
    final List<Instance> instances = new ArrayList<>();
    final Map<Integer, Backend> backends = new LinkedHashMap<>();
    final Map<Integer, Sighting.Member> controls = new LinkedHashMap<>();
    Sighting.Limits limits = new Sighting.Limits(10_000, Sighting.Limits.NONE, Sighting.Limits.NONE);
    long now = Long.MAX_VALUE - 3000 * MS;
    int cap;
    int peak;
    int otherApplications;
    long rounds;
    boolean up = true;

    private final Map<String, Integer> byRole = new HashMap<>();
    private final Queue<Event> events =
            new PriorityQueue<>((a, b) -> a.at == b.at ? Long.compare(a.serial, b.serial) : Long.signum(a.at - b.at));
    private long serials;
    private int pids;

    World(long seed, int cap) {
        random = new Random(seed);
        this.cap = cap;
    }

    Instance start(FleetBudget budget, int demand) {
        Instance instance = new Instance(this, budget, demand);
        instances.add(instance);
        return instance;
    }

    List<Instance> start(int count, int demand) {
        return IntStream.range(0, count)
                .mapToObj(i -> start(new FleetBudget(cap), demand))
                .toList();
    }

    /** Backends that outlive their instance, under a role of their own, with nobody left who saw that one at work. */
    private long unknowable() {
        return backends.values().stream()
                .filter(backend -> backend.orphanedAt != null
                        && !backend.role.equals(ROLE)
                        && instances.stream()
                                .noneMatch(instance -> instance.hasWatchedSince(backend.orphanedAt - 1000 * MS)))
                .count();
    }

    List<Sighting.Role> roles() {
        List<Sighting.Role> roles = new ArrayList<>();
        byRole.forEach((name, count) -> roles.add(new Sighting.Role(name, count, count)));
        roles.add(new Sighting.Role("someone else", otherApplications, otherApplications));
        roles.removeIf(role -> role.connections() == 0);
        return roles;
    }

    void restartServer(long downNanos) {
        up = false;
        List.copyOf(backends.values()).forEach(Backend::end);
        after(downNanos, () -> up = true);
    }

    int working() {
        return instances.stream().mapToInt(Instance::working).sum();
    }

    /** Mostly short, with the stalls of a busy machine. */
    long latency() {
        return random.nextLong(random.nextInt(50) == 0 ? 60 * MS : 2 * MS);
    }

    void after(long nanos, Runnable action) {
        events.add(new Event(now + nanos, serials++, action));
    }

    void runUntil(BooleanSupplier condition) {
        for (int millis = 0; !condition.getAsBoolean(); millis++) {
            assertThat(millis).isLessThan(60_000);
            run(1);
        }
    }

    void run(long millis) {
        long end = now + millis * MS;
        while (!events.isEmpty() && events.element().at - end <= 0) {
            Event event = events.remove();
            now = event.at;
            event.action.run();
        }
        now = end;
    }
}
