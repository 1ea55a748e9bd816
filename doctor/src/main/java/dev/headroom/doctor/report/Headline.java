package dev.headroom.doctor.report;

import static dev.headroom.doctor.finding.Wording.count;
import static dev.headroom.doctor.finding.Wording.percent;

import dev.headroom.doctor.DoctorResult;
import dev.headroom.doctor.finding.Finding;
import dev.headroom.doctor.finding.Gap;
import dev.headroom.doctor.finding.Trend;
import java.util.List;

/** A result in one sentence. */
final class Headline {
    private Headline() {}

    static String of(DoctorResult outcome) {
        List<Finding> findings = outcome.diagnosis().findings();
        if (!findings.isEmpty()) {
            String summary = findings.get(0).summary();
            return Character.toLowerCase(summary.charAt(0))
                    + summary.substring(1)
                    + (findings.size() > 1 ? " That is one of " + count(findings.size(), "finding") + "." : "");
        }
        long unseen = outcome.diagnosis().unseen().stream().filter(Gap::matters).count();
        if (unseen > 0) {
            return "nothing was found to be wrong, but " + count(unseen, "thing") + " that matter"
                    + (unseen == 1 ? "s" : "") + " could not be seen.";
        }
        if (outcome.samples() > 0) {
            return "nothing that was looked at is short of connections.";
        }
        double most = outcome.checkouts().stream()
                .mapToDouble(checkout -> checkout.whole().share())
                .max()
                .orElse(0);
        return "requests spend " + (outcome.checkouts().size() > 1 ? "at most " : "") + percent(most)
                + " of their time getting a connection.";
    }

    static String trend(Trend trend) {
        return !trend.isKnown() ? "unknown" : trend.isGrowing() ? "growing" : trend.isFalling() ? "falling" : "steady";
    }
}
