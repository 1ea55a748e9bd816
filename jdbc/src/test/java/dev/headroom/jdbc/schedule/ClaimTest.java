package dev.headroom.jdbc.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClaimTest {
    @ParameterizedTest
    @CsvSource({
        "1, PT5S, , PT5S",
        "2, PT5S, , PT10S",
        "4, PT5S, , PT40S",
        "11, PT5S, , PT1H",
        "2147483647, PT0.001S, , PT1H",
        "2147483647, P3650D, , P3650D",
        "4, PT5S, PT30S, PT30S"
    })
    void thePauseDoublesUpToAnHourOrThePeriod(int attempt, Duration first, Duration period, Duration pause) {
        Claim claim = new Claim("", new Work("acme", "kind", "", "", null, period), 0, attempt, false);
        assertThat(claim.pauseAfterFailure(first)).isEqualTo(pause);
    }
}
