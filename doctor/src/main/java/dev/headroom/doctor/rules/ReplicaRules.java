package dev.headroom.doctor.rules;

import static dev.headroom.doctor.finding.Wording.percent;
import static dev.headroom.doctor.finding.Wording.sentence;
import static dev.headroom.doctor.finding.Wording.time;

import dev.headroom.core.replicas.ReplicaState;
import dev.headroom.core.replicas.ServerReads;
import dev.headroom.doctor.finding.Finding;
import dev.headroom.doctor.sample.PoolerSample;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** A replica that gets no reads. No client notices that, until the primary is short of room for them. */
final class ReplicaRules {
    private ReplicaRules() {}

    /** Lag comes and goes, so only a state that is in most samples counts. */
    static List<Finding> find(Window window, PoolerSample latest) {
        return latest.servers().stream()
                .filter(server -> server.state() != ReplicaState.SERVING && server.state() != ReplicaState.UNKNOWN)
                .filter(server -> 2 * samplesLike(server, window) > window.poolers.size())
                .map(server -> finding(server, latest))
                .toList();
    }

    private static long samplesLike(ServerReads server, Window window) {
        return window.poolers.stream()
                .filter(pooler -> pooler.servers().stream()
                        .anyMatch(other -> other.server().equals(server.server()) && other.state() == server.state()))
                .count();
    }

    private static Finding finding(ServerReads server, PoolerSample latest) {
        List<String> evidence = new ArrayList<>();
        if (!server.detail().isEmpty()) {
            evidence.add("The reason: " + sentence(server.detail()));
        }
        evidence.addAll(describe(latest));
        return new Finding(
                Finding.Kind.REPLICA_UNUSED,
                Finding.Severity.WARNING,
                "server " + server.server(),
                server.role() == ServerReads.Role.PRIMARY
                        ? "All reads stay on the primary " + server.server() + ", which gives no position in its WAL."
                        : server.state() == ReplicaState.LAGGING
                                ? "The replica " + server.server() + " is too far behind for current reads."
                                : "The server " + server.server() + " gets no reads.",
                evidence,
                advice(server.state()),
                List.of());
    }

    private static String advice(ReplicaState state) {
        return switch (state) {
            case LAGGING ->
                "Check that its replay is neither paused nor delayed, and that no long query holds it up. Reads that can do"
                        + " with older data may say so with max_staleness.";
            case AHEAD -> "Check the primary's synchronous standbys, for which its commits are waiting.";
            case OTHER_SETTINGS -> "Give those settings the primary's values in its configuration.";
            case OTHER_TIMELINE ->
                "Have it follow the primary. If it does, grant pg_read_all_stats to the role, or run CHECKPOINT on the"
                        + " primary and then on it, so that its timeline shows.";
            case OTHER_CLUSTER, NOT_A_STANDBY -> "Make it a standby of the primary, or take it off the list of hosts.";
            case NO_POSITIONS ->
                "Let the role call the function that the error names. Where the service has no such positions, as on Aurora,"
                        + " turn read_from_replicas off.";
            case UNREACHABLE, SERVING, UNKNOWN -> "Check that it is running, and that it takes the pooler's logins.";
        };
    }

    /** A sentence for each server. */
    static List<String> describe(PoolerSample pooler) {
        return pooler.servers().stream().map(ReplicaRules::describe).toList();
    }

    private static String describe(ServerReads server) {
        Duration lag = server.lag();
        String role = server.role() == ServerReads.Role.UNKNOWN
                ? "server"
                : server.role().name().toLowerCase(Locale.ROOT);
        return "The " + role + " " + server.server()
                + (lag == null || lag.isZero() ? "" : " is " + time(lag) + " behind, and") + " answers "
                + percent(server.share()) + " of the reads.";
    }
}
