package dev.headroom.proxy.batching;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.rig.Proxies;
import dev.headroom.proxy.rig.Send;
import dev.headroom.proxy.rig.WireClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;

/** Neighbours that read without pause, in each protocol, and check that every reply is their own. */
final class Crowd implements AutoCloseable {
    static final String TABLE =
            "CREATE TABLE item AS SELECT n AS id, 'item ' || n AS name FROM generate_series(0, 99) n";

    private static final int SIZE = 9;

    private final List<Thread> threads = new ArrayList<>();
    private final List<Throwable> faults = new CopyOnWriteArrayList<>();
    private final AtomicLongArray answers = new AtomicLongArray(SIZE);
    private volatile boolean stopped;

    Crowd(Proxy proxy, String database) {
        for (int i = 0; i < SIZE; i++) {
            int member = i;
            Thread thread = new Thread(() -> read(Proxies.connect(proxy, database), member));
            thread.setUncaughtExceptionHandler((unused, fault) -> faults.add(fault));
            thread.start();
            threads.add(thread);
        }
        awaitProgress();
    }

    private void read(WireClient client, int member) {
        try (client) {
            String sql = "SELECT name, $1::int FROM item WHERE id = $1::int % 100";
            assertThat(client.ask(Send.parse("s", sql), Send.sync())).containsExactly("1", "Z I");
            for (int n = member * 100_000_000; !stopped; n++) {
                String id = Integer.toString(n);
                String row = "D item " + n % 100 + "," + id;
                switch (member % 3) {
                    case 0 ->
                        assertThat(client.query(sql.replace("$1", id))).containsExactly("T", row, "C SELECT 1", "Z I");
                    case 1 ->
                        assertThat(client.ask(
                                        Send.parse("", sql),
                                        Send.bind("", id),
                                        Send.describe('P', ""),
                                        Send.execute(),
                                        Send.sync()))
                                .containsExactly("1", "2", "T", row, "C SELECT 1", "Z I");
                    default ->
                        assertThat(client.ask(Send.bind("s", id), Send.execute(), Send.sync()))
                                .containsExactly("2", row, "C SELECT 1", "Z I");
                }
                answers.incrementAndGet(member);
            }
        }
    }

    long answers() {
        return IntStream.range(0, SIZE).mapToLong(answers::get).sum();
    }

    /** Returns once every one of them has had more answers. */
    void awaitProgress() {
        long[] before = IntStream.range(0, SIZE).mapToLong(answers::get).toArray();
        await().pollInterval(Duration.ofMillis(2))
                .until(() ->
                        !faults.isEmpty() || IntStream.range(0, SIZE).allMatch(i -> answers.get(i) >= before[i] + 20));
        assertThat(faults).isEmpty();
    }

    @Override
    public void close() throws InterruptedException {
        stopped = true;
        for (Thread thread : threads) {
            thread.join();
        }
        assertThat(faults).isEmpty();
    }
}
