package dev.headroom.bench;

import java.io.IOException;
import java.net.ConnectException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A running Headroom or PgBouncer, and what Linux knows about its process. */
final class Pooler implements AutoCloseable {
    private static final Duration START_LIMIT = Duration.ofSeconds(60);
    private static final int POLL_MILLIS = 5;
    static final Duration CLOCK_TICK = Duration.ofMillis(10);

    /** The id, the name, eleven other fields, and then user and system time in ticks. */
    private static final Pattern LOOP_STAT =
            Pattern.compile("\\d+ \\(headroom-loop\\S*\\)(?: \\S+){11} (\\d+) (\\d+) ");

    private final List<String> command;
    private final Map<String, String> environment;
    private Child child;
    private final Endpoint endpoint;
    private final Duration timeToFirstLogin;

    private Pooler(
            List<String> command,
            Map<String, String> environment,
            Child child,
            Endpoint endpoint,
            Duration timeToFirstLogin) {
        this.command = command;
        this.environment = environment;
        this.child = child;
        this.endpoint = endpoint;
        this.timeToFirstLogin = timeToFirstLogin;
    }

    /** Returns once a client has logged in to {@link Rig#DATABASE} through it. */
    static Pooler start(List<String> command, Map<String, String> environment, Endpoint endpoint)
            throws IOException, SQLException, InterruptedException {
        long launched = System.nanoTime();
        Child child = Child.start(command, environment);
        try {
            while (!admits(endpoint)) {
                child.checkAlive();
                if (System.nanoTime() - launched > START_LIMIT.toNanos()) {
                    throw new IOException(
                            command.get(0) + " was not listening after " + START_LIMIT.toSeconds() + " s");
                }
                Thread.sleep(POLL_MILLIS);
            }
            return new Pooler(command, environment, child, endpoint, Duration.ofNanos(System.nanoTime() - launched));
        } catch (IOException | SQLException | InterruptedException e) {
            child.close();
            throw e;
        }
    }

    private static boolean admits(Endpoint endpoint) throws SQLException {
        try {
            endpoint.connect(Rig.DATABASE).close();
            return true;
        } catch (SQLException e) {
            if (e.getCause() instanceof ConnectException) {
                return false;
            }
            throw e;
        }
    }

    /** For a Headroom with a pidfile. Returns once a new process has all of its clients, and the old one has ended. */
    void upgrade() throws IOException, InterruptedException {
        try (Child old = child) {
            child = Child.start(
                    Stream.concat(command.stream(), Stream.of("--replace")).toList(), environment);
            old.await((int) START_LIMIT.toSeconds());
        }
    }

    Endpoint endpoint() {
        return endpoint;
    }

    Duration timeToFirstLogin() {
        return timeToFirstLogin;
    }

    /** Runs a load through this pooler. After a failure the pooler's log is shown, since it may say why. */
    Sample measure(Rig rig, Load load, int seconds) throws IOException, SQLException, InterruptedException {
        var before = new AtomicReference<>(cpuTime());
        var serverBefore = new AtomicReference<>(rig.serverCpuTime());
        try {
            Tally tally = load.run(rig, endpoint, seconds, () -> {
                before.set(cpuTime());
                serverBefore.set(rig.serverCpuTime());
            });
            return new Sample(
                    tally,
                    cpuTime().minus(before.get()).toNanos() / 1e3,
                    rig.serverCpuTime().minus(serverBefore.get()).toNanos() / 1e3,
                    peakMegabytes());
        } catch (IOException | SQLException e) {
            child.output().lines().limit(40).forEach(line -> System.err.println("    " + line));
            throw e;
        }
    }

    double residentMegabytes() throws IOException {
        return megabytes("VmRSS");
    }

    double peakMegabytes() throws IOException {
        return megabytes("VmHWM");
    }

    long threads() throws IOException {
        return status(proc("status"), "Threads");
    }

    /** Which of Netty's transports is in use, going by what the process has mapped and not by what it says. */
    String transport() throws IOException {
        return proc("maps").contains("netty_transport_native_epoll") ? "epoll" : "NIO";
    }

    /** User and system time of all threads, so a JVM's compiler and collector count. */
    Duration cpuTime() throws IOException {
        child.checkAlive();
        return child.handle().info().totalCpuDuration().orElseThrow(() -> new IOException("the pooler has gone"));
    }

    /** User and system time of each of Headroom's event loops, by thread id. */
    Map<String, Duration> loopTimes() throws IOException {
        Map<String, Duration> times = new HashMap<>();
        try (DirectoryStream<Path> threads = Files.newDirectoryStream(procPath("task"))) {
            for (Path thread : threads) {
                try {
                    loopTime(Files.readString(thread.resolve("stat")))
                            .ifPresent(time -> times.put(thread.getFileName().toString(), time));
                } catch (IOException e) {
                    // Compiler threads come and go.
                    if (Files.exists(thread)) {
                        throw e;
                    }
                }
            }
        }
        return times;
    }

    /** Reads a thread's {@code stat} file. Empty for a thread that is not an event loop. */
    static Optional<Duration> loopTime(String stat) {
        Matcher loop = LOOP_STAT.matcher(stat);
        return loop.lookingAt()
                ? Optional.of(CLOCK_TICK.multipliedBy(Long.parseLong(loop.group(1)) + Long.parseLong(loop.group(2))))
                : Optional.empty();
    }

    private double megabytes(String field) throws IOException {
        return status(proc("status"), field) * 1024 / 1e6;
    }

    private String proc(String file) throws IOException {
        return Files.readString(procPath(file));
    }

    private Path procPath(String file) throws IOException {
        child.checkAlive();
        return Path.of("/proc", Long.toString(child.handle().pid()), file);
    }

    /** A number from a file such as {@code /proc/PID/status}, where sizes are in KiB. */
    static long status(String text, String field) throws IOException {
        Matcher line = Pattern.compile("(?m)^" + field + ":\\s+(\\d+)").matcher(text);
        if (!line.find()) {
            throw new IOException("/proc has no " + field);
        }
        return Long.parseLong(line.group(1));
    }

    @Override
    public void close() {
        child.close();
    }
}
