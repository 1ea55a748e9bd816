package dev.headroom.core.credentials;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FetchedPasswordsTest {
    @TempDir
    Path directory;

    private FetchedPassword fromFile(FetchedPasswords passwords, Path file, Duration timeout) {
        return passwords.of(new PasswordSource("the.file", false, file.toString(), Duration.ofSeconds(1), timeout));
    }

    private static long threadsReadingFiles() {
        return Thread.getAllStackTraces().values().stream()
                .filter(stack -> Arrays.stream(stack)
                        .anyMatch(frame -> frame.getClassName().equals(PasswordSource.class.getName())))
                .count();
    }

    @Test
    void aFileThatHangsTakesOneThread() throws Exception {
        Path pipe = directory.resolve("pipe");
        assertThat(new ProcessBuilder("mkfifo", pipe.toString()).start().waitFor())
                .isZero();
        try (FetchedPasswords passwords = new FetchedPasswords(warning -> {})) {
            FetchedPassword password = fromFile(passwords, pipe, Duration.ofMillis(20));
            for (int i = 0; i < 5; i++) {
                assertThatThrownBy(password.current()::get).hasMessageContaining("database.password_timeout");
            }

            assertThat(threadsReadingFiles()).isLessThanOrEqualTo(1);
            Files.writeString(pipe, "late");
        }
    }

    @Test
    void aMissingFileIsNamed() {
        try (FetchedPasswords passwords = new FetchedPasswords(warning -> {})) {
            assertThatThrownBy(fromFile(passwords, directory.resolve("gone"), Duration.ofMinutes(1))
                            .current()::get)
                    .cause()
                    .hasMessageStartingWith("the.file gave no password: ")
                    .hasMessageContaining("gone")
                    .hasMessageNotContaining("Exception");
        }
    }
}
