package dev.headroom.proxy.dashboard;

import dev.headroom.core.settings.FleetSettings;
import dev.headroom.proxy.console.Version;
import dev.headroom.proxy.http.Reply;
import dev.headroom.proxy.http.Site;
import dev.headroom.proxy.relay.Relay;
import dev.headroom.proxy.relay.survey.RunningTotals;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Samples the proxy, and serves the page and its data.
 *
 * <p>A request only reads the last sample, so any number of open pages cost the pools as much as one. The doctor has a
 * thread of its own, so that a server that is slow to answer leaves no hole in the charts.
 */
public final class Dashboard {
    private final Relay relay;
    private final Sampler sampler;
    private final Consultation consultation;
    private final Attention attention = new Attention();
    private final String run = Long.toHexString(ThreadLocalRandom.current().nextLong());

    private volatile Sampler.Look look;
    private volatile Consultation.@Nullable Opinion opinion;

    private Dashboard(Relay relay, RunningTotals books) {
        this.relay = relay;
        sampler = new Sampler(relay, books);
        consultation = new Consultation(relay);
        look = sampler.look(false);
    }

    /** It samples until the site closes. */
    public static void addTo(Site site, Relay relay, RunningTotals books) {
        Dashboard dashboard = new Dashboard(relay, books);
        Assets.addTo(site);
        site.add("/dashboard/state", dashboard::serve);
        for (Routine routine : List.of(
                new Routine("headroom-sampler", () -> {}, dashboard::sample, relay.exit()::hasBegun),
                new Routine("headroom-doctor", dashboard::lookAtServer, dashboard::consult, relay.exit()::hasBegun))) {
            site.onClose(routine::stop);
            routine.start();
        }
    }

    private void sample() {
        look = sampler.look(attention.isPaid());
    }

    private void lookAtServer() {
        consultation.lookAtServer(attention.isPaid());
    }

    private void consult() throws IOException {
        opinion = consultation.consult();
    }

    private Reply serve(Map<String, List<String>> query) {
        long after;
        try {
            after = Long.parseLong(query.getOrDefault("after", List.of("-1")).get(0));
        } catch (NumberFormatException e) {
            return Reply.line(400, "after must be the time of a point, which is a whole number.");
        }
        attention.pay();
        return Reply.ok(
                "application/json",
                state(query.getOrDefault("tenant", List.of()), after).toJson());
    }

    private State state(List<String> tenant, long after) {
        Sampler.Look latest = look;
        Shortlist.Entry charted = latest.tenants().stream()
                .filter(entry -> tenant.contains(entry.id))
                .findFirst()
                .orElse(null);
        if (charted != null) {
            charted.attention.pay();
        }
        long at = latest.now().at();
        boolean hasFleet =
                relay.config().source().settings().find(FleetSettings.BUDGET).isPresent();
        return new State(
                run,
                Version.own(),
                Math.max(0, sampler.clock() - at),
                Series.LENGTH.toMillis(),
                latest.now(),
                latest.queriesPerSecond(),
                latest.total().refused(),
                latest.process().clients(),
                latest.process().backends(),
                charted == null ? null : charted.pool.name(),
                (charted == null ? latest.total() : charted.series).between(after, at),
                latest.loadedTenants(),
                latest.tenants().stream().map(State.Tenant::of).toList(),
                latest.holders(),
                hasFleet ? Shares.of(relay.fleetStanding()) : null,
                opinion);
    }
}
