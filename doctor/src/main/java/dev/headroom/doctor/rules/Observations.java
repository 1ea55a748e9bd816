package dev.headroom.doctor.rules;

import static dev.headroom.doctor.finding.Wording.count;

import dev.headroom.doctor.finding.HealthCheck;
import dev.headroom.doctor.sample.PoolerSample;
import dev.headroom.doctor.sample.Sample;
import dev.headroom.doctor.sample.ServerSample;
import java.util.EnumMap;
import java.util.Map;

/** The questions that a window answers. Only a source that answered in the latest sample can speak for the present. */
final class Observations {
    private Observations() {}

    static Map<HealthCheck, String> of(Window window) {
        Map<HealthCheck, String> seen = new EnumMap<>(HealthCheck.class);
        if (window.samples.isEmpty()) {
            return seen;
        }
        Sample latest = window.samples.get(window.samples.size() - 1);
        if (latest.pooler() != null && window.poolers.size() > 1) {
            boolean waited = window.poolers.stream().anyMatch(pooler -> pooler.waiting() > 0);
            seen.put(
                    HealthCheck.ENOUGH_CONNECTIONS,
                    waited
                            ? "Requests waited in the pooler, but briefly or rarely."
                            : "No request was seen to wait for a pool.");
            long queries = window.queriesOfLate();
            if (queries > 0) {
                seen.put(HealthCheck.SERVER_ANSWERS, "The server is answering the pooler's clients.");
            }
        }
        ServerSample fullest = window.fullestServer();
        if (latest.server() != null && fullest != null) {
            String room = "The server answers, and had at most "
                    + fullest.sessions().size() + " of its " + count(fullest.usable(), "connection") + " in use.";
            seen.put(HealthCheck.SERVER_ANSWERS, room);
            if (window.poolers.isEmpty()) {
                seen.put(HealthCheck.ENOUGH_CONNECTIONS, room);
            }
        }
        PoolerSample pooler = latest.pooler();
        if (pooler != null && !pooler.servers().isEmpty()) {
            seen.computeIfPresent(
                    HealthCheck.SERVER_ANSWERS,
                    (check, said) -> said + " " + String.join(" ", ReplicaRules.describe(pooler)));
        }
        return seen;
    }
}
