package dev.headroom.doctor.rules;

import static dev.headroom.doctor.finding.Words.list;

import dev.headroom.doctor.finding.Diagnosis;
import dev.headroom.doctor.finding.Finding;
import dev.headroom.doctor.finding.Finding.Kind;
import dev.headroom.doctor.finding.Finding.Severity;
import dev.headroom.doctor.finding.Gap;
import dev.headroom.doctor.finding.Trend;
import dev.headroom.doctor.sample.PoolerSample;
import dev.headroom.doctor.sample.Sample;
import dev.headroom.doctor.sample.Totals;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Applies every rule to a window, and sees to it that one fault makes one finding. */
public final class Rules {
    static final String SEE_THE_SHORTAGE =
            "Left alone, it ends in timeouts. The pool's other finding says what to change.";

    /** With thousands of tenants short at once, the worst of them tell the story. */
    private static final int MOST_EXAMINED = 50;

    private final Window window;
    private final List<Finding> findings = new ArrayList<>();
    private final List<Gap> gaps = new ArrayList<>();

    private Rules(Window window) {
        this.window = window;
    }

    /** Both lists are oldest first. */
    public static Diagnosis apply(List<Sample> recent, List<Totals> earlier) {
        Window window = new Window(recent, earlier);
        Rules rules = new Rules(window);
        PoolerSample pooler = window.pooler();
        if (pooler != null) {
            rules.examinePools();
            rules.addUnlessExplained(new PoolerLimits(window, pooler).find());
        }
        if (!window.servers.isEmpty()) {
            rules.addUnlessExplained(ServerLimits.near(window));
            rules.addUnlessExplained(ServerAlone.find(window.servers));
        }
        rules.gaps.addAll(Blindness.of(window));
        rules.findings.sort(Comparator.comparing(Finding::severity));
        return new Diagnosis(List.copyOf(rules.findings), List.copyOf(rules.gaps));
    }

    private void examinePools() {
        List<Queue> queues = new ArrayList<>();
        List<Queue> unexplained = new ArrayList<>();
        Queue.in(window).forEach(queue -> (queue.moments.isEmpty() ? unexplained : queues).add(queue));
        unexplained.stream().findFirst().map(Blindness::betweenSamples).ifPresent(gaps::add);
        queues.sort(Comparator.comparingLong(queue -> -queue.distress()));
        List<Queue> worst = queues.subList(0, Math.min(MOST_EXAMINED, queues.size()));
        addAlikeAsOne(worst.stream()
                .filter(Queue::isShort)
                .map(queue -> cause(queue).toFinding(Severity.SHORT, queue.name(), queue.evidence()))
                .toList());
        addAlikeAsOne(worst.stream()
                .filter(queue -> queue.limit() != Limit.CONNECTING)
                .flatMap(queue -> window.growth(queue.id.database()).stream()
                        .filter(trend -> trend.isGradual() || !queue.isShort())
                        .map(trend -> growing(queue, trend)))
                .toList());
        if (queues.size() > worst.size()) {
            gaps.add(Blindness.leftOut(queues.size() - worst.size()));
        }
    }

    private Cause cause(Queue queue) {
        PoolCauses causes = new PoolCauses(queue);
        if (causes.isElsewhere()) {
            gaps.add(Blindness.elsewhere(queue));
        }
        return causes.find();
    }

    static String growing(String queue) {
        return "The share of time spent waiting for " + queue + " is growing.";
    }

    private Finding growing(Queue queue, Trend trend) {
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
            alike.computeIfAbsent(List.of(finding.kind(), settings), key -> new ArrayList<>())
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

    /** A pool's finding says more of a fault than what is seen of it from further off. */
    private void addUnlessExplained(List<Finding> further) {
        Set<Kind> explained = Set.copyOf(findings.stream().map(Finding::kind).toList());
        further.stream().filter(finding -> !explained.contains(finding.kind())).forEach(findings::add);
    }
}
