package dev.headroom.planner;

import dev.headroom.planner.Plan.Verdict;
import dev.headroom.planner.files.Sources;
import dev.headroom.planner.model.Fleet;
import dev.headroom.planner.model.Unknown;
import dev.headroom.planner.poolers.PoolerFile;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Reads an application as it is, offline, and says whether it fits its server. */
public final class Planner {
    private final Sources sources = new Sources();
    private final Function<Path, PoolerFile> poolerFiles;

    /** @param poolerReader the proxy's reader of a pgbouncer.ini or a headroom.toml */
    public Planner(Function<Path, PoolerFile> poolerReader) {

        Map<Path, PoolerFile> read = new HashMap<>();
        poolerFiles = file -> read.computeIfAbsent(file, poolerReader);
    }

    /**
     * Answers a question.
     *
     * @throws SettingsException if a flag or a file is wrong
     */
    public Plan plan(Question question) {
        List<Site> sites = Site.find(question.paths());
        Survey survey = new Survey(question, sites, sources, poolerFiles);
        Fleet fleet = survey.fleet();
        Set<Unknown> unknowns = new LinkedHashSet<>(survey.unread());
        unknowns.addAll(fleet.server().usable().unknowns());
        unknowns.addAll(fleet.peak().unknowns());
        if (fleet.firstToBreak().isPresent() && !fleet.isSureToBreak()) {
            unknowns.add(new Unknown(
                    "whether old and new instances overlap in a deploy", "--deploy recreate|double|rolling|ecs"));
        }
        List<Mistake> mistakes = Mistakes.in(fleet, question.requestTimeout());
        boolean complete = survey.unread().isEmpty();
        List<Solution> solutions = complete
                ? Solver.solve(question, fleet, changed -> new Survey(changed, sites, sources, poolerFiles).fleet())
                : List.of();
        Verdict verdict;
        if (complete && fleet.isSureToBreak()) {
            verdict = Verdict.DOES_NOT_FIT;
        } else if (complete && mistakes.stream().anyMatch(Mistake::certain)) {
            verdict = Verdict.MISCONFIGURED;
        } else {
            verdict = unknowns.isEmpty() ? Verdict.FITS : Verdict.CANNOT_TELL;
        }
        return new Plan(verdict, fleet, List.copyOf(unknowns), mistakes, solutions, survey.notes());
    }
}
