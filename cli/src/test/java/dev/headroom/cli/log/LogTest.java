package dev.headroom.cli.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.headroom.proxy.config.LogOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

class LogTest {
    private static final Logger OWN = LoggerFactory.getLogger(LogTest.class);
    private static final Logger LIBRARY = LoggerFactory.getLogger("io.netty");

    @TempDir
    Path directory;

    private static void configure(Path file, int verbosity) throws IOException {
        Log.configure(new LogOptions(file, false, "headroom", "daemon", verbosity, false, false, false, false));
    }

    private List<String> lines() throws IOException {
        Log.flush();
        return Files.readAllLines(directory.resolve("log")).stream()
                .map(line -> line.split(" ", 2)[1])
                .toList();
    }

    @AfterEach
    void closeFile() throws IOException {
        configure(null, 0);
    }

    @Test
    void aClientsTextStaysOnItsLine() throws IOException {
        configure(directory.resolve("log"), 0);

        OWN.info("no such user: {}", "zoë\nERROR \033[2J$1");

        assertThat(lines()).containsExactly("INFO no such user: zoë\\x0aERROR \\x1b[2J$1");
    }

    @Test
    void eachVerbosityAddsLines() throws IOException {
        for (int verbosity = 0; verbosity <= 3; verbosity++) {
            configure(directory.resolve("log"), verbosity);
            OWN.debug("{}", verbosity);
            OWN.trace("{}", verbosity);
            LIBRARY.debug("library");
        }

        assertThat(lines()).containsExactly("DEBUG 1", "DEBUG 2", "TRACE 2", "DEBUG 3", "TRACE 3", "DEBUG library");
    }

    @Test
    void aFileThatCannotBeOpenedLeavesTheOldOneInUse() throws IOException {
        configure(directory.resolve("log"), 0);

        assertThatThrownBy(() -> configure(directory.resolve("absent/log"), 0)).hasMessageContaining("absent/log");

        OWN.warn("still here");
        assertThat(lines()).containsExactly("WARN still here");
    }
}
