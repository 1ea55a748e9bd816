package dev.headroom.proxy.monitoring;

import dev.headroom.proxy.admin.Administration;
import dev.headroom.proxy.admin.ProxyStatus;
import dev.headroom.proxy.admin.Version;
import dev.headroom.proxy.pool.Tenants;
import dev.headroom.proxy.server.Dialer;
import dev.headroom.proxy.stats.Statistics;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Samples the proxy, and serves the page and its data.
 *
 * <p>A request only reads the last sample, so any number of open pages cost the pools as much as one. The doctor has a
 * thread of its own, so that a server that is slow to answer leaves no hole in the charts.
 */
final class Dashboard {
    /** An older diagnosis is withheld: the doctor is stuck or failing, and its last word may no longer hold. */
    private static final Duration FRESH = Duration.ofSeconds(12);

    private record Dated(DoctorInput.Result result, long at) {}

    private final Tenants tenants;
    private final BooleanSupplier stopping;
    private final Sampler sampler;
    private final DoctorInput doctor;
    private final OpenPages openPages = new OpenPages();
    private final String run = Long.toHexString(ThreadLocalRandom.current().nextLong());

    private volatile Sampler.Look look;
    private volatile @Nullable Dated diagnosis;

    Dashboard(Administration admin, Dialer dialer, Tenants tenants, Statistics statistics) {
        ProxyStatus status = admin.status;
        this.tenants = tenants;
        stopping = admin.shutdown::hasBegun;
        sampler = new Sampler(status, admin.queries, tenants, statistics);
        doctor = new DoctorInput(
                admin.tables(),
                new ServerWatch(
                        tenants, new Servers(status, tenants), new Reachability(dialer, tenants.fleet != null)));
        look = sampler.look(false);
    }

    /** It samples until the site closes. */
    void addTo(Site site) {
        Assets.addTo(site);
        site.add("/dashboard/state", this::serve);
        for (PeriodicThread thread : List.of(
                new PeriodicThread("headroom-sampler", () -> {}, this::sample, stopping),
                new PeriodicThread("headroom-doctor", this::lookAtServer, this::diagnose, stopping))) {
            site.onClose(thread::stop);
            thread.start();
        }
    }

    private void sample() {
        look = sampler.look(openPages.areAny());
    }

    private void lookAtServer() {
        doctor.lookAtServer(openPages.areAny());
    }

    private void diagnose() throws IOException {
        diagnosis = new Dated(doctor.diagnose(), System.nanoTime());
    }

    private Reply serve(Map<String, List<String>> query) {
        long after;
        long until;
        try {
            after = time(query, "after", -1);
            until = time(query, "until", Long.MAX_VALUE);
        } catch (NumberFormatException e) {
            return Reply.line(400, "after and until must be times of points, which are whole numbers.");
        }
        openPages.heardFromOne();
        String tenant =
                query.getOrDefault("tenant", List.of()).stream().findFirst().orElse(null);
        if (tenant != null) {
            sampler.choose(tenant);
        }
        return Reply.ok("application/json", state(tenant, after, until).toJson());
    }

    private static long time(Map<String, List<String>> query, String name, long otherwise) {
        List<String> values = query.get(name);
        return values == null ? otherwise : Long.parseLong(values.get(0));
    }

    private PageData state(@Nullable String tenant, long after, long until) {
        Sampler.Look latest = look;
        Dated dated = diagnosis;
        long at = latest.now().at();
        Optional<Series> charted = tenant == null
                ? Optional.of(latest.total())
                : latest.tenants().stream()
                        .filter(entry -> entry.name().equals(tenant))
                        .map(ChartedTenants.Entry::series)
                        .findFirst();
        return new PageData(
                run,
                Version.own(),
                Math.max(0, sampler.clock() - at),
                Series.LENGTH.toMillis(),
                latest.now(),
                latest.queriesPerSecond(),
                latest.total().sum(Point::refusedRequests),
                latest.total().sum(Point::turnedAway),
                latest.process().clients(),
                latest.process().backends(),
                latest.runningLimits(),
                latest.servers(),
                charted.map(series -> series.between(after, Math.min(until, at)))
                        .orElse(List.of()),
                latest.loadedTenants(),
                latest.tenants().stream()
                        .filter(entry -> entry.busiest() || entry.name().equals(tenant))
                        .map(PageData.Tenant::of)
                        .toList(),
                latest.holders(),
                latest.queries(),
                tenants.fleet == null ? null : Shares.of(tenants.fleet.fleetStatus()),
                dated == null || System.nanoTime() - dated.at > FRESH.toNanos() ? null : dated.result);
    }
}
