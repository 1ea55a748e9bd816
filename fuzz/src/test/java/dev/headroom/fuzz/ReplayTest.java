package dev.headroom.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ReplayTest {
    static Set<String> names() {
        return Targets.ALL.keySet();
    }

    @ParameterizedTest
    @MethodSource("names")
    void everySeedPasses(String name) throws Exception {
        try (Target target = Targets.ALL.get(name).call()) {
            assertThat(target.seeds()).isNotEmpty();
            for (String seed : target.seeds()) {
                assertThatCode(() -> target.check(seed.getBytes(ISO_8859_1)))
                        .as(seed)
                        .doesNotThrowAnyException();
            }
        }
    }
}
