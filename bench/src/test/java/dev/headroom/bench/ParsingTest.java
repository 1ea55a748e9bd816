package dev.headroom.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.Test;

class ParsingTest {
    private static final String SUMMARY = """
            transaction type: <builtin: select only>
            number of clients: 16
            duration: 2 s
            number of transactions actually processed: 81234
            number of failed transactions: 0 (0.000%)
            latency average = 0.390 ms
            initial connection time = 21.310 ms
            tps = 41020.500000 (without initial connection time)
            """;

    @Test
    void readsPgbenchsSummaryAndLog() throws IOException {
        Histogram latencies = PgbenchOutput.latencies(
                List.of(
                        "2 1 90000 0 1700000000 4000",
                        "3 17 250 0 1700000000 5000",
                        "1 9 failed 0 1700000000 6000",
                        "0 88 1500 0 1700000000 7000"),
                0);

        assertThat(latencies.getTotalCount()).isEqualTo(2);
        assertThat(PgbenchOutput.tally(SUMMARY, latencies)).isEqualTo(new Tally(81234, 41020.5, 1.5));
    }

    @Test
    void readsTheProcessorTimeOfEventLoopsOnly() {
        String stat = "812 (headroom-loop-2) S 1 790 790 0 -1 4194368 95 0 0 0 120 345 7 9 20 0 19 0 5021";
        assertThat(Pooler.loopTime(stat)).contains(Duration.ofMillis(4650));
        assertThat(Pooler.loopTime(stat.replace("headroom-loop-2", "C2 CompilerThre")))
                .isEmpty();
    }

    @Test
    void aRunWithFailedTransactionsOrNoneHasNoFigures() {
        assertThatIOException()
                .isThrownBy(() -> PgbenchOutput.tally(SUMMARY.replace(": 0 (", ": 12 ("), Statistics.histogram()))
                .withMessage("12 transactions failed");
        assertThatIOException()
                .isThrownBy(() ->
                        PgbenchOutput.tally("number of transactions actually processed: 0\n", Statistics.histogram()))
                .withMessageContaining("no transaction");
    }

    @Test
    void readsPausesButNotConcurrentWorkFromAGcLog() {
        Histogram pauses = GcLog.pauses(
                List.of(
                        "[4ms] Using Serial",
                        "[900ms] GC(2) Pause Young (Allocation Failure) 9M->3M(23M) 3.000ms",
                        "[1201ms] GC(3) Pause Young (Allocation Failure) 9M->3M(23M) 1.042ms",
                        "[1900ms] GC(4) Phase 1: Mark live objects 6.100ms",
                        "[2000ms] GC(5) Concurrent Mark Cycle 14.220ms",
                        "[2500ms] GC(6) y: Pause Mark Start 0,012ms"),
                at -> at > 1000);
        assertThat(pauses.getTotalCount()).isEqualTo(2);
        assertThat(pauses.getMinValue()).isEqualTo(12);
        assertThat(pauses.getMaxValue()).isEqualTo(1042);
    }

    @Test
    void aPauseDelaysOnlyTheRequestsThatArriveDuringIt() {
        Histogram pauses = Statistics.histogram();
        pauses.recordValueWithCount(900, 2);
        assertThat(GcLog.delayAt(99.9, pauses, 2)).isZero();
        assertThat(GcLog.delayAt(99.9, pauses, 1)).isCloseTo(0.4, within(0.002));
        assertThat(GcLog.delayAt(100, pauses, 1)).isEqualTo(0.9);
    }

    @Test
    void readsAFieldOfAProcessStatus() throws IOException {
        String status = "Name:\tjava\nVmHWM:\t   90112 kB\nVmRSS:\t   81920 kB\nThreads:\t14\n";
        assertThat(Pooler.status(status, "VmRSS")).isEqualTo(81920);
        assertThat(Pooler.status(status, "Threads")).isEqualTo(14);
        assertThatIOException().isThrownBy(() -> Pooler.status(status, "RSS"));
    }
}
