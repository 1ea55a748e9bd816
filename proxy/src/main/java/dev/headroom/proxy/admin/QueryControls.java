package dev.headroom.proxy.admin;

import dev.headroom.core.queries.QueryFilter;
import dev.headroom.core.queries.QueryReport;
import dev.headroom.core.queries.QueryRow;
import dev.headroom.core.queries.Throttle;
import dev.headroom.core.queries.Throttles;
import dev.headroom.proxy.io.Loop;
import dev.headroom.proxy.io.Loops;
import dev.headroom.proxy.pool.PooledConnection;
import dev.headroom.proxy.pool.Tenants;
import dev.headroom.proxy.session.ClientConnection;
import dev.headroom.proxy.session.ClientMatch;
import dev.headroom.proxy.session.Clients;
import dev.headroom.proxy.session.QueryTracking;
import dev.headroom.proxy.session.WaitView;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What an operator can learn of queries, and do about them. Any thread but an event loop may call it. */
public final class QueryControls {
    /** Each costs a visit to its loop, at a time when the proxy is busy. */
    private static final int MOST_WAITERS = 500;

    public final Throttles throttles;

    private final QueryTracking tracking;
    private final Loops loops;
    private final Tenants tenants;
    private final Clients clients;

    QueryControls(Loops loops, Tenants tenants, Clients clients) {
        this.loops = loops;
        this.tenants = tenants;
        this.clients = clients;
        tracking = clients.queries;
        throttles = tracking.throttles;
    }

    /** The clock's work, which keeps the statistics within a few seconds of the present. It waits for nothing. */
    void tick(long now) {
        tracking.statistics.tick(now);
        heldBackends().forEach(backend -> backend.link.execute(() -> QueryTracking.review(backend)));
        eachLoop().forEach(loop -> loop.execute(() -> tracking.recorder(loop).tick()));
    }

    /** Returns once the statistics and the throttles know of all that has happened so far. */
    void catchUp() {
        LoopCalls<Object> visits = new LoopCalls<>();
        heldBackends().forEach(backend -> visits.tell(backend.link, () -> QueryTracking.review(backend)));
        visits.await();
        eachLoop()
                .forEach(loop -> visits.tell(loop, () -> tracking.recorder(loop).flush()));
        visits.await();
    }

    /** Read from another thread, a holder may be out of date. It is then seen the next time. */
    private Stream<PooledConnection> heldBackends() {
        return tenants.pools().stream()
                .flatMap(pool -> pool.backends().stream())
                .filter(backend -> backend.currentHolder() != null);
    }

    private Stream<Loop> eachLoop() {
        return IntStream.range(0, loops.size()).mapToObj(loops::get);
    }

    public QueryReport report(QueryRow.By by, QueryReport.Window window, int limit) {
        return tracking.statistics.report(by, window, limit, System.nanoTime());
    }

    /** The longest wait first. */
    List<WaitView> waiters() {
        LoopCalls<WaitView> visits = new LoopCalls<>();
        clients.all().stream()
                .filter(WaitView::isLikely)
                .limit(MOST_WAITERS)
                .forEach(client -> visits.ask(client.link, () -> WaitView.of(client)));
        return visits.await().stream()
                .sorted(Comparator.comparing(WaitView::waited).reversed())
                .toList();
    }

    /** Those who already hold a connection count against it at once. */
    void put(Throttle throttle) {
        throttles.put(throttle, this::catchUp);
    }

    /** Cancels the requests of the clients that match. Returns how each of those stood. */
    List<ClientMatch> cancel(QueryFilter filter) {
        return forMatching(filter, (client, match) -> {
            if (match == ClientMatch.BUSY) {
                client.handler().cancel(() -> {});
            }
        });
    }

    /** Closes the clients that match. Returns how each of them stood. */
    List<ClientMatch> kill(QueryFilter filter) {
        return forMatching(filter, (client, match) -> client.handler().close(Controls.KILLED));
    }

    /** Those that wait go first, or they would take the backends of the others. */
    private List<ClientMatch> forMatching(QueryFilter filter, BiConsumer<ClientConnection, ClientMatch> action) {
        LoopCalls<ClientMatch> visits = new LoopCalls<>();
        Map<Boolean, List<ClientConnection>> byWaiting =
                clients.all().stream().collect(Collectors.partitioningBy(WaitView::isLikely));
        for (boolean waiting : List.of(true, false)) {
            for (ClientConnection client : byWaiting.getOrDefault(waiting, List.of())) {
                visits.ask(client.link, () -> {
                    ClientMatch match = ClientMatch.of(client, filter);
                    if (match == ClientMatch.NONE) {
                        return Optional.empty();
                    }
                    action.accept(client, match);
                    return Optional.of(match);
                });
            }
            visits.await();
        }
        return visits.await();
    }
}
