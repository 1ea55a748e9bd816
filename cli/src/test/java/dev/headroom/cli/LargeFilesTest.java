package dev.headroom.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Each limit on files, in a process whose JVM sizes itself for 512 MB. */
@Tag("external")
class LargeFilesTest {
    private static final Map<String, String> SMALL = Map.of(
            "HEADROOM_JAVA_OPTS",
            "-XX:MaxRAM=512m -XX:+TieredCompilation -XX:TieredStopAtLevel=1 -XX:+ExitOnOutOfMemoryError");

    private static final String TOML = "[database]\nurl = 'postgres://a:b@127.0.0.1/d'\n";
    private static final String INI = "[databases]\n* = host=127.0.0.1 user=a\n[pgbouncer]\nauth_type = any\n";
    private static final String HBA = INI + "auth_type = hba\nauth_hba_file = DIR/hba\n";

    @TempDir
    Path directory;

    private static String numbered(int count, String line) {
        return IntStream.range(0, count)
                .mapToObj(n -> line.replace("#", "" + n))
                .collect(Collectors.joining());
    }

    /** The names and the contents of the files, the one to check first. */
    private static Arguments refused(String name, String error, String... files) {
        return argumentSet(name, error, List.of(files));
    }

    static Stream<Arguments> configurations() {
        return Stream.of(
                refused("size", "larger than 16 MB", "a.ini", ";".repeat(17 << 20)),
                refused("lines", "250000 lines", "a.ini", ";\n".repeat(7 << 20)),
                refused("words of TOML", "500000 words", "a.toml", TOML + "x = [" + "1,".repeat(7 << 20) + "]"),
                refused("just fewer", "not a setting", "a.toml", TOML + "x = [" + "1,".repeat(249_000) + "]"),
                refused("nesting in TOML", "not valid TOML", "a.toml", TOML + "x = " + "[".repeat(100_000)),
                refused("words of an ini", "1000000 words", "a.ini", INI + "admin_users = " + "a,".repeat(7 << 20)),
                refused("include depth", "10 deep", "a.ini", INI + "%include DIR/a.ini"),
                refused(
                        "includes together",
                        "16 MB, together",
                        "a.ini",
                        INI + "%include DIR/b\n".repeat(9000),
                        "b",
                        ";" + "a".repeat(9 << 20)),
                refused("depth of @ files", "10 deep", "a.ini", HBA, "hba", "host all @b all trust", "b", "@b"),
                refused(
                        "names by @ files",
                        "1000000 words",
                        "a.ini",
                        HBA,
                        "hba",
                        "host all @b all trust\n".repeat(20_000),
                        "b",
                        numbered(100_000, "u#\n")));
    }

    static Stream<Arguments> applications() {
        String yaml = "config/database.yml";
        return Stream.of(
                refused("Ruby", "256 kB", "config/puma.rb", "a;".repeat(7 << 20)),
                refused(
                        "nesting in Ruby",
                        "Ruby that is not evaluated",
                        "config/puma.rb",
                        "workers " + "(".repeat(250_000)),
                refused("ERB", "256 kB", yaml, "<%=1%>".repeat(2 << 20)),
                refused("YAML nodes", "400000 keys and values", yaml, "[" + "1,".repeat(1_500_000) + "]"),
                refused(
                        "YAML documents",
                        "400000 keys and values",
                        yaml,
                        ("---\n[" + "1,".repeat(100_000) + "]\n").repeat(70)),
                refused("YAML aliases", "max=500", yaml, "a: &a [1]\n" + numbered(501, "b#: *a\n")),
                refused("YAML nesting", "max 64", yaml, "- ".repeat(100_000)),
                refused(
                        "YAML merges",
                        "200000 keys are merged",
                        yaml,
                        "a: &a\n" + numbered(1000, "  k#: 1\n") + numbered(300, "b#: {<<: *a}\n")));
    }

    @ParameterizedTest
    @MethodSource("configurations")
    void checkNamesTheLimit(String error, List<String> files) throws Exception {
        write(files);
        assertRefuses(error, "check", directory.resolve(files.get(0)).toString());
    }

    @ParameterizedTest
    @MethodSource("applications")
    void planNamesTheLimit(String error, List<String> files) throws Exception {
        write(List.of(
                "Procfile",
                "web: puma",
                "config/puma.rb",
                "workers 2",
                "config/database.yml",
                "production:\n  adapter: postgresql"));
        write(files);
        assertRefuses(error, "plan", directory.toString());
    }

    private void write(List<String> files) throws IOException {
        Files.createDirectories(directory.resolve("config"));
        for (int i = 0; i < files.size(); i += 2) {
            Files.writeString(directory.resolve(files.get(i)), files.get(i + 1).replace("DIR", directory.toString()));
        }
    }

    private void assertRefuses(String error, String... args) throws Exception {
        try (var headroom = new HeadroomProcess(directory, SMALL, args)) {
            assertThat(headroom.exitCode()).isIn(2, 3);
            assertThat(headroom.output()).contains(error);
        }
    }
}
