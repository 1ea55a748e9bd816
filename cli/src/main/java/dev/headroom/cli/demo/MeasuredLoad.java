package dev.headroom.cli.demo;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.LongAdder;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.Recorder;

/** The writers and readers that are measured. Each repeats one statement as fast as it is served. */
final class MeasuredLoad implements AutoCloseable {
    static final int WRITERS = 8;
    static final int READERS = 32;

    private static final String WRITE = "update counters set writes = writes + 1 where writer = ?";
    private static final String READ = "select sum(n) from generate_series(1, 100000) n";

    /** What has happened since the start of a measurement. */
    record Figures(double writesPerSecond, double p99WriteMillis, double readsPerSecond, long refused) {}

    private final DemoClients clients;
    private final Recorder writeNanos = new Recorder(2);
    private final Histogram writes = new Histogram(2);
    private final LongAdder reads = new LongAdder();
    private volatile CountDownLatch readersGate = new CountDownLatch(0);
    private long startNanos;

    MeasuredLoad(Properties login) {
        clients = new DemoClients(login);
    }

    void start(String address) throws SQLException {
        try (Connection connection = clients.connect(address, "setup");
                Statement setup = connection.createStatement()) {
            setup.execute("create table counters (writer int primary key, writes bigint not null default 0)");
            setup.execute("insert into counters select generate_series(0, " + (WRITERS - 1) + ")");
        }
        for (int i = 0; i < WRITERS; i++) {
            int writer = i;
            clients.add(address, "checkout", connection -> write(connection, writer));
        }
        for (int i = 0; i < READERS; i++) {
            clients.add(address, "reports", this::read);
        }
        clients.start();
    }

    private void write(Connection connection, int writer) throws SQLException {
        try (PreparedStatement write = connection.prepareStatement(WRITE)) {
            write.setInt(1, writer);
            long start = System.nanoTime();
            write.execute();
            writeNanos.recordValue(System.nanoTime() - start);
        }
    }

    private void read(Connection connection) throws SQLException, InterruptedException {
        readersGate.await();
        try (PreparedStatement read = connection.prepareStatement(READ)) {
            read.execute();
        }
        reads.increment();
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
        clients.refused.reset();
        startNanos = System.nanoTime();
    }

    /** Throws what stopped a client, if anything has: the figures would no longer be those of the stated load. */
    Figures figures() throws SQLException {
        clients.check();
        writes.add(writeNanos.getIntervalHistogram());
        double seconds = (System.nanoTime() - startNanos) / 1e9;
        return new Figures(
                writes.getTotalCount() / seconds,
                writes.getValueAtPercentile(99) / 1e6,
                reads.sum() / seconds,
                clients.refused.sum());
    }

    @Override
    public void close() throws SQLException, InterruptedException {
        clients.close();
    }
}
