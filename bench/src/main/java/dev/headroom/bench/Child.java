package dev.headroom.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** A program that the benchmark started, with its output in a file. It ends when closed, or when the JVM does. */
final class Child implements AutoCloseable {
    private static final int EXCERPT_LINES = 3;
    private static final int POLL_MILLIS = 10;
    private static final int SIGNAL_LIMIT_SECONDS = 10;
    private static final Set<Child> RUNNING = ConcurrentHashMap.newKeySet();

    private static boolean exiting;

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(Child::stopAll));
    }

    private final String name;
    private final Process process;
    private final Path output;

    private Child(String name, Process process, Path output) {
        this.name = name;
        this.process = process;
        this.output = output;
    }

    private static synchronized void stopAll() {
        exiting = true;
        RUNNING.forEach(Child::close);
    }

    /** True after Ctrl-C or the like, when runs fail through no fault of theirs. */
    static synchronized boolean isJvmExiting() {
        return exiting;
    }

    static synchronized Child start(List<String> command, Map<String, String> environment) throws IOException {
        if (exiting) {
            throw new IOException("interrupted");
        }
        Path output = Files.createTempFile("headroom-bench-", ".log");
        var builder = new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(output.toFile());
        // These would point a client at another server, or change what it asks of this one.
        builder.environment().keySet().removeIf(name -> name.startsWith("PG") || name.equals("DATABASE_URL"));
        builder.environment().putAll(environment);
        try {
            var child = new Child(Path.of(command.get(0)).getFileName().toString(), builder.start(), output);
            RUNNING.add(child);
            return child;
        } catch (IOException e) {
            Files.delete(output);
            throw e;
        }
    }

    /** Runs a program to its end and returns its output. */
    static String run(List<String> command, Map<String, String> environment, int limitSeconds)
            throws IOException, InterruptedException {
        try (Child child = start(command, environment)) {
            return child.await(limitSeconds);
        }
    }

    String await(int limitSeconds) throws IOException, InterruptedException {
        if (!process.waitFor(limitSeconds, SECONDS)) {
            throw new IOException("hung: " + name + " was stopped after " + limitSeconds + " s");
        }
        if (process.exitValue() != 0) {
            throw exited();
        }
        return output();
    }

    /** Sockets count as files. */
    void awaitOpenFiles(int count, int limitSeconds) throws IOException, InterruptedException {
        long deadline = System.nanoTime() + SECONDS.toNanos(limitSeconds);
        File descriptors = new File("/proc/" + process.pid() + "/fd");
        while (requireNonNullElse(descriptors.list(), new String[0]).length < count) {
            checkAlive();
            if (System.nanoTime() - deadline > 0) {
                throw new IOException("hung: " + name + " was still connecting after " + limitSeconds + " s");
            }
            Thread.sleep(POLL_MILLIS);
        }
    }

    void signal(String signal) throws IOException, InterruptedException {
        checkAlive();
        run(
                List.of("sh", "-c", "kill -s \"$0\" \"$1\"", signal, Long.toString(process.pid())),
                Map.of(),
                SIGNAL_LIMIT_SECONDS);
    }

    void checkAlive() throws IOException {
        if (!process.isAlive()) {
            throw exited();
        }
    }

    ProcessHandle handle() {
        return process.toHandle();
    }

    String output() throws IOException {
        return new String(Files.readAllBytes(output), UTF_8);
    }

    private IOException exited() throws IOException {
        return new IOException(name + " exited with status " + process.exitValue() + ": "
                + output().lines().limit(EXCERPT_LINES).collect(Collectors.joining("\n")));
    }

    /** Kills outright: nothing here has state to save, and a pooler that drains would hold up the next run. */
    @Override
    public void close() {
        List<ProcessHandle> descendants = process.descendants().toList();
        process.destroyForcibly().onExit().join();
        descendants.forEach(ProcessHandle::destroyForcibly);
        output.toFile().delete();
        RUNNING.remove(this);
    }
}
