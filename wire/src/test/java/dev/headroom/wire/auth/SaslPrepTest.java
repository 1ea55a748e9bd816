package dev.headroom.wire.auth;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each expectation agrees with the verifier that PostgreSQL 18 stores for the password. */
class SaslPrepTest {
    @ParameterizedTest
    @CsvSource({
        "I\u00adX, IX",
        "\u00aa, a",
        "\u2168, IX",
        "e\u0301, \u00e9",
        "a\u200bb, a b",
        "\u0627\u00a0\u0628, \u0627 \u0628",
        "\u2135\u00aa, \u05d0a"
    })
    void mapsAndNormalises(String password, String prepared) {
        assertThat(SaslPrep.prepare(password)).isEqualTo(prepared);
    }

    @ParameterizedTest
    @ValueSource(strings = {"\u0007\u2168", "\u06271\u00ad", "\u00ad", "a\u0340", "\ud83c\udd30", "\u2168\ud83d\ude00"})
    void leavesAForbiddenPasswordAsItIs(String password) {
        assertThat(SaslPrep.prepare(password)).isEqualTo(password);
    }
}
