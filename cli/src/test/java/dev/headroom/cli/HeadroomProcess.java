package dev.headroom.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The command as the launchers start it, with both output streams in one file. */
final class HeadroomProcess implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(90);

    private final Process process;
    private final Path output;

    HeadroomProcess(Path directory, Map<String, String> environment, String... args) throws IOException {
        this(List.of(), directory, environment, args);
    }

    /** @param wrapper a program that ends by becoming the rest of its arguments */
    HeadroomProcess(List<String> wrapper, Path directory, Map<String, String> environment, String... args)
            throws IOException {
        List<String> command = new ArrayList<>(wrapper);
        command.addAll(List.of(
                "sh",
                "-c",
                ". src/main/sh/launch.sh; launch \"$@\"",
                "headroom",
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                Integer.toString(Runtime.version().feature()),
                System.getProperty("java.class.path"),
                ""));
        command.addAll(List.of(args));
        output = Files.createTempFile(directory, "output", ".log");
        ProcessBuilder builder =
                new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(output.toFile());
        builder.environment().keySet().removeIf(name -> name.matches("HEADROOM_.*|PG.*|DATABASE_URL|NOTIFY_SOCKET"));
        builder.environment().put("HEADROOM_JAVA_OPTS", "-XX:+TieredCompilation -XX:TieredStopAtLevel=1");
        builder.environment().putAll(environment);
        process = builder.start();
    }

    /** Writes a script that does what a package's launcher does. */
    static void install(Path script) throws IOException {
        Files.writeString(script, """
                #!/bin/sh
                . '%s'
                launch '%s' %d '%s' '' "$@"
                """.formatted(
                        Path.of("src/main/sh/launch.sh").toAbsolutePath(),
                        Path.of(System.getProperty("java.home"), "bin", "java"),
                        Runtime.version().feature(),
                        System.getProperty("java.class.path")));
        Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwxr-xr-x"));
    }

    String output() throws IOException {
        return Files.readString(output);
    }

    /** Waits for output that matches, and returns the match. */
    Matcher awaitOutput(String regex) throws IOException {
        Pattern pattern = Pattern.compile(regex);
        await().atMost(PATIENCE)
                .pollInterval(Duration.ofMillis(20))
                .until(() -> !process.isAlive() || pattern.matcher(output()).find());
        Matcher match = pattern.matcher(output());
        assertThat(match.find()).as("%s in:%n%s", regex, output()).isTrue();
        return match;
    }

    void signal(String name) throws IOException, InterruptedException {
        signal(name, process.pid());
    }

    static void signal(String name, long pid) throws IOException, InterruptedException {
        Process kill = new ProcessBuilder("sh", "-c", "kill -s " + name + " " + pid).start();
        assertThat(kill.waitFor()).isZero();
    }

    long pid() {
        return process.pid();
    }

    boolean isAlive() {
        return process.isAlive();
    }

    /** Waits until it listens, and returns the first address. */
    String address() throws IOException {
        return awaitOutput("(?m)^\\d{4}-\\S+ INFO listening on ([^ ,]+).* \\(transport \\w+, threads \\d+\\)$")
                .group(1);
    }

    int exitCode() throws IOException, InterruptedException {
        assertThat(process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS))
                .as("exited after:%n%s", output())
                .isTrue();
        return process.exitValue();
    }

    @Override
    public void close() {
        List<ProcessHandle> descendants = process.descendants().toList();
        process.destroyForcibly();
        descendants.forEach(ProcessHandle::destroyForcibly);
    }
}
