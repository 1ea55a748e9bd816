package dev.headroom.bench;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.headroom.embedded.EmbeddedServer;
import dev.headroom.jdbc.Headroom;
import dev.headroom.jdbc.Tenant;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.HdrHistogram.Histogram;

/**
 * Runs jobs on the JDBC pool, with a thread for each client and a borrow for each transaction. Autocommit reads use {@code reads()}.
 * All else uses {@code writes()}, as an application does that has one DataSource.
 */
record JdbcJobs(Headroom pools, int scale) implements JobRunner {
    private static final Pattern VARIABLE = Pattern.compile(":(\\w+)");

    private record Prepared(String sql, List<Job.Variable> variables) {
        static Prepared of(String statement) {
            return new Prepared(
                    VARIABLE.matcher(statement).replaceAll("?"),
                    VARIABLE.matcher(statement)
                            .results()
                            .flatMap(name -> Job.VARIABLES.stream()
                                    .filter(variable -> variable.name().equals(name.group(1))))
                            .toList());
        }
    }

    static JobRunner headroom(Rig rig, int poolSize, boolean limitsRunning) {
        return new JdbcJobs(
                Headroom.builder()
                        .url("postgres://" + Login.TRUST.role() + "@" + EmbeddedServer.HOST + ":" + rig.serverPort()
                                + "/" + Rig.DATABASE)
                        .set("tenancy.default_tenant.max_connections", poolSize)
                        .set("database.limit_running", limitsRunning)
                        .build(),
                rig.options().scale);
    }

    @Override
    public Started start(Job job, int clients, int settlingSeconds, int seconds) {
        long from = System.nanoTime() + SECONDS.toNanos(settlingSeconds);
        ExecutorService threads = Executors.newFixedThreadPool(clients);
        List<Future<Histogram>> all = IntStream.range(0, clients)
                .mapToObj(client -> threads.submit(() -> repeat(job, clients, from, from + SECONDS.toNanos(seconds))))
                .toList();
        return new Started() {
            @Override
            public Tally await() throws IOException, InterruptedException {
                Histogram micros = Statistics.histogram();
                try {
                    for (Future<Histogram> client : all) {
                        micros.add(client.get());
                    }
                } catch (ExecutionException e) {
                    throw new IOException("a client failed: " + e.getCause(), e);
                }
                return new Tally(
                        (double) micros.getTotalCount(),
                        (double) micros.getTotalCount() / seconds,
                        Statistics.millisAt(99, micros));
            }

            @Override
            public void close() {
                threads.shutdownNow();
            }
        };
    }

    private Histogram repeat(Job job, int clients, long from, long until) throws SQLException {
        Tenant tenant = job == Job.QUIET_READ ? pools.tenant(Job.QUIET_DATABASE) : pools.defaultTenant();
        DataSource source = job.reads && !job.transaction ? tenant.reads() : tenant.writes();
        List<Prepared> statements = job.statements.stream().map(Prepared::of).toList();
        SplittableRandom random = new SplittableRandom();
        Histogram micros = Statistics.histogram();
        for (long sent = System.nanoTime(); sent - until < 0; sent = System.nanoTime()) {
            try (Connection connection = source.getConnection()) {
                run(job, statements, connection, random);
            }
            long now = System.nanoTime();
            if (now - from >= 0 && now - until < 0) {
                micros.recordValue(NANOSECONDS.toMicros(now - sent));
            }
            if (job == Job.QUIET_READ) {
                LockSupport.parkNanos(SECONDS.toNanos(clients) / Job.QUIET_RATE);
            }
        }
        return micros;
    }

    private void run(Job job, List<Prepared> statements, Connection connection, SplittableRandom random)
            throws SQLException {
        int[] values = Job.VARIABLES.stream()
                .mapToInt(variable -> random.nextInt(variable.least(), variable.most(scale) + 1))
                .toArray();
        connection.setAutoCommit(!job.transaction);
        for (Prepared prepared : statements) {
            try (PreparedStatement statement = connection.prepareStatement(prepared.sql)) {
                for (int i = 0; i < prepared.variables.size(); i++) {
                    statement.setInt(i + 1, values[Job.VARIABLES.indexOf(prepared.variables.get(i))]);
                }
                statement.execute();
            }
        }
        if (job.transaction) {
            connection.commit();
        }
    }

    @Override
    public void close() {
        pools.close();
    }
}
