package dev.headroom.bench.jdbc;

import static dev.headroom.bench.jdbc.ComparedPool.AGROAL;
import static dev.headroom.bench.jdbc.ComparedPool.BEECP;
import static dev.headroom.bench.jdbc.ComparedPool.HEADROOM;
import static dev.headroom.bench.jdbc.ComparedPool.HIKARI;

import dev.headroom.embedded.EmbeddedServer;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs the benchmarks that its arguments name, or all of them, and prints Markdown. */
public final class JdbcBench {
    /** JMH uses Unsafe, and each fork's warning about that would land among the tables. */
    private static final String[] FORK_OPTIONS =
            Runtime.version().feature() >= 24 ? new String[] {"--sun-misc-unsafe-memory-access=allow"} : new String[0];

    private static final List<String> ALL = List.of("borrow1", "borrow8", "select", "virtual", "cold", "reserve");
    private static final List<ComparedPool> POOLS = List.of(HEADROOM, HIKARI, AGROAL, BEECP);
    private static final int ROUNDS = 5;
    private static final Duration RUN = Duration.ofSeconds(2);
    private static final Duration WARM_UP = Duration.ofMillis(300);
    private static final ThreadFactory PLATFORM = Executors.defaultThreadFactory();

    private interface Trial {
        /** Round 0 warms the JVM up, and does not count. */
        void run(ComparedPool compared, boolean counts) throws Exception;
    }

    private final String url;

    private JdbcBench(String url) {
        this.url = url;
    }

    public static void main(String[] arguments) throws Exception {
        List<String> chosen = arguments.length == 0 ? ALL : List.of(arguments);
        if (!ALL.containsAll(chosen)) {
            System.err.println("Usage: bench-jdbc/run " + ALL);
            System.exit(2);
        }
        try (EmbeddedServer server = EmbeddedServer.start(Map.of("autovacuum", "off"))) {
            try (Connection admin = server.connect("postgres");
                    Statement statement = admin.createStatement()) {
                statement.execute("CREATE USER app PASSWORD 'bench'; CREATE TABLE events (id bigserial, n int);"
                        + " ALTER TABLE events OWNER TO app");
            }
            server.hba("host all app 127.0.0.1/32 scram-sha-256");
            System.out.printf(
                    "Java %s, %d cores%n%n",
                    Runtime.version(), Runtime.getRuntime().availableProcessors());
            JdbcBench bench =
                    new JdbcBench("jdbc:postgresql://127.0.0.1:" + server.port() + "/postgres?user=app&password=bench");
            for (String name : chosen) {
                switch (name) {
                    case "borrow1" -> bench.borrow(1);
                    case "borrow8" -> bench.borrow(8);
                    case "select" -> bench.select("64 threads", PLATFORM, 64);
                    case "virtual" -> bench.virtual();
                    case "cold" -> bench.cold();
                    default -> bench.reserve();
                }
            }
        }
    }

    /** Each round starts with another contender, so that none always follows the same one. */
    private static void interleave(List<ComparedPool> comparedPools, int firstRound, Trial trial) throws Exception {
        List<ComparedPool> order = new ArrayList<>(comparedPools);
        for (int round = firstRound; round <= ROUNDS; round++) {
            for (ComparedPool compared : order) {
                trial.run(compared, round > 0);
            }
            Collections.rotate(order, 1);
        }
    }

    private void borrow(int threads) throws Exception {
        Figures rates =
                new Figures("Borrow and return on " + threads + (threads == 1 ? " thread" : " threads") + ", per µs");
        interleave(
                List.of(ComparedPool.values()),
                1,
                (compared, counts) -> rates.add(
                        compared,
                        new Runner(new OptionsBuilder()
                                        .include(BorrowAndReturn.class.getName())
                                        .param("compared", compared.name())
                                        .param("url", url)
                                        .threads(threads)
                                        .forks(1)
                                        .jvmArgsAppend(FORK_OPTIONS)
                                        .warmupIterations(2)
                                        .warmupTime(TimeValue.milliseconds(threads == 1 ? 500 : 1000))
                                        .measurementIterations(1)
                                        .measurementTime(TimeValue.milliseconds(600))
                                        .timeUnit(TimeUnit.MICROSECONDS)
                                        .shouldFailOnError(true)
                                        .verbosity(VerboseMode.SILENT)
                                        .build())
                                .runSingle()
                                .getPrimaryResult()
                                .getScore()));
        rates.print(HIKARI, AGROAL, BEECP);
    }

    private void virtual() throws Exception {
        if (Runtime.version().feature() < 21) {
            System.out.println("Virtual threads need Java 21 or later: set JAVA_HOME.\n");
            return;
        }
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        Object factory =
                Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
        select("2,000 virtual threads", (ThreadFactory) factory, 2000);
    }

    private void select(String who, ThreadFactory threads, int count) throws Exception {
        Figures rates = new Figures("`SELECT 1`, " + who + " on 8 connections, per second");
        Figures waits = new Figures("Their worst wait for a connection, ms");
        interleave(POOLS, 0, (compared, counts) -> {
            try (ComparedPool.Open pool = compared.open(url, 8)) {
                fill(pool, 8);
                new BorrowingThreads(threads, count, pool.source(), "SELECT 1").stopAfter(WARM_UP);
                BorrowingThreads.Outcome outcome =
                        new BorrowingThreads(threads, count, pool.source(), "SELECT 1").stopAfter(RUN);
                if (counts) {
                    rates.add(compared, outcome.perSecond());
                    waits.add(compared, outcome.worstWaitMillis());
                }
            }
        });
        rates.print(HIKARI, AGROAL, BEECP);
        waits.print();
    }

    private void cold() throws Exception {
        Figures times = new Figures("From no pool to 32 borrowed connections, ms");
        interleave(POOLS, -1, (compared, counts) -> {
            Thread.sleep(WARM_UP.toMillis());
            long start = System.nanoTime();
            try (ComparedPool.Open pool = compared.open(url, 32)) {
                long full = fill(pool, 32);
                if (counts) {
                    times.add(compared, (full - start) / 1e6);
                }
            }
        });
        times.print(HEADROOM);
    }

    /** Has this many threads borrow at once, and returns the time at which the last had its connection. */
    private static long fill(ComparedPool.Open pool, int size) throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(size);
        try {
            Callable<Connection> borrow = pool.source()::getConnection;
            List<Future<Connection>> borrowed = threads.invokeAll(Collections.nCopies(size, borrow));
            long full = System.nanoTime();
            for (Future<Connection> connection : borrowed) {
                connection.get().close();
            }
            return full;
        } finally {
            threads.shutdown();
        }
    }

    private void reserve() throws Exception {
        String insert = "INSERT INTO events (n) VALUES (1)";
        Duration run = RUN.dividedBy(2);
        Figures shares = new Figures("8 writers beside 64 slow readers on 32 connections, % of their rate alone");
        interleave(List.of(HEADROOM, HIKARI), 0, (compared, counts) -> {
            try (ComparedPool.Open pool = compared.open(url, 32)) {
                fill(pool, 32);
                new BorrowingThreads(PLATFORM, 8, pool.source(), insert).stopAfter(WARM_UP);
                BorrowingThreads.Outcome alone =
                        new BorrowingThreads(PLATFORM, 8, pool.source(), insert).stopAfter(run);
                BorrowingThreads readers = new BorrowingThreads(PLATFORM, 64, pool.reads(), "SELECT pg_sleep(0.1)");
                Thread.sleep(WARM_UP.toMillis());
                BorrowingThreads.Outcome beside =
                        new BorrowingThreads(PLATFORM, 8, pool.source(), insert).stopAfter(run);
                readers.stopAfter(Duration.ZERO);
                if (counts) {
                    shares.add(compared, 100 * beside.perSecond() / alone.perSecond());
                }
            }
        });
        shares.print();
    }
}
