package dev.headroom.contract.faults;

import dev.headroom.embedded.EmbeddedServer;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Writers that go straight to the primary, and readers that go through a front end. All report to one {@link ReadHistory}. */
final class ReplicaLoad implements AutoCloseable {
    static final String SCHEMA = """
            CREATE USER app IN ROLE pg_read_all_stats;
            CREATE TABLE counter AS SELECT id, 0::int8 AS n FROM generate_series(0, %d) id;
            GRANT SELECT ON counter TO app""".formatted(ReadHistory.COUNTERS - 1);

    private static final String READ =
            "SELECT current_setting('test.server'), string_agg(n::text, ' ' ORDER BY id) FROM counter";

    /** It asks about the server, and so stays on the primary. */
    private static final String READ_ON_PRIMARY = READ + " WHERE NOT pg_is_in_recovery()";

    private static final long MOST_WRITERS_PAUSE_NANOS = 10_000_000;

    volatile EmbeddedServer primary;
    volatile String synchronousCommit = "on";

    /** While it is, reads may fail. A fault of a replica is no excuse. */
    volatile boolean primaryIsFailing;

    private final ReadHistory history;
    private final SplittableRandom seeds;
    private final List<Thread> threads = new ArrayList<>();
    private final List<AtomicLong> rounds = new ArrayList<>();
    private volatile boolean stopping;

    ReplicaLoad(ReadHistory history, EmbeddedServer primary, long seed) {
        this.history = history;
        this.primary = primary;
        seeds = new SplittableRandom(seed);
        for (int i = 0; i < ReadHistory.COUNTERS; i++) {
            int counter = i;
            start(
                    "writer " + i,
                    Integer.MAX_VALUE,
                    () -> this.primary.connect("postgres"),
                    (connection, random) -> write(connection, counter, random));
        }
    }

    private interface Step {
        void run(Connection connection, SplittableRandom random) throws SQLException;
    }

    /** @param steps for each connection. A borrow that has gone to the primary stays there, so it takes few. */
    void addReader(String name, int steps, Callable<Connection> source) {
        start(name, steps, source, (connection, random) -> read(name, connection, random));
    }

    private void start(String name, int steps, Callable<Connection> source, Step step) {
        SplittableRandom random = seeds.split();
        AtomicLong done = new AtomicLong();
        Thread thread = new Thread(
                () -> {
                    while (!stopping) {
                        try (Connection connection = source.call()) {
                            for (int i = 0; i < steps && !stopping; i++) {
                                step.run(connection, random);
                                done.incrementAndGet();
                            }
                        } catch (Exception e) {
                            if (!primaryIsFailing) {
                                history.problem(name + " failed: " + e);
                            }
                            LockSupport.parkNanos(MOST_WRITERS_PAUSE_NANOS);
                        }
                    }
                },
                name);
        rounds.add(done);
        threads.add(thread);
        thread.start();
    }

    private void write(Connection connection, int counter, SplittableRandom random) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute("SET synchronous_commit = " + synchronousCommit);
            ResultSet rows =
                    statement.executeQuery("UPDATE counter SET n = n + 1 WHERE id = " + counter + " RETURNING n");
            rows.next();
            history.committed(counter, rows.getLong(1));
        }
        LockSupport.parkNanos(random.nextLong(MOST_WRITERS_PAUSE_NANOS));
    }

    private void read(String name, Connection connection, SplittableRandom random) throws SQLException {
        boolean transaction = random.nextInt(4) == 0;
        connection.setReadOnly(transaction);
        connection.setAutoCommit(!transaction);
        for (int i = transaction ? 2 : 1; i > 0; i--) {
            try (PreparedStatement read =
                    connection.prepareStatement(random.nextInt(25) == 0 ? READ_ON_PRIMARY : READ)) {
                ReadHistory.Floor floor = history.beforeRead();
                ResultSet rows = read.executeQuery();
                rows.next();
                long[] values = Stream.of(rows.getString(2).split(" "))
                        .mapToLong(Long::parseLong)
                        .toArray();
                floor.check(name, rows.getString(1), values);
            }
        }
        connection.setAutoCommit(true);
    }

    /** Returns a test of whether every reader and writer has since taken so many steps. */
    Callable<Boolean> eachTakes(int steps) {
        long[] before = rounds.stream().mapToLong(AtomicLong::get).toArray();
        return () ->
                IntStream.range(0, before.length).allMatch(i -> rounds.get(i).get() >= before[i] + steps);
    }

    @Override
    public void close() throws InterruptedException {
        stopping = true;
        for (Thread thread : threads) {
            thread.join();
        }
    }
}
