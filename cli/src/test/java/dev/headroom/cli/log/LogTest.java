package dev.headroom.cli.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.headroom.core.report.LogFields;
import dev.headroom.proxy.config.LogOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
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
        configure(file, verbosity, LogOptions.Format.TEXT);
    }

    private static void configure(Path file, int verbosity, LogOptions.Format format) throws IOException {
        Log.configure(new LogOptions(file, format, false, "headroom", "daemon", verbosity, false, false, false, false));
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
    void asJsonEachEntryIsOneObjectOnOneLine() throws IOException {
        configure(directory.resolve("log"), 0, LogOptions.Format.JSON);
        String name = "zoë\n\"}\033[2J\u009b\\";
        LogFields hold = () -> Map.of("held_ms", 12, "tags", List.of("action=export"));

        OWN.info("no such user: {}", name);
        OWN.error("failed", new IllegalStateException("why"));
        OWN.warn("{}", hold);
        Log.flush();

        List<String> lines = Files.readAllLines(directory.resolve("log"));
        List<JsonObject> entries = lines.stream()
                .map(line -> JsonParser.parseString(line).getAsJsonObject())
                .toList();
        assertThat(lines).hasSize(3).noneMatch(line -> line.chars().anyMatch(Character::isISOControl));
        assertThat(entries.get(0).keySet()).containsExactly("time", "level", "message");
        assertThat(entries.get(0).get("message").getAsString()).isEqualTo("no such user: " + name);
        assertThat(entries.get(1).get("stack_trace").getAsString()).contains("IllegalStateException: why", "\n\tat ");
        assertThat(lines.get(2)).contains("\"level\":\"WARN\"", "\"held_ms\":12", "\"tags\":[\"action=export\"]");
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
