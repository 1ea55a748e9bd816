package dev.headroom.proxy.relay;

import dev.headroom.core.admission.Pool;
import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.config.Route;
import dev.headroom.proxy.config.TenantId;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** The periodic look at clients' timeouts, pools' minimum sizes and the statistics. It runs on the clock's thread. */
final class Sweep {
    static final Duration INTERVAL = Duration.ofMillis(200);

    private record Demand(Route route, Login login) {}

    private final Relay relay;
    private Set<Pool<Backend>> filled = Set.of();

    Sweep(Relay relay) {
        this.relay = relay;
    }

    void run(long now) {
        ProxyConfig config = relay.config();
        Map<TenantId, Demand> minimums = new HashMap<>();
        for (Seat seat : relay.seats.all()) {
            if (seat.isDue(now)) {
                Seats.visit(seat, Seat::enforceTimeouts);
            }
            Destination to = seat.destination();
            if (to != null && to.route().limits().minimum() > 0) {
                minimums.put(to.route().tenant(), new Demand(to.route(), to.login()));
            }
        }
        config.directory()
                .standingRoutes()
                .forEach(route -> minimums.putIfAbsent(route.tenant(), new Demand(route, Login.of(route))));
        fill(minimums);
        relay.accounts.review(config, now);
    }

    /** A pool is kept at its minimum while it has a client, or a forced user to log in as. */
    private void fill(Map<TenantId, Demand> minimums) {
        Set<Pool<Backend>> wanted = new HashSet<>();
        for (Demand demand : minimums.values()) {
            Pool<Backend> pool = relay.load(demand.route);
            wanted.add(pool);
            Tenant.of(pool).routing.keepOpenAs(pool, demand.login);
        }
        filled.stream()
                .filter(pool -> !wanted.contains(pool))
                .forEach(pool -> Tenant.of(pool).routing.keepOpenAs(pool, null));
        filled = wanted;
    }
}
