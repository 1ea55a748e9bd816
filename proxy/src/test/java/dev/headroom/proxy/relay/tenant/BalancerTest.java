package dev.headroom.proxy.relay.tenant;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BalancerTest {
    private final Balancer balancer = new Balancer(4);

    @Test
    void aLightLoadStaysOnOneLoop() {
        assertThat(sample(balancer, new double[] {0.6, 0, 0, 0})).isFalse();

        assertThat(homes()).containsExactly(0);
    }

    @Test
    void aBusyLoopGetsCompanyUntilAllLoopsAreUsed() {
        assertThat(sample(balancer, new double[] {0.95, 0, 0, 0})).isTrue();
        assertThat(homes()).containsExactly(0, 1);

        assertThat(sample(balancer, new double[] {0.95, 0.95, 0, 0})).isTrue();
        assertThat(homes()).containsExactly(0, 1, 2, 3);

        assertThat(sample(balancer, new double[] {1, 1, 1, 1})).isFalse();
        assertThat(homes()).containsExactly(0, 1, 2, 3);
    }

    @Test
    void anUnevenLoadIsDealtOutAgainOnlyWhileALoopIsBusy() {
        sample(balancer, new double[] {0.95, 0, 0, 0});

        assertThat(sample(balancer, new double[] {0.6, 0.1, 0, 0})).isFalse();
        assertThat(sample(balancer, new double[] {0.8, 0.1, 0, 0})).isTrue();
        assertThat(homes()).containsExactly(0, 1);
    }

    @Test
    void loopsAreGivenUpOnlyAfterAnUnbrokenQuietSpell() {
        double[] quiet = {0.1, 0.1, 0, 0};
        sample(balancer, new double[] {0.95, 0, 0, 0});
        IntStream.range(0, 19)
                .forEach(unused -> assertThat(sample(balancer, quiet)).isFalse());
        sample(balancer, new double[] {0.3, 0.3, 0, 0});
        IntStream.range(0, 19)
                .forEach(unused -> assertThat(sample(balancer, quiet)).isFalse());

        assertThat(sample(balancer, quiet)).isTrue();
        assertThat(homes()).containsExactly(0);
    }

    @Test
    void aSteadyLoadSettlesOnOneWidth() {
        for (double total = 0.05; total < 4; total += 0.05) {
            Balancer fresh = new Balancer(4);
            for (int sample = 0; sample < 100; sample++) {
                int width = fresh.place(Map.of("only", 1L)).get("only").loops().size();
                double[] load = new double[4];
                Arrays.fill(load, 0, width, Math.min(1, total / width));
                assertThat(sample(fresh, load) && sample > 3)
                        .as("a change under a load of %s", total)
                        .isFalse();
            }
        }
    }

    @Test
    void aLargeTenantSpreadsAndSmallOnesFillTheRest() {
        sample(balancer, new double[] {1, 1, 0, 0});

        Map<String, Placement> placed = balancer.place(Map.of("large", 500L, "b", 260L, "c", 240L, "idle", 0L));

        assertThat(placed.get("large").loops()).containsExactly(0, 1);
        assertThat(placed.get("b").loops()).containsExactly(2);
        assertThat(placed.get("c").loops()).containsExactly(3);
        assertThat(placed.get("idle").loops()).hasSize(1);
        assertThat(IntStream.range(0, 4).map(placed.get("large")::loopFor)).containsExactly(0, 1, 0, 1);
    }

    @Test
    void tenantsWithoutRequestsStillHaveALoop() {
        assertThat(balancer.place(Map.of("a", 0L)).get("a").loops()).containsExactly(0);
    }

    @Test
    void aLoopThatWaitsForItsCoreSharesOutTenantsButSplitsNone() {
        double[] processor = {0.3, 0, 0, 0};
        double[] turns = {1, 0, 0, 0};

        assertThat(balancer.sample(processor, turns)).isTrue();

        Map<String, Placement> placed = balancer.place(Map.of("large", 900L, "b", 60L, "c", 40L));
        assertThat(placed.get("large").loops()).containsExactly(0);
        assertThat(placed.get("b").loops()).containsExactly(1);
        assertThat(placed.get("c").loops()).containsExactly(1);
        assertThat(balancer.sample(processor, turns))
                .as("moves while the large tenant keeps its loop occupied")
                .isFalse();
    }

    @Test
    void aTenantIsSplitOnceItsLoopIsShortOfProcessorTimeAndJoinedWhenItIsNot() {
        double[] turns = {1, 0, 0, 0};
        balancer.sample(new double[] {0.3, 0, 0, 0}, turns);

        assertThat(balancer.sample(new double[] {0.9, 0, 0, 0}, turns)).isTrue();
        assertThat(balancer.place(Map.of("only", 1L)).get("only").loops()).containsExactly(0, 1);

        assertThat(IntStream.range(0, 20)
                        .filter(unused ->
                                balancer.sample(new double[] {0.1, 0.1, 0, 0}, new double[] {0.5, 0.5, 0, 0})))
                .containsExactly(19);
        assertThat(balancer.place(Map.of("only", 1L)).get("only").loops()).containsExactly(0);
        assertThat(homes()).containsExactly(0, 1);
    }

    /** Loops that have their cores to themselves. */
    private static boolean sample(Balancer balancer, double[] load) {
        return balancer.sample(load, load);
    }

    /** The loops that new tenants start on. */
    private List<Integer> homes() {
        return IntStream.range(-8, 8)
                .map(tenant -> balancer.home(tenant).loopFor(0))
                .distinct()
                .sorted()
                .boxed()
                .toList();
    }
}
