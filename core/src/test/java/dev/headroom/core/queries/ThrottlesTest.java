package dev.headroom.core.queries;

import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.core.queries.Throttles.Outcome;
import dev.headroom.core.queries.Throttles.Ticket;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ThrottlesTest {
    private static final Caller WEB = new Caller("shop", null, "app", "web");
    private static final Query QUERY = new Query(10, "SELECT ?");

    private final Throttles throttles = new Throttles();

    private void limit(String tag, int connections) {
        throttles.put(new Throttle(tag, QueryFilter.ofTags(List.of(tag)), connections, false));
    }

    private Ticket enter(String... tags) {
        Ticket ticket = new Ticket(() -> {});
        throttles.enter(ticket, WEB, QUERY, new Tags(List.of(tags), 1));
        return ticket;
    }

    @Test
    void oneThatWaitsForTwoThrottlesHoldsUpNobodyAtEither() {
        limit("a", 1);
        limit("b", 1);
        Ticket holdsA = enter("a");
        Ticket both = enter("a", "b");
        Ticket holdsB = enter("b");
        Ticket nextA = enter("a");
        assertThat(throttles.outcome(holdsB)).isEqualTo(Outcome.ADMITTED);

        throttles.release(holdsA);
        assertThat(Stream.of(both, nextA).map(throttles::outcome)).containsExactly(Outcome.WAITS, Outcome.ADMITTED);
        throttles.release(nextA);
        throttles.release(holdsB);
        assertThat(throttles.outcome(both)).isEqualTo(Outcome.ADMITTED);
    }

    @Test
    void whateverHappensNoLimitIsPassedNobodyWaitsInVainAndNoPlaceIsLost() {
        Random random = new Random(23);
        Map<Ticket, List<String>> open = new LinkedHashMap<>();
        List.of("a", "b").forEach(tag -> limit(tag, 2));
        for (int step = 0; step < 20_000; step++) {
            List<Throttles.Status> before = throttles.statuses();
            int choice = random.nextInt(20);
            if (choice < 9 || open.isEmpty()) {
                List<String> tags =
                        List.of(List.of("a"), List.of("b"), List.of("a", "b")).get(random.nextInt(3));
                open.put(enter(tags.toArray(String[]::new)), tags);
            } else if (choice == 9) {
                limit(random.nextBoolean() ? "a" : "b", random.nextInt(4));
            } else {
                Ticket ticket = List.copyOf(open.keySet()).get(random.nextInt(open.size()));
                throttles.expire(ticket);
                throttles.release(ticket);
                open.remove(ticket);
            }
            List<Throttles.Status> after = throttles.statuses();
            Set<String> full = new HashSet<>();
            for (int i = 0; i < 2; i++) {
                Throttle throttle = after.get(i).throttle();
                long admitted = open.keySet().stream()
                        .filter(ticket -> throttles.outcome(ticket) == Outcome.ADMITTED
                                && open.get(ticket).contains(throttle.name()))
                        .count();
                assertThat(admitted)
                        .isEqualTo(after.get(i).holding())
                        .isLessThanOrEqualTo(Math.max(
                                throttle.maxConnections(), before.get(i).holding()));
                if (admitted >= throttle.maxConnections()) {
                    full.add(throttle.name());
                }
            }
            open.forEach((ticket, tags) -> assertThat(
                            throttles.outcome(ticket) == Outcome.WAITS && Collections.disjoint(tags, full))
                    .isFalse());
        }
    }
}
