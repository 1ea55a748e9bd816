package dev.headroom.cli.demo;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.Recorder;

/** Clients that each have a pgjdbc connection and a thread, and repeat one statement as fast as they are served. */
final class Load implements AutoCloseable {
    static final int WRITERS = 8;
    static final int READERS = 64;
    static final int READ_MILLIS = 20;

    private static final String SATURATED = "53300";

    /** What has happened since the start of a measurement. */
    record Figures(double writesPerSecond, double p99WriteMillis, double readsPerSecond, long refused) {}

    private final List<Connection> connections = new ArrayList<>();
    private final List<Thread> threads = new ArrayList<>();
    private final Recorder writeNanos = new Recorder(2);
    private final Histogram writes = new Histogram(2);
    private final LongAdder reads = new LongAdder();
    private final LongAdder refused = new LongAdder();
    private final AtomicReference<SQLException> failure = new AtomicReference<>();
    private volatile CountDownLatch readersGate = new CountDownLatch(0);
    private long startNanos;

    void start(String jdbcUrl, String user, String password) throws SQLException {
        for (int i = 0; i < WRITERS + READERS; i++) {
            connections.add(DriverManager.getConnection(jdbcUrl, user, password));
        }
        try (Statement setup = connections.get(0).createStatement()) {
            setup.execute("create table counters (writer int primary key, writes bigint not null default 0)");
            setup.execute("insert into counters select generate_series(0, " + (WRITERS - 1) + ")");
        }
        for (int i = 0; i < WRITERS; i++) {
            PreparedStatement write =
                    connections.get(i).prepareStatement("update counters set writes = writes + 1 where writer = ?");
            write.setInt(1, i);
            repeat("writer-" + i, () -> {
                long start = System.nanoTime();
                write.execute();
                writeNanos.recordValue(System.nanoTime() - start);
            });
        }
        for (int i = 0; i < READERS; i++) {
            PreparedStatement read =
                    connections.get(WRITERS + i).prepareStatement("select pg_sleep(" + READ_MILLIS / 1000.0 + ")");
            repeat("reader-" + i, () -> {
                readersGate.await();
                read.execute();
                reads.increment();
            });
        }
    }

    private interface Request {
        void send() throws SQLException, InterruptedException;
    }

    private void repeat(String name, Request request) {
        Runnable loop = () -> {
            while (!Thread.interrupted()) {
                try {
                    request.send();
                } catch (SQLException e) {
                    if (!SATURATED.equals(e.getSQLState())) {
                        failure.compareAndSet(null, e);
                        return;
                    }
                    refused.increment();
                } catch (InterruptedException e) {
                    return;
                }
            }
        };
        Thread thread = new Thread(loop, name);
        thread.setDaemon(true);
        threads.add(thread);
        thread.start();
    }

    void readers(boolean running) {
        if (running) {
            readersGate.countDown();
        } else if (readersGate.getCount() == 0) {
            readersGate = new CountDownLatch(1);
        }
    }

    void startMeasuring() {
        writeNanos.reset();
        writes.reset();
        reads.reset();
        refused.reset();
        startNanos = System.nanoTime();
    }

    /** Throws what stopped a client, if anything has: the figures would no longer be those of the stated load. */
    Figures figures() throws SQLException {
        SQLException failed = failure.get();
        if (failed != null) {
            throw failed;
        }
        writes.add(writeNanos.getIntervalHistogram());
        double seconds = (System.nanoTime() - startNanos) / 1e9;
        return new Figures(
                writes.getTotalCount() / seconds,
                writes.getValueAtPercentile(99) / 1e6,
                reads.sum() / seconds,
                refused.sum());
    }

    @Override
    public void close() throws SQLException, InterruptedException {
        threads.forEach(Thread::interrupt);
        long deadline = System.nanoTime() + 1_000_000_000L;
        for (Thread thread : threads) {
            TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
        }
        for (int i = 0; i < connections.size(); i++) {
            if (i < threads.size() && threads.get(i).isAlive()) {
                // It may be waiting for a lock that somebody took in psql.
                connections.get(i).abort(Runnable::run);
            } else {
                connections.get(i).close();
            }
        }
    }
}
