package dev.headroom.proxy.monitoring;

import static dev.headroom.core.metrics.Metric.counter;
import static dev.headroom.core.metrics.Metric.gauge;

import dev.headroom.core.admission.Pool;
import dev.headroom.core.metrics.FleetMetrics;
import dev.headroom.core.metrics.Metric;
import dev.headroom.core.metrics.PoolMetrics;
import dev.headroom.core.metrics.ReplicaMetrics;
import dev.headroom.core.metrics.Sink;
import dev.headroom.core.metrics.TenantTotals;
import dev.headroom.core.settings.PoolSettings;
import dev.headroom.proxy.admin.ProxyStatus;
import dev.headroom.proxy.io.ClientMemory;
import dev.headroom.proxy.pool.Pin;
import dev.headroom.proxy.pool.PooledConnection;
import dev.headroom.proxy.pool.ServerPool;
import dev.headroom.proxy.pool.Tenant;
import dev.headroom.proxy.pool.Tenants;
import dev.headroom.proxy.server.CredentialMetrics;
import dev.headroom.proxy.server.Dialer;
import dev.headroom.proxy.session.ClientLimit;
import dev.headroom.proxy.session.Clients;
import dev.headroom.proxy.stats.Counter;
import dev.headroom.proxy.stats.Totals;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** The shared metrics, and those that only the proxy has. A scrape asks nothing of the event loops. */
final class ProxyMetrics implements Page {
    private static final Metric CLIENTS = gauge("proxy.clients", "Clients that are connected.");
    private static final Metric MAX_CLIENTS = gauge("proxy.max.clients", "Clients that may be connected.");
    private static final Metric CLIENT_REFUSALS =
            counter("proxy.client.refusals", "Clients that were turned away at a limit on their number.", "limit");
    private static final Metric LOGIN_FAILURES =
            counter("proxy.login.failures", "Clients that could not prove who they are, or that no rule lets in.");
    private static final Metric MEMORY = gauge("proxy.client.memory.bytes", "Memory that clients hold together.");
    private static final Metric MAX_MEMORY =
            gauge("proxy.max.client.memory.bytes", "Memory that clients may hold together.");
    private static final Metric PINS =
            gauge("proxy.pins", "Connections that stay with a client between transactions, by reason.", "reason");
    private static final Metric TRANSACTIONS = counter("proxy.transactions", "Transactions that have ended.");
    private static final Metric QUERIES = counter("proxy.queries", "Requests that were answered.");
    private static final Metric BYTES = counter("proxy.bytes", "Bytes from and to clients.", "direction");
    private static final Metric BATCHED_READS = counter("proxy.batched.reads", "Reads that went through a batch.");
    private static final Metric SHARED_READS =
            counter("proxy.shared.reads", "Batched reads that shared a connection with another client's.");

    private static final Metric SHARED_PLAN_RUNS =
            counter("proxy.shared.plan.runs", "Statements that ran by a plan that the proxy had prepared for them.");

    private final ProxyStatus status;
    private final Dialer dialer;
    private final Tenants tenants;
    private final Clients clients;
    private final LongAdder loginFailures;
    private final ClientMemory memory;
    /** The pools' totals, which outlast their tenants. */
    private final TenantTotals<PooledConnection> totals;

    ProxyMetrics(
            ProxyStatus status,
            Dialer dialer,
            Tenants tenants,
            Clients clients,
            LongAdder loginFailures,
            ClientMemory memory) {
        this.status = status;
        this.dialer = dialer;
        this.tenants = tenants;
        this.clients = clients;
        this.loginFailures = loginFailures;
        this.memory = memory;
        totals = new TenantTotals<>(
                status.config().source().settings().get(PoolSettings.METRICS_MAX_TENANTS), ProxyMetrics::kindOf);
        tenants.admission.watch(totals, System.nanoTime());
    }

    /** With a pool for each role there is no telling how many the default tenant has, so they count as named, as do those on replicas. */
    private static TenantTotals.Kind kindOf(Pool<PooledConnection> pool) {
        Tenant tenant = ServerPool.of(pool).tenant;
        return tenant.route().defaultTenant() && tenant.id.role() == null && tenant.id.replica() == null
                ? TenantTotals.Kind.DEFAULT
                : TenantTotals.Kind.NAMED;
    }

    @Override
    public Reply get(Map<String, List<String>> query) {
        ByteBuf page = Unpooled.directBuffer();
        try {
            read(new Exposition(page));
            return Reply.once(Exposition.CONTENT_TYPE, page.retain());
        } finally {
            page.release();
        }
    }

    private void read(Sink sink) {
        PoolMetrics.read(tenants.admission, totals, sink);
        if (tenants.fleet != null) {
            FleetMetrics.read(tenants.fleet.fleetStatus(), sink);
        }
        ReplicaMetrics.read(tenants.serverReads(), sink);
        QueryMetrics.read(clients.queries.statistics, clients.queries.throttles, sink, System.nanoTime());
        sink.count(CLIENTS, clients.all().size());
        sink.limit(MAX_CLIENTS, clients.limit());
        sink.count(LOGIN_FAILURES, loginFailures.sum());
        CredentialMetrics.read(dialer, sink);
        for (ClientLimit limit : ClientLimit.values()) {
            sink.count(CLIENT_REFUSALS, clients.turnedAway(limit), limit);
        }
        sink.count(MEMORY, memory.used());
        sink.count(MAX_MEMORY, status.config().clients().maxMemoryBytes());
        Map<Pin, Integer> pins = status.pins();
        for (Pin pin : Pin.values()) {
            sink.count(PINS, pins.getOrDefault(pin, 0), pin);
        }
        Totals traffic = clients.statistics.total();
        sink.count(TRANSACTIONS, traffic.get(Counter.TRANSACTIONS));
        sink.count(QUERIES, traffic.get(Counter.QUERIES));
        sink.count(BYTES, traffic.get(Counter.BYTES_RECEIVED), "received");
        sink.count(BYTES, traffic.get(Counter.BYTES_SENT), "sent");
        sink.count(BATCHED_READS, traffic.get(Counter.BATCHED_READS));
        sink.count(SHARED_READS, traffic.get(Counter.SHARED_READS));
        sink.count(SHARED_PLAN_RUNS, traffic.get(Counter.SHARED_PLAN_RUNS));
    }
}
