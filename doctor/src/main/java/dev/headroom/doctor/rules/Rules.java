package dev.headroom.doctor.rules;

import static dev.headroom.doctor.finding.Wording.count;
import static dev.headroom.doctor.finding.Wording.list;

import dev.headroom.core.admission.OpenFailure;
import dev.headroom.doctor.finding.Audience;
import dev.headroom.doctor.finding.Diagnosis;
import dev.headroom.doctor.finding.Finding;
import dev.headroom.doctor.finding.Finding.Kind;
import dev.headroom.doctor.finding.Finding.Severity;
import dev.headroom.doctor.finding.Gap;
import dev.headroom.doctor.finding.Trend;
import dev.headroom.doctor.sample.ConnectError;
import dev.headroom.doctor.sample.PoolId;
import dev.headroom.doctor.sample.PoolerSample;
import dev.headroom.doctor.sample.PoolerTotals;
import dev.headroom.doctor.sample.Sample;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Applies every rule to a window, and sees to it that one fault makes one finding. */
public final class Rules {
    static final String SEE_THE_SHORTAGE =
            "Left alone, it ends in timeouts. The pool's other finding says what to change.";

    /** With thousands of tenants short at once, the worst of them tell the story. */
    private static final int MOST_EXAMINED = 50;

    private final Window window;
    private final GapRules gapRules;
    private final List<Finding> findings = new ArrayList<>();
    private final List<Gap> gaps = new ArrayList<>();
    private final Map<PoolId, ConnectError> connectErrors;

    private Rules(Window window, Audience audience) {
        this.window = window;
        gapRules = new GapRules(audience);
        connectErrors = ConnectRules.errors(window);
    }

    /** Both lists are oldest first. */
    public static Diagnosis apply(List<Sample> recent, List<PoolerTotals> earlier, Audience audience) {
        return new Rules(new Window(recent, earlier), audience).apply();
    }

    private Diagnosis apply() {
        PoolerSample pooler = window.pooler();
        List<FleetRules> fleets = FleetRules.in(window);
        if (pooler != null) {
            ConnectRules.fleetOutOfTouch(window, pooler).ifPresent(findings::add);
            examinePools();
            addUnlessExplained(new PoolerLimitRules(window, pooler).find());
            findings.addAll(ReplicaRules.find(window, pooler));
        }
        addUnlessExplained(
                fleets.stream().flatMap(fleet -> fleet.find().stream()).toList());
        if (!window.servers.isEmpty()) {
            addUnlessExplained(ServerLimitRules.near(window));
            addUnlessExplained(ServerOnlyRules.find(window.servers));
        }
        fleets.forEach(fleet -> gaps.addAll(fleet.gaps()));
        gaps.addAll(gapRules.of(window));
        findings.sort(Comparator.comparing(Finding::severity));
        return new Diagnosis(List.copyOf(findings), List.copyOf(gaps), Observations.of(window));
    }

    private void examinePools() {
        Collection<PoolQueue> all = PoolQueue.in(window);
        List<PoolQueue> queues = all.stream()
                .filter(queue -> !queue.moments.isEmpty())
                .sorted(Comparator.comparing((PoolQueue queue) -> !queue.isShort())
                        .thenComparingLong(queue -> -queue.distress()))
                .toList();
        List<PoolQueue> worst = queues.subList(0, Math.min(MOST_EXAMINED, queues.size()));
        List<Finding> shortages = new ArrayList<>(worst.stream()
                .filter(PoolQueue::isShort)
                .map(queue -> cause(queue).toFinding(Severity.SHORT, queue.name(), queue.evidence()))
                .toList());
        shortages.addAll(withoutAQueue(all));
        shortages.sort(Comparator.comparing(Finding::severity));
        addAlikeAsOne(shortages);
        addAlikeAsOne(worst.stream()
                .filter(queue -> queue.limit() != BlockingLimit.CONNECTING)
                .flatMap(queue -> window.increase(queue.id.database()).stream()
                        .filter(trend -> trend.isGradual() || !queue.isShort())
                        .map(trend -> growing(queue, trend)))
                .toList());
        queues.stream()
                .filter(queue -> !queue.isShort() && queue.stands())
                .findFirst()
                .map(GapRules::atNoLimit)
                .ifPresent(gaps::add);
        if (queues.size() > worst.size()) {
            gaps.add(GapRules.leftOut(queues.size() - worst.size()));
        }
    }

    /** The pools that cannot connect or that refuse requests, though no sample caught a shortage at them. */
    private List<Finding> withoutAQueue(Collection<PoolQueue> queues) {
        Map<PoolId, ConnectError> errors = new LinkedHashMap<>(connectErrors);
        if (ServerLimitRules.near(window).stream().anyMatch(finding -> finding.severity() == Severity.SHORT)) {
            // That finding can say which limit it is.
            errors.values().removeIf(error -> error.kind() == OpenFailure.SERVER_FULL);
        }
        List<Finding> found = new ArrayList<>();
        for (PoolQueue queue : queues) {
            ConnectError error = errors.remove(queue.id);
            if (!queue.moments.isEmpty() && queue.isShort()) {
                continue;
            }
            if (error != null) {
                found.add(ConnectRules.finding(error, queue.refused));
            } else if (queue.refused > 0) {
                found.add(refusedBetweenSamples(queue));
            }
        }
        errors.values().forEach(error -> found.add(ConnectRules.finding(error, 0)));
        return found;
    }

    private static Finding refusedBetweenSamples(PoolQueue queue) {
        return new Finding(
                Kind.REFUSED,
                Severity.SHORT,
                queue.name(),
                "The " + queue.name() + " refused " + count(queue.refused, "request") + ".",
                List.of("Nobody was waiting when the samples were taken, so they do not show why."),
                "The error that the clients got names the cause, and so does the pooler's log.",
                List.of());
    }

    private Cause cause(PoolQueue queue) {
        ConnectError error = connectErrors.get(queue.id);
        if (error != null && queue.limit() == BlockingLimit.CONNECTING) {
            return ConnectRules.cause(error);
        }
        PoolCauses causes = new PoolCauses(queue);
        if (causes.isElsewhere()) {
            gaps.add(gapRules.elsewhere(queue));
        }
        return causes.find();
    }

    static String growing(String queue) {
        return "The share of time spent waiting for " + queue + " is growing.";
    }

    private Finding growing(PoolQueue queue, Trend trend) {
        String summary = growing(queue.name());
        if (queue.isShort()) {
            return new Cause(Kind.WAIT_GROWING, summary, List.of(trend.evidence()), SEE_THE_SHORTAGE, List.of())
                    .toFinding(Severity.WARNING, queue.name(), List.of());
        }
        Cause cause = cause(queue);
        return new Cause(Kind.WAIT_GROWING, summary, cause.evidence(), cause.advice(), cause.changes())
                .toFinding(Severity.WARNING, queue.name(), List.of(trend.evidence(), cause.summary()));
    }

    /** Findings of one kind that are about one setting become the first of them, which names the others. */
    private void addAlikeAsOne(List<Finding> worstFirst) {
        Map<List<Object>, List<Finding>> alike = new LinkedHashMap<>();
        for (Finding finding : worstFirst) {
            List<String> settings = finding.changes().stream()
                    .limit(1)
                    .map(change -> change.setting() + change.place())
                    .toList();
            alike.computeIfAbsent(List.of(finding.kind(), finding.severity(), settings), key -> new ArrayList<>())
                    .add(finding);
        }
        for (List<Finding> group : alike.values()) {
            Finding first = group.get(0);
            List<String> evidence = new ArrayList<>(first.evidence());
            if (group.size() > 1) {
                evidence.add("The same goes for "
                        + list(group.stream().skip(1).map(Finding::queue).toList()) + ".");
            }
            findings.add(new Finding(
                    first.kind(),
                    first.severity(),
                    first.queue(),
                    first.summary(),
                    evidence,
                    first.advice(),
                    first.changes()));
        }
    }

    /** A pool's finding says more of a fault than what is seen of it from further off, unless that is graver. */
    private void addUnlessExplained(List<Finding> further) {
        List<Finding> nearer = List.copyOf(findings);
        for (Finding finding : further) {
            if (nearer.stream()
                    .noneMatch(other ->
                            other.kind() == finding.kind() && other.severity().compareTo(finding.severity()) <= 0)) {
                findings.removeIf(other -> other.kind() == finding.kind() && nearer.contains(other));
                findings.add(finding);
            }
        }
    }
}
