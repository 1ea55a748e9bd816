package dev.headroom.core.admission;

import static dev.headroom.core.admission.Lane.READ;
import static dev.headroom.core.admission.Lane.WRITE;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Run more seeds with {@code -Dsimulation.seeds=N}. */
class SimulationTest {
    private static final long MS = Simulation.MS;
    private static final List<String> ROLES = List.of("app", "app", "reports", "admin");

    private Simulation world;
    private Random random;
    private boolean running;

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("simulation.seeds", 12));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void invariantsHoldThroughFaultsAndThenEveryoneIsServedFairly(int seed) {
        world = new Simulation(seed, 2 + seed % 12 * 2);
        random = world.random;
        world.stepsPerAudit = seed % 3 == 0 ? 1 : 200;
        suffer();
        serveBriefRequests();
        serveEqualTenants(seed % 2 == 1);
        world.run(ofSeconds(10));
        assertThat(world.admission.connections()).isZero();
        assertThat(world.admission.pools()).isEmpty();
        assertThat(world.admission.overdueWakes()).isZero();
    }

    private void suffer() {
        world.faultPercent = 15;
        world.tenants.forEach(this::reconfigure);
        for (int i = 0; i < 8000; i++) {
            world.after(random.nextLong(6000 * MS), this::randomStep);
        }
        world.run(ofSeconds(8));
        world.faultPercent = 0;
        world.pauseOnly(Set.of());
        assertThat(world.tenants).allMatch(tenant -> tenant.waiting.isEmpty());
        assertThat(world.refusals).isNotEmpty();
        assertThat(world.closeReasons).hasSizeGreaterThan(4);
    }

    /** Pools with room to spare and few roles, where most requests find a parked slot, disturbed now and then. */
    private void serveBriefRequests() {
        List<Simulation.Tenant> busy = world.tenants.subList(0, 2);
        world.limit(random.nextBoolean() ? Integer.MAX_VALUE : 10, 12);
        busy.forEach(tenant -> apply(tenant, Limits.size(6).reserve(50).idleTimeout(ofMillis(100))));
        for (int i = 0; i < 2000; i++) {
            world.after(random.nextLong(600 * MS), () -> {
                if (random.nextInt(20) == 0) {
                    randomStep();
                } else {
                    withOne(busy, tenant -> {
                        Lane lane = random.nextBoolean() ? READ : WRITE;
                        world.new Client(tenant, lane, "app", 100 * MS, random.nextLong(2 * MS), () -> {}).start();
                    });
                }
            });
        }
        world.run(ofMillis(1200));
    }

    private void randomStep() {
        // Skewed, so that some tenants are saturated while others come and go.
        Simulation.Tenant tenant = world.tenants.get(random.nextInt(1 + random.nextInt(world.tenants.size())));
        int roll = random.nextInt(1000);
        if (roll < 3) {
            world.pauseOnly(random.nextBoolean() ? Set.of(tenant.name) : Set.of());
        } else if (roll < 5) {
            world.group(1 + random.nextInt(12), 1 + random.nextInt(12));
        } else if (roll < 15) {
            tenant.load().keepOpenAs(random.nextInt(4) == 0 ? null : "app", 0, world.now);
        } else if (roll < 50) {
            withOne(tenant.slots, slot -> world.checkIdle(slot.pool()));
        } else if (roll < 850) {
            request(tenant, random.nextLong(500 * MS), random.nextLong(30 * MS), () -> {});
        } else if (roll < 900) {
            withOne(tenant.waiting, client -> {
                tenant.waiting.remove(client);
                assertThat(client.pool.cancel(client, world.now)).isTrue();
            });
        } else if (roll < 930) {
            withOne(tenant.leasing, client -> {
                client.reading = false;
                client.slot.promote(world.now);
            });
        } else if (roll < 950) {
            withOne(tenant.leasing, client -> {
                tenant.leasing.remove(client);
                client.slot.discard(CloseReason.DIRTY, world.now);
            });
        } else if (roll < 975) {
            withOne(tenant.slots, world::drop);
        } else if (roll < 988) {
            reconfigure(tenant);
        } else if (roll < 994) {
            tenant.slots.forEach(world.usable::remove);
            withOne(tenant.slots, slot -> slot.pool().retireAll(world.now));
        } else if (roll < 997) {
            world.admission.wake(
                    tenant.name,
                    false,
                    tenant.poolLimits(),
                    () -> world,
                    pool -> pool.reconfigure(tenant.poolLimits(), world.now),
                    world.now);
        } else {
            world.limit(random.nextInt(4) == 0 ? Integer.MAX_VALUE : 1 + random.nextInt(20), 1 + random.nextInt(12));
        }
    }

    private void reconfigure(Simulation.Tenant tenant) {
        tenant.minimum = random.nextInt(4);
        tenant.overflow = random.nextInt(3) == 0 ? new Overflow(2, ofMillis(40)) : Overflow.NONE;
        tenant.roundRobin = random.nextInt(5) == 0;
        apply(
                tenant,
                new Limits(
                        1 + random.nextInt(8),
                        25 * random.nextInt(4),
                        random.nextInt(30),
                        ofMillis(100),
                        ofMillis(50 + random.nextInt(1500)),
                        ofMillis(500L * random.nextInt(6))));
    }

    private void apply(Simulation.Tenant tenant, Limits limits) {
        tenant.limits = limits;
        Pool<String> pool = world.admission.loaded(tenant.name);
        if (pool != null) {
            pool.reconfigure(tenant.poolLimits(), world.now);
        }
    }

    /** Every tenant keeps the same number of requests in flight, under a cap that may not have one place for each. */
    private void serveEqualTenants(boolean underGroups) {
        int places = Math.max(2, world.tenants.size() * (1 + random.nextInt(8)) / 4);
        world.limit(underGroups ? Integer.MAX_VALUE : places, 12);
        world.group(underGroups ? places : Integer.MAX_VALUE, underGroups ? 3 : Integer.MAX_VALUE);
        world.pauseOnly(Set.of());
        world.refusals.clear();
        running = true;
        for (Simulation.Tenant tenant : world.tenants) {
            tenant.minimum = 0;
            tenant.overflow = Overflow.NONE;
            apply(tenant, Limits.size(4).idleTimeout(ofSeconds(1)));
            tenant.grants = 0;
            IntStream.range(0, 6).forEach(i -> keepRequesting(tenant));
        }
        world.run(ofSeconds(6));
        running = false;
        assertThat(world.refusals).isEmpty();
        var grants = world.tenants.stream().mapToLong(tenant -> tenant.grants).summaryStatistics();
        // Shares may differ by one place, which is twofold when they are one and two.
        assertThat(grants.getMin()).isGreaterThan(grants.getMax() / 3);
    }

    private void keepRequesting(Simulation.Tenant tenant) {
        if (running) {
            request(tenant, 2000 * MS, 20 * MS, () -> keepRequesting(tenant));
        }
    }

    private void request(Simulation.Tenant tenant, long patience, long hold, Runnable next) {
        Lane lane = random.nextBoolean() ? READ : WRITE;
        world.new Client(tenant, lane, ROLES.get(random.nextInt(ROLES.size())), patience, hold, next).start();
    }

    private <T> void withOne(List<T> candidates, Consumer<T> action) {
        if (!candidates.isEmpty()) {
            action.accept(candidates.get(random.nextInt(candidates.size())));
        }
    }
}
