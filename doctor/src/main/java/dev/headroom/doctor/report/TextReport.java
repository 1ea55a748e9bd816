package dev.headroom.doctor.report;

import static dev.headroom.core.report.TerminalText.BOLD;
import static dev.headroom.core.report.TerminalText.DIM;
import static dev.headroom.core.report.TerminalText.GREEN;
import static dev.headroom.core.report.TerminalText.RED;
import static dev.headroom.core.report.TerminalText.YELLOW;
import static dev.headroom.doctor.finding.Wording.count;
import static dev.headroom.doctor.finding.Wording.time;

import dev.headroom.core.report.TerminalText;
import dev.headroom.doctor.DoctorResult;
import dev.headroom.doctor.DoctorResult.Episode;
import dev.headroom.doctor.finding.Change;
import dev.headroom.doctor.finding.Finding;
import dev.headroom.doctor.finding.Finding.Severity;
import dev.headroom.doctor.finding.Gap;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;

/** A result for a terminal: the verdict and its bars first, then each finding, then what was not seen. */
public final class TextReport {
    private static final int INDENT = 11;
    private static final String MARGIN = " ".repeat(INDENT);
    private static final DateTimeFormatter CLOCK = DateTimeFormatter.ofPattern("HH:mm:ss", Locale.ROOT);

    private final DoctorResult outcome;
    private final TerminalText page;

    private TextReport(DoctorResult outcome, TerminalText page) {
        this.outcome = outcome;
        this.page = page;
    }

    public static String of(DoctorResult outcome, boolean colour, boolean unicode) {
        TerminalText page = new TerminalText(colour);
        TextReport report = new TextReport(outcome, page);
        report.verdict();
        Charts charts = new Charts(page, unicode);
        charts.peaks(outcome);
        outcome.fleets().forEach(charts::fleet);
        charts.checkouts(outcome.checkouts());
        outcome.diagnosis().findings().forEach(report::finding);
        report.grounds();
        report.gaps();
        report.sources();
        return page.toString();
    }

    static String clock(Instant time) {
        return CLOCK.format(time.atZone(ZoneId.systemDefault()));
    }

    static String label(TerminalText page, Finding finding) {
        return finding.severity() == Severity.SHORT ? page.paint(RED, "short    ") : page.paint(YELLOW, "warning  ");
    }

    private void verdict() {
        var verdict = outcome.diagnosis().verdict();
        String style = switch (verdict) {
            case HEALTHY -> GREEN;
            case SHORT -> RED;
            case AT_RISK, CANNOT_TELL -> YELLOW;
        };
        String name = verdict.name().replace('_', ' ');
        page.wrapped(page.paint(BOLD + ";" + style, name) + ": ", name.length() + 2, "", Headline.of(outcome));
    }

    private void finding(Finding finding) {
        page.line("");
        page.wrapped("  " + label(page, finding), INDENT, BOLD, finding.summary());
        Episode episode = outcome.episodes().get(finding);
        if (episode != null) {
            String until = episode.over() ? " to " + clock(episode.until()) : " to the end";
            page.line(MARGIN + page.paint(DIM, "Found from " + clock(episode.from()) + until + "."));
        }
        finding.evidence().forEach(fact -> page.wrapped(MARGIN + "- ", INDENT + 2, "", fact));
        page.wrapped(MARGIN, INDENT, "", finding.advice());
        for (Change change : finding.changes()) {
            page.line(MARGIN + "    " + page.paint(BOLD + ";" + GREEN, change.line()) + "   "
                    + page.paint(DIM, "in " + change.place()));
            page.wrapped(MARGIN + "    ", INDENT + 4, "", change.effect());
        }
    }

    private void grounds() {
        List<String> grounds = outcome.diagnosis().grounds();
        if (!grounds.isEmpty()) {
            page.heading("Seen");
        }
        grounds.forEach(fact -> page.wrapped("  - ", 4, "", fact));
    }

    private void gaps() {
        List<Gap> gaps = outcome.diagnosis().unseen();
        if (!gaps.isEmpty()) {
            page.heading("Not seen, and what would show it");
        }
        for (Gap gap : gaps) {
            page.wrapped("  - ", 4, gap.matters() ? "" : DIM, gap.what());
            page.wrapped("    ", 4, gap.matters() ? BOLD + ";" + YELLOW : YELLOW, gap.settle());
        }
    }

    private void sources() {
        if (outcome.sources().isEmpty()) {
            return;
        }
        String taken = outcome.samples() == 0
                ? "From "
                : count(outcome.samples(), "sample") + " in " + time(outcome.span()) + " from ";
        page.line("");
        page.wrapped("", 0, DIM, taken + String.join(" and ", outcome.sources()) + ".");
    }
}
