package dev.headroom.doctor.report;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import dev.headroom.core.report.TerminalText;
import dev.headroom.doctor.DoctorResult;
import dev.headroom.doctor.DoctorResult.Episode;
import dev.headroom.doctor.Peak;
import dev.headroom.doctor.finding.Finding;
import dev.headroom.doctor.finding.Trend.Part;
import dev.headroom.doctor.sample.FleetSample;
import dev.headroom.doctor.sample.PoolSample;
import dev.headroom.doctor.trace.Checkout;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** A result for programs. What is not known, or has no bound, is null. */
public final class JsonReport {
    private static final Gson GSON = new GsonBuilder()
            .serializeNulls()
            .disableHtmlEscaping()
            .setPrettyPrinting()
            .create();

    private JsonReport() {}

    public static String of(DoctorResult outcome) {
        JsonObject json = new JsonObject();
        json.addProperty("verdict", id(outcome.diagnosis().verdict()));
        json.addProperty("exit_code", outcome.diagnosis().verdict().exitCode());
        json.addProperty("summary", Headline.of(outcome));
        json.add("findings", array(outcome.diagnosis().findings(), finding -> finding(finding, outcome)));
        json.add("seen", GSON.toJsonTree(outcome.diagnosis().grounds()));
        json.add("not_seen", GSON.toJsonTree(outcome.diagnosis().unseen()));
        json.add("pools", array(outcome.pools(), JsonReport::pool));
        json.add("limits", array(outcome.limits(), JsonReport::peak));
        json.add("fleets", array(outcome.fleets(), JsonReport::fleet));
        json.add("checkouts", array(outcome.checkouts(), JsonReport::checkout));
        json.add("sources", GSON.toJsonTree(outcome.sources()));
        json.addProperty("samples", outcome.samples());
        json.addProperty("seconds", seconds(outcome.span()));
        return TerminalText.printable(GSON.toJson(json));
    }

    private static String id(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    private static double seconds(Duration time) {
        return time.toMillis() / 1000.0;
    }

    private static double share(Part part) {
        return Math.round(part.share() * 1000) / 1000.0;
    }

    private static <T> JsonArray array(List<T> items, Function<T, JsonObject> writer) {
        JsonArray array = new JsonArray();
        items.forEach(item -> array.add(writer.apply(item)));
        return array;
    }

    private static JsonObject finding(Finding finding, DoctorResult outcome) {
        JsonObject json = GSON.toJsonTree(finding).getAsJsonObject();
        json.addProperty("kind", id(finding.kind()));
        json.addProperty("severity", id(finding.severity()));
        Episode episode = outcome.episodes().get(finding);
        json.addProperty("from", episode == null ? null : episode.from().toString());
        json.addProperty(
                "until",
                episode == null || !episode.over() ? null : episode.until().toString());
        return json;
    }

    private static JsonObject peak(Peak peak) {
        JsonObject json = new JsonObject();
        json.addProperty("name", peak.name());
        json.addProperty("peak", peak.used());
        json.addProperty("limit", peak.limit() == PoolSample.UNLIMITED ? null : peak.limit());
        json.addProperty("at", peak.at().toString());
        return json;
    }

    private static JsonObject pool(Peak peak) {
        JsonObject json = peak(peak);
        Part traffic = peak.traffic();
        json.addProperty("waiting", peak.waiting());
        json.addProperty("longest_wait_seconds", seconds(peak.longestWait()));
        json.addProperty("wait_share", traffic == null || traffic.requests() == 0 ? null : share(traffic));
        return json;
    }

    private static JsonObject fleet(FleetSample fleet) {
        JsonObject json = new JsonObject();
        json.addProperty("name", fleet.name());
        json.addProperty("budget", fleet.budget().limit());
        json.addProperty("auto", fleet.budget().auto());
        json.addProperty("connections", fleet.budget().connections());
        json.add("instances", array(fleet.instances(), JsonReport::instance));
        return json;
    }

    private static JsonObject instance(FleetSample.Instance instance) {
        JsonObject json = new JsonObject();
        json.addProperty("pid", instance.pid());
        json.addProperty("role", instance.role());
        json.addProperty("open", instance.notice().open());
        json.addProperty("share", instance.share());
        json.addProperty("wanted", instance.notice().wanted());
        return json;
    }

    private static JsonObject checkout(Checkout checkout) {
        JsonObject json = new JsonObject();
        json.addProperty("service", checkout.service());
        json.addProperty("requests", checkout.whole().requests());
        json.addProperty("wait_share", share(checkout.whole()));
        json.addProperty("longest_wait_seconds", seconds(checkout.longest()));
        json.addProperty("trend", Headline.trend(checkout.trend()));
        json.addProperty("seconds", seconds(checkout.trend().span()));
        JsonArray timeline = new JsonArray();
        checkout.timeline().forEach(part -> timeline.add(part.requests() == 0 ? null : share(part)));
        json.add("timeline", timeline);
        return json;
    }
}
