package dev.headroom.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.core.admission.Lane;
import dev.headroom.embedded.EmbeddedServer;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Clients that insert numbers, each number once, into a table that would take any of them twice. */
final class Writers implements AutoCloseable {
    static final int COUNT = 4;

    private record Commit(long id, String server, long at) {}

    final Queue<SQLException> errors = new ConcurrentLinkedQueue<>();

    private final FrontEnd front;
    private final AtomicLong ids = new AtomicLong();
    private final Queue<Commit> commits = new ConcurrentLinkedQueue<>();
    private final List<Thread> threads;
    private volatile boolean stopped;

    Writers(FrontEnd front) {
        this.front = front;
        threads = Stream.generate(() -> new Thread(this::write)).limit(COUNT).toList();
        threads.forEach(Thread::start);
    }

    private void write() {
        while (!stopped) {
            try (Connection connection = front.connect(Postgres.HOME, Lane.WRITE);
                    PreparedStatement insert = connection.prepareStatement(
                            "INSERT INTO entries VALUES (?) RETURNING current_setting('cluster_name')")) {
                for (int i = 0; i < 10; i++) {
                    long id = ids.incrementAndGet();
                    insert.setLong(1, id);
                    try (ResultSet row = insert.executeQuery()) {
                        row.next();
                        commits.add(new Commit(id, row.getString(1), System.nanoTime()));
                    }
                }
            } catch (SQLException e) {
                errors.add(e);
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
        }
    }

    /** Waits for a hundred more commits, all on this server. Returns the milliseconds until the first. */
    long awaitCommitsOn(String server) {
        long start = System.nanoTime();
        Postgres.eventually(() -> assertThat(since(start).filter(commit -> commit.server.equals(server)))
                .hasSizeGreaterThan(100));
        List<Commit> after =
                since(start).dropWhile(commit -> !commit.server.equals(server)).toList();
        assertThat(after).extracting(Commit::server).containsOnly(server);
        return TimeUnit.NANOSECONDS.toMillis(after.get(0).at - start);
    }

    long commitsOn(String server) {
        return commits.stream().filter(commit -> commit.server.equals(server)).count();
    }

    private Stream<Commit> since(long time) {
        return commits.stream().filter(commit -> commit.at - time > 0);
    }

    /** Stops. The server must have each acknowledged number, none twice, and no others but those that got an error. */
    int audit(EmbeddedServer server) throws Exception {
        stopped = true;
        for (Thread thread : threads) {
            thread.join();
        }
        List<Long> stored = new ArrayList<>();
        try (Connection direct = server.connect(Postgres.HOME);
                PreparedStatement all = direct.prepareStatement("SELECT id FROM entries");
                ResultSet rows = all.executeQuery()) {
            while (rows.next()) {
                stored.add(rows.getLong(1));
            }
        }
        assertThat(stored).doesNotHaveDuplicates().hasSizeBetween(commits.size(), commits.size() + errors.size());
        assertThat(Set.copyOf(stored)
                        .containsAll(commits.stream().map(Commit::id).toList()))
                .as("every acknowledged commit is there")
                .isTrue();
        return commits.size();
    }

    @Override
    public void close() {
        stopped = true;
    }
}
