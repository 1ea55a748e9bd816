package dev.headroom.bench;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class EventLatenciesTest {
    @Test
    void aReadThatOverlapsEitherEndOfALockCountsAsDuringIt() {
        var latencies = new EventLatencies(10_000);
        latencies.answered(9_000, 99_000);
        latencies.answered(100_000, 101_000);
        latencies.begin();
        latencies.answered(100_000, 120_000);
        latencies.end(200_000);
        latencies.answered(180_000, 210_000);
        latencies.answered(210_000, 214_000);

        assertThat(latencies.during.recordedValues())
                .extracting(value -> value.getValueIteratedTo())
                .containsExactly(20L, 30L);
        assertThat(latencies.outside.recordedValues())
                .extracting(value -> value.getValueIteratedTo())
                .containsExactly(1L, 4L);
    }
}
