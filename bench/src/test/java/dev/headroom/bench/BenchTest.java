package dev.headroom.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

class BenchTest {
    @ParameterizedTest
    @CsvSource({"read, 12", "read-1, 3", "read-1-, 3", "read-128-simple, 1", "bulk-copy, 2", "rea, 0"})
    void aNameSelectsByWholeWords(String selector, int count) {
        assertThat(Workload.ALL)
                .filteredOn(workload -> Bench.selects(selector, workload.name()))
                .hasSize(count);
    }

    @ParameterizedTest
    @ValueSource(strings = {"nonsense", "--pairs=0", "--seconds=-1", "--set=novalue"})
    void badUsageExitsWithTwo(String argument) {
        assertThat(new CommandLine(new Bench()).execute("--list", argument)).isEqualTo(2);
    }

    @Test
    void triesNoPoolLargerThanOneThatHoldsEveryClient() {
        assertThat(PgBouncerTrials.poolSizes(1)).containsExactly(4);
        assertThat(PgBouncerTrials.poolSizes(5)).containsExactly(4, 8);
        assertThat(PgBouncerTrials.poolSizes(1000)).containsExactly(4, 8, 16, 32);
    }

    @Test
    void printsSettingsWithoutPasswords() {
        assertThat(Conditions.changes(Map.of("proxy.threads", "1"))).isEqualTo(", `proxy.threads=1`");
        assertThat(Conditions.changes(Map.of("users.app.password", "hunter2", "HEADROOM_DATABASE_URL", "hunter2")))
                .doesNotContain("hunter2");
    }

    @Test
    void aProgramThatOverrunsIsStoppedAndOneThatFailsIsQuoted() throws Exception {
        ProcessHandle handle;
        try (Child stuck = Child.start(List.of("cat"), Map.of())) {
            handle = stuck.handle();
            assertThatIOException().isThrownBy(() -> stuck.await(0)).withMessageStartingWith("hung: cat");
        }
        assertThat(handle.isAlive()).isFalse();
        assertThatIOException()
                .isThrownBy(() -> Child.run(List.of("sh", "-c", "echo why >&2; exit 3"), Map.of(), 60))
                .withMessage("sh exited with status 3: why");
    }
}
