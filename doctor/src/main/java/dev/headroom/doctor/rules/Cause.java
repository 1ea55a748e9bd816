package dev.headroom.doctor.rules;

import dev.headroom.doctor.finding.Change;
import dev.headroom.doctor.finding.Finding;
import dev.headroom.doctor.finding.Finding.Kind;
import dev.headroom.doctor.finding.Finding.Severity;
import java.util.List;
import java.util.stream.Stream;

/** Why requests wait, whether or not they wait enough yet for it to be a finding. */
record Cause(Kind kind, String summary, List<String> evidence, String advice, List<Change> changes) {
    /** {@code symptoms} is the evidence that there is anything to explain. */
    Finding toFinding(Severity severity, String queue, List<String> symptoms) {
        List<String> all = Stream.concat(symptoms.stream(), evidence.stream()).toList();
        return new Finding(kind, severity, queue, summary, all, advice, changes);
    }
}
