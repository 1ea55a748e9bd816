package dev.headroom.proxy.transparency;

import dev.headroom.proxy.transparency.Case.Step;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Leaves out steps of a failing case for as long as it still fails, or until its time is up. */
final class Shrinker {
    private static final Duration TIME = Duration.ofSeconds(Long.getLong("transparency.shrink", 30));

    private Shrinker() {}

    static AssertionError shrink(Case script, Variant variant, AssertionError failure) {
        long deadline = System.nanoTime() + TIME.toNanos();
        AssertionError smallest = failure;
        List<Step> steps = script.steps();
        try (Stage stage = new Stage()) {
            for (int size = steps.size() / 2; size > 0; size /= 2) {
                for (int end = steps.size(); end >= size && System.nanoTime() - deadline < 0; end -= size) {
                    Case smaller = new Case(script.title(), without(steps, end - size, end));
                    try {
                        stage.check(smaller, variant, stage.playDirectly(smaller));
                    } catch (AssertionError e) {
                        smallest = e;
                        steps = smaller.steps();
                    }
                }
            }
        }
        return smallest;
    }

    /** Steps that only make another one safe stay, or leaving them out would be the failure. */
    private static List<Step> without(List<Step> steps, int from, int to) {
        List<Step> kept = new ArrayList<>(steps);
        kept.subList(from, to)
                .removeIf(step -> !step.who().equals("or") && !step.text().equals("@read"));
        return kept;
    }
}
