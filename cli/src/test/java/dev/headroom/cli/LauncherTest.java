package dev.headroom.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The launcher in a miniature checkout, with scripts in place of Maven and the JVM. */
class LauncherTest {
    private record Run(long pid, int exitCode, List<String> out, String err) {}

    @TempDir
    Path directory;

    private Path source;

    @BeforeEach
    void checkOut() throws IOException {
        script("check out/headroom", Files.readString(Path.of("../headroom")));
        script("check out/cli/src/main/sh/launch.sh", Files.readString(Path.of("src/main/sh/launch.sh")));
        script("check out/pom.xml", "");
        script("check out/.mvn/jvm.config", "");
        script("check out/cli/pom.xml", "");
        source = script("check out/cli/src/main/Main.java", "");
        Files.createSymbolicLink(directory.resolve("link"), Path.of("check out/headroom"));
        script("bin/java", """
                #!/bin/sh
                [ "$1" != -fullversion ] || { echo "openjdk full version \\"$VERSION\\"" >&2; exit; }
                printf '%s\\n' $$ "$@"
                """);
        script("bin/mvn", """
                #!/bin/sh
                echo built >> "$JAVA_HOME/builds"
                echo 'words from Maven'
                ! grep -rq broken cli/src/main/Main.java && mkdir lib cli/target && : > cli/target/cli.jar
                """);
    }

    private Path script(String name, String text) throws IOException {
        Path file = directory.resolve(name);
        Files.createDirectories(file.getParent());
        return Files.setPosixFilePermissions(
                Files.writeString(file, text), PosixFilePermissions.fromString("rwx------"));
    }

    private Run launch(String javaVersion) throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder(directory.resolve("link").toString(), "check", "my *.toml");
        builder.environment()
                .putAll(Map.of(
                        "JAVA_HOME",
                        directory.toString(),
                        "PATH",
                        directory.resolve("bin") + ":" + System.getenv("PATH"),
                        "VERSION",
                        javaVersion,
                        "HEADROOM_JAVA_OPTS",
                        "-Xmx1g *"));
        Process process = builder.start();
        String out = new String(process.getInputStream().readAllBytes(), UTF_8);
        String err = new String(process.getErrorStream().readAllBytes(), UTF_8);
        return new Run(process.pid(), process.waitFor(), out.lines().toList(), err);
    }

    @Test
    void buildsQuietlyAndBecomesTheJvm() throws Exception {
        Run run = launch("17.0.2+8");

        assertThat(run.err()).isEmpty();
        assertThat(run.out())
                .startsWith(Long.toString(run.pid()))
                .containsSequence("-Xmx1g", "*")
                .endsWith(Main.class.getName(), "check", "my *.toml");
    }

    @Test
    void buildsAgainOnlyAfterASourceChangesOrGoes() throws Exception {
        launch("17");
        launch("17");
        assertThat(Files.readAllLines(directory.resolve("builds"))).hasSize(1);

        Files.writeString(source, "changed");
        launch("17");
        Files.delete(source);
        launch("17");
        assertThat(Files.readAllLines(directory.resolve("builds"))).hasSize(3);
    }

    @Test
    void aFailedBuildShowsItsLogAndRunsNothing() throws Exception {
        launch("17");
        Files.writeString(source, "broken");

        Run run = launch("17");

        assertThat(run.exitCode()).isEqualTo(1);
        assertThat(run.err()).contains("words from Maven", "the build failed");
        assertThat(run.out()).isEmpty();
    }

    @Test
    void theJavaVersionDecidesTheFlags() throws Exception {
        assertThat(launch("25-ea").out()).contains("--enable-native-access=ALL-UNNAMED");
        assertThat(launch("21.0.1").out()).doesNotContain("--enable-native-access=ALL-UNNAMED");
        assertThat(launch("1.8.0_392-b08").err()).contains("is Java 8", "17 or later");
    }
}
