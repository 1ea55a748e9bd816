package dev.headroom.bench;

import dev.headroom.embedded.EmbeddedServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;

/**
 * A load that pgbench drives.
 *
 * @param logsAll the latency of every transaction is taken, and not that of a sample
 */
record Pgbench(int clients, List<String> arguments, String database, boolean logsAll) implements Load {
    private static final String SAMPLING_RATE = "0.1";
    private static final int MANY_CLIENTS = 100;
    private static final int STANDARD_STREAMS = 3;
    private static final int INITIALIZE_SECONDS_PER_SCALE = 60;

    static Pgbench of(int clients, String... arguments) {
        return new Pgbench(clients, List.of(arguments), Rig.DATABASE, false);
    }

    static Pgbench pointReads(int clients, String protocol) {
        return of(clients, "--select-only", "--no-vacuum", "--protocol=" + protocol);
    }

    /** The server generates the rows, which leaves them in its buffers. */
    static void initialize(Rig rig) throws IOException, InterruptedException {
        int scale = rig.options().scale;
        List<String> arguments = List.of("--initialize", "--init-steps=tGvp", "--scale=" + scale);
        Child.run(
                command(rig, rig.direct(Login.TRUST), arguments, Rig.DATABASE),
                environment(Login.TRUST),
                scale * INITIALIZE_SECONDS_PER_SCALE);
    }

    @Override
    public Tally run(Rig rig, Endpoint endpoint, int seconds, Mark connected) throws IOException, InterruptedException {
        if (clients < MANY_CLIENTS) {
            try (Running running = start(rig, endpoint, seconds)) {
                return running.await();
            }
        }
        // pgbench's clock starts before its clients connect. So it gets time to spare, and its alarm is rung from here.
        int grace = rig.options().graceSeconds;
        try (Running running = start(rig, endpoint, grace + seconds)) {
            running.child().awaitOpenFiles(STANDARD_STREAMS + running.logs().size() + clients, grace);
            connected.reached();
            Thread.sleep(seconds * 1000L);
            running.child().signal("ALRM");
            return running.await(grace);
        }
    }

    Running start(Rig rig, Endpoint endpoint, int seconds) throws IOException {
        int jobs = Math.min(clients, rig.options().jobs);
        List<String> all = new ArrayList<>(arguments);
        all.addAll(List.of("--client=" + clients, "--jobs=" + jobs, "--time=" + seconds));
        all.addAll(List.of(
                "--log", "--sampling-rate=" + (logsAll ? "1" : SAMPLING_RATE), "--log-prefix=" + rig.file("latency")));
        Child child = Child.start(command(rig, endpoint, all, database), environment(endpoint.login()));
        // Each thread logs to a file of its own, named for the process and, but for the first, the thread.
        String log = "latency." + child.handle().pid();
        List<Path> logs = IntStream.range(0, jobs)
                .mapToObj(job -> rig.file(job == 0 ? log : log + "." + job))
                .toList();
        return new Running(child, logs, seconds + rig.options().graceSeconds);
    }

    private static Map<String, String> environment(Login login) {
        return Map.of(
                "PGPASSWORD", Login.PASSWORD, "PGSSLMODE", login.sslMode(), "PGGSSENCMODE", "disable", "LC_ALL", "C");
    }

    private static List<String> command(Rig rig, Endpoint endpoint, List<String> arguments, String database) {
        List<String> command = new ArrayList<>(List.of(
                rig.options().pgbench,
                "--host=" + EmbeddedServer.HOST,
                "--port=" + endpoint.port(),
                "--username=" + endpoint.login().role()));
        command.addAll(arguments);
        command.add(database);
        return command;
    }

    record Running(Child child, List<Path> logs, int limitSeconds) implements AutoCloseable {
        Tally await() throws IOException, InterruptedException {
            return await(limitSeconds);
        }

        /** For a run with {@code --progress=1}. It leaves out the first seconds, which end at that time since 1970. */
        Tally awaitAfter(int settlingSeconds, long fromMillis) throws IOException, InterruptedException {
            String summary = child.await(limitSeconds);
            Tally whole = PgbenchOutput.tally(summary, latencies(fromMillis));
            return settlingSeconds == 0 ? whole : PgbenchOutput.after(settlingSeconds, summary, whole);
        }

        private Tally await(int seconds) throws IOException, InterruptedException {
            return PgbenchOutput.tally(child.await(seconds), latencies(0));
        }

        private Histogram latencies(long fromMillis) throws IOException {
            Histogram latencies = Statistics.histogram();
            for (Path log : logs) {
                latencies.add(PgbenchOutput.latencies(Files.readAllLines(log), fromMillis));
            }
            return latencies;
        }

        @Override
        public void close() throws IOException {
            child.close();
            for (Path log : logs) {
                Files.deleteIfExists(log);
            }
        }
    }
}
