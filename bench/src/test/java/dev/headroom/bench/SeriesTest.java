package dev.headroom.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SeriesTest {
    private final List<String> runs = new ArrayList<>();
    private final Options options = new Options();

    @Test
    void roundsAlternateAfterAWarmUpThatDoesNotCount() throws InterruptedException {
        options.warmupSeconds = 7;
        options.trialSeconds = 4;
        options.seconds = 2;
        Series<Integer> ours = scripted(Contender.HEADROOM, 999, 10, 20, 90);
        Series<Integer> theirs = scripted(Contender.PGBOUNCER, 999, 5, 40, 30);
        compare(ours, theirs);

        assertThat(String.join(" ", runs)).isEqualTo("H7 P4 H2 P2 P2 H2 H2 P2");
        // The ratios are 2, 0.5 and 3. The ratio of the medians would be 0.667.
        assertThat(Comparison.pair(ours, theirs, Integer::doubleValue)).isEqualTo("20 / 30 **2x**");
        assertThat(Comparison.pair(ours, null, Integer::doubleValue)).isEqualTo("20");
    }

    @Test
    void loadsThatShareAProcessAllRunBeforeTheyDivideItsWarmUp() throws InterruptedException {
        options.warmupSeconds = 15;
        List<Series<Integer>> all = List.of(scripted(Contender.HEADROOM, 1, 2), scripted(Contender.HEADROOM, 3, 4));
        Series.warmUpTogether(all, options);

        assertThat(String.join(" ", runs)).isEqualTo("H1 H1 H8 H8");
        assertThat(all).allSatisfy(series -> assertThat(series.results()).isEmpty());
    }

    @Test
    void aFailureEndsItsOwnSeriesAndVoidsItsFigures() throws InterruptedException {
        Series<Integer> ours = scripted(Contender.HEADROOM, 1, 10, 20, 90);
        Series<Integer> theirs = scripted(Contender.PGBOUNCER, 1, 5);
        compare(ours, theirs);

        assertThat(runs).filteredOn(run -> run.startsWith("P")).hasSize(3);
        assertThat(Comparison.pair(ours, theirs, Integer::doubleValue)).isEqualTo("20 / failed");
    }

    @ParameterizedTest
    @CsvSource({"PGBOUNCER, true", "HEADROOM, false", "DIRECT, false"})
    void theTableGivesTheReasonAndOnlyPgBouncerMayFail(Contender contender, boolean complete)
            throws InterruptedException {
        Series<Integer> series = scripted(contender);
        Series.compare(List.of(series), options);
        var table = new Table("Caption.", "Name", "Figure");
        table.row("work", series.cell(Integer::doubleValue));
        table.noteFailures(List.of(series));

        assertThat(table.isComplete()).isEqualTo(complete);
        assertThat(table.toMarkdown("title")).isEqualTo("""
                ### title

                Caption.

                | Name | Figure |
                |---|--:|
                | work | failed |

                - work, %s: hung: no answer
                """.formatted(contender));
    }

    private void compare(Series<Integer> ours, Series<Integer> theirs) throws InterruptedException {
        options.pairs = 3;
        Series.compare(List.of(ours, theirs), options);
    }

    /** Gives these results in turn, and then fails. */
    private Series<Integer> scripted(Contender contender, Integer... results) {
        Iterator<Integer> next = List.of(results).iterator();
        return new Series<>("work", contender, seconds -> {
            runs.add(contender.name().substring(0, 1) + seconds);
            if (!next.hasNext()) {
                throw new IOException("hung:\n  no answer");
            }
            return next.next();
        });
    }
}
