package dev.headroom.bench;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.HdrHistogram.Histogram;

/** pgjdbc connections, with a thread each while they run, for the loads that pgbench cannot express. */
final class Clients implements AutoCloseable {
    interface Request {
        /** Each client's {@code random} is seeded alike in every run, so all contenders get the same requests. */
        void send(Connection connection, SplittableRandom random) throws IOException, SQLException;
    }

    private final Endpoint endpoint;
    private final List<Connection> connections = Collections.synchronizedList(new ArrayList<>());

    Clients(Endpoint endpoint) {
        this.endpoint = endpoint;
    }

    static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            statement.execute(sql);
        }
    }

    void connect(String database, List<String> firstStatements) throws SQLException {
        Connection connection = endpoint.connect(database);
        connections.add(connection);
        for (String sql : firstStatements) {
            execute(connection, sql);
        }
    }

    Tally run(int seconds, double unitsPerRequest, Request request) throws IOException, InterruptedException {
        long start = System.nanoTime();
        long deadline = start + SECONDS.toNanos(seconds);
        var seeds = new SplittableRandom(0);
        List<Callable<Histogram>> loops = new ArrayList<>();
        for (Connection connection : connections) {
            SplittableRandom random = seeds.split();
            loops.add(() -> repeat(request, connection, random, deadline));
        }
        int limitSeconds = seconds + endpoint.timeoutSeconds();
        ExecutorService threads = Executors.newFixedThreadPool(loops.size());
        try {
            List<Future<Histogram>> ended = threads.invokeAll(loops, limitSeconds, SECONDS);
            double elapsedSeconds = (System.nanoTime() - start) / 1e9;
            Histogram micros = Statistics.histogram();
            for (Future<Histogram> loop : ended) {
                micros.add(loop.get());
            }
            double units = micros.getTotalCount() * unitsPerRequest;
            return new Tally(units, units / elapsedSeconds, Statistics.millisAt(99, micros));
        } catch (CancellationException e) {
            throw new IOException("hung: a client was stopped after " + limitSeconds + " s", e);
        } catch (ExecutionException e) {
            throw new IOException("a client failed: " + e.getCause(), e);
        } finally {
            threads.shutdown();
        }
    }

    private static Histogram repeat(Request request, Connection connection, SplittableRandom random, long deadline)
            throws IOException, SQLException {
        Histogram micros = Statistics.histogram();
        for (long sent = System.nanoTime(); sent - deadline < 0; sent = System.nanoTime()) {
            request.send(connection, random);
            micros.recordValue(NANOSECONDS.toMicros(System.nanoTime() - sent));
        }
        return micros;
    }

    /** Aborts, which unlike a polite close also frees a thread that is stuck in a read or a write. */
    @Override
    public void close() throws SQLException {
        for (Connection connection : connections) {
            connection.abort(Runnable::run);
        }
    }
}
