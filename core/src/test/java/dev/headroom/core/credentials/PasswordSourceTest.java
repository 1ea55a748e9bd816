package dev.headroom.core.credentials;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PasswordSourceTest {
    @TempDir
    Path directory;

    private static PasswordSource command(String line, int millis) {
        return new PasswordSource("the.command", true, line, Duration.ofMinutes(3), Duration.ofMillis(millis));
    }

    @Test
    void aCommandsOneLineIsThePasswordThoughAChildKeepsItsOutputOpen() throws IOException {
        assertThat(command("sleep 2 & cat; printf '\\n a b&=c\\r\\n\\n'", 60_000)
                        .read())
                .isEqualTo(" a b&=c");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            echo hunter2; exit 3       | exit code 3
            echo hunter2; echo hunter2 | several lines
            true                       | holds no password
            yes hunter2                | more than 65536 bytes
            printf 'hunter2\\344'       | not UTF-8
            """)
    void aFaultIsNamedWithoutTheOutput(String line, String problem) {
        assertThatThrownBy(command(line, 60_000)::read)
                .hasMessageContaining(problem)
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void aCommandThatHangsIsKilled() {
        assertThatThrownBy(command("exec sleep 987", 50)::read).hasMessageContaining("database.password_timeout");

        assertThat(ProcessHandle.current()
                        .children()
                        .filter(child -> child.info().commandLine().orElse("").endsWith(" 987")))
                .allSatisfy(child -> assertThat(child.onExit()).succeedsWithin(Duration.ofSeconds(20)));
    }

    @Test
    void aFileAsWindowsSavesItReadsTheSameDirectlyAndThroughACommand() throws IOException {
        Path file = Files.writeString(directory.resolve("password"), "\uFEFFpässword\r\n\r\n");

        assertThat(new PasswordSource("the.file", false, file.toString(), Duration.ZERO, Duration.ZERO).read())
                .isEqualTo("pässword");
        assertThat(command("cat '" + file + "'", 60_000).read()).isEqualTo("pässword");
    }
}
