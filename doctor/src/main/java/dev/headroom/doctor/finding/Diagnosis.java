package dev.headroom.doctor.finding;

import dev.headroom.doctor.finding.Finding.Severity;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** What is wrong, gravest first, and what could not be seen. */
public record Diagnosis(List<Finding> findings, List<Gap> gaps) {
    public enum Verdict {
        HEALTHY(0),
        AT_RISK(1),
        SHORT(1),
        CANNOT_TELL(3);

        private final int exitCode;

        Verdict(int exitCode) {
            this.exitCode = exitCode;
        }

        public int exitCode() {
            return exitCode;
        }
    }

    /** Both together, in the usual order. */
    public Diagnosis plus(Diagnosis other) {
        return new Diagnosis(
                Stream.concat(findings.stream(), other.findings.stream())
                        .sorted(Comparator.comparing(Finding::severity))
                        .toList(),
                Stream.concat(gaps.stream(), other.gaps.stream())
                        .sorted(Comparator.comparing(gap -> !gap.matters()))
                        .toList());
    }

    public Verdict verdict() {
        if (findings.isEmpty()) {
            return gaps.stream().anyMatch(Gap::matters) ? Verdict.CANNOT_TELL : Verdict.HEALTHY;
        }
        return findings.stream().anyMatch(finding -> finding.severity() == Severity.SHORT)
                ? Verdict.SHORT
                : Verdict.AT_RISK;
    }
}
