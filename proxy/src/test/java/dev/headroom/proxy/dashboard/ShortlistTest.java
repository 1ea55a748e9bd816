package dev.headroom.proxy.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.core.admission.Admission;
import dev.headroom.core.admission.AdmissionLimits;
import dev.headroom.core.admission.CloseReason;
import dev.headroom.core.admission.Connector;
import dev.headroom.core.admission.Pool;
import dev.headroom.core.admission.PoolLimits;
import dev.headroom.core.admission.PoolStats;
import dev.headroom.core.admission.Slot;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ShortlistTest {
    private static final Duration LONG = Duration.ofHours(1);
    private static final PoolLimits LIMITS = new PoolLimits(4, "size", 25, 10, LONG, LONG, LONG);
    private static final Connector<Object> NEVER_ASKED = new Connector<>() {
        @Override
        public void open(Slot<Object> slot) {}

        @Override
        public void close(Slot<Object> slot, CloseReason reason) {}
    };

    private final Shortlist shortlist = new Shortlist();
    private final List<Pool<Object>> pools = load(500);
    private long at;

    @Test
    void listsATenantWithAWaiterFirstHoweverBusyTheOthersAre() {
        update(tenant -> 4, tenant -> 0);

        List<String> listed = update(tenant -> tenant == 432 ? 0 : 4, tenant -> tenant == 432 ? 1 : 0);

        assertThat(listed).hasSize(Shortlist.LENGTH).startsWith("t432");
        assertThat(listed.subList(1, listed.size())).isSorted();
    }

    @Test
    void staysTheSameWhileAllTenantsAreAboutAsBusy() {
        Random random = new Random(1);
        List<String> first = update(tenant -> random.nextInt(5), tenant -> 0);

        for (int second = 0; second < 10; second++) {
            assertThat(update(tenant -> random.nextInt(5), tenant -> 0)).isEqualTo(first);
        }
    }

    @Test
    void givesAQuietTenantsPlaceAwayUnlessItIsCharted() {
        update(tenant -> tenant < Shortlist.LENGTH ? 1 : 0, tenant -> 0);
        Shortlist.Entry charted = entries(tenant -> 0, tenant -> 0).get(0);

        charted.attention.pay();
        List<String> listed = update(tenant -> tenant < Shortlist.LENGTH ? 0 : 4, tenant -> 0);

        assertThat(listed).filteredOn(name -> name.compareTo("t020") < 0).containsExactly("t000");
    }

    @Test
    void keepsFiveMinutesOfAListedTenant() {
        Series series = null;
        for (int second = 0; second < 400; second++) {
            series = shortlist
                    .update(at += 1000, Map.of(pools.get(0), stats(1, 0)))
                    .get(0)
                    .series;
        }

        assertThat(series.between(-1, at)).hasSize(301);
        assertThat(series.between(at - 3000, at - 1000)).map(Point::at).containsExactly(at - 2000, at - 1000);
    }

    private List<String> update(IntUnaryOperator held, IntUnaryOperator waiting) {
        return entries(held, waiting).stream().map(entry -> entry.pool.name()).toList();
    }

    private List<Shortlist.Entry> entries(IntUnaryOperator held, IntUnaryOperator waiting) {
        Map<Pool<?>, PoolStats> stats = new HashMap<>();
        for (int i = 0; i < pools.size(); i++) {
            stats.put(pools.get(i), stats(held.applyAsInt(i), waiting.applyAsInt(i)));
        }
        return shortlist.update(at += 1000, stats);
    }

    private static PoolStats stats(int held, int waiting) {
        return new PoolStats(4, 3, 0, 0, 0, held, 0, 0, 0, waiting, 0, 0, 0, 0);
    }

    private static List<Pool<Object>> load(int tenants) {
        Admission<String, Object> admission = new Admission<>(new AdmissionLimits(4 * tenants, tenants, LONG), 1);
        return IntStream.range(0, tenants)
                .mapToObj(i -> admission.pool("t%03d".formatted(i), false, LIMITS, () -> NEVER_ASKED, 0))
                .toList();
    }
}
