package dev.headroom.proxy.service;

import static dev.headroom.proxy.rig.Send.query;
import static dev.headroom.proxy.rig.Stage.POOL_SIZE;
import static dev.headroom.proxy.rig.Stage.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.core.admission.PoolStats;
import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.Reply;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RunningLimitTest {
    private static final String DATABASE = Postgres.createDatabase(
            "CREATE TABLE t (n int); CREATE TABLE report (n int); INSERT INTO report VALUES (1)");
    private static final String SLOW = "SELECT pg_sleep(0.06) FROM report";

    @RegisterExtension
    final Stage stage = new Stage(DATABASE);

    private List<WireClient> clients(int count) {
        return Stream.generate(stage::client).limit(count).toList();
    }

    @Test
    void pinnedClientsLeaveTheWriteReserveAndWaitForEachOther() {
        stage.start(POOL_SIZE + 8);
        List<WireClient> workers = clients(8);
        WireClient web = stage.client();
        IntStream.range(0, 6).forEach(i -> workers.get(i).execute("SELECT pg_advisory_lock(" + i + ")"));

        workers.get(6).send(query("SELECT pg_advisory_lock(6)"));
        stage.awaitPool(PoolStats::waiting, 1);
        workers.get(7).execute("BEGIN");
        workers.get(7).execute("SELECT 1");
        List<Reply> refused = workers.get(7).exchange(query("SELECT pg_advisory_lock(7)"));
        workers.get(7).execute("ROLLBACK");

        assertThat(refused).extracting(Reply::toString).containsExactly("E 53300", "Z E");
        assertThat(refused.get(0).field('D')).contains("pinned clients hold 6 connections");
        web.execute("INSERT INTO t VALUES (1)");
        web.execute("SELECT count(*) FROM t");
        workers.get(0).execute("SELECT pg_advisory_unlock_all()");
        assertThat(workers.get(6).answer()).endsWith("C SELECT 1", "Z I");
    }

    @Test
    void aPinThatWaitsInVainIsToldWhy() {
        stage.start(POOL_SIZE + 4);
        List<WireClient> workers = clients(4);
        workers.subList(0, 3).forEach(worker -> worker.execute("CREATE TEMP TABLE scratch (n int)"));
        stage.reload("database.acquire_timeout=50ms");

        Reply refusal = workers.get(3)
                .exchange(query("CREATE TEMP TABLE scratch (n int)"))
                .get(0);

        assertThat(refusal.field('D')).contains("pinned clients hold 3 connections", "3 (temporary_object)");
        stage.reload("database.acquire_timeout=20s", "database.limit_running=false");
        workers.get(3).execute("CREATE TEMP TABLE scratch (n int)");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aKnownSlowReadThatOpensATransactionCountsAsAReadUntilItWrites(boolean on) {
        stage.start("database.limit_running=" + on);
        WireClient client = stage.client();
        client.execute(SLOW);
        client.execute(SLOW);
        stage.awaitNothingHeld();

        client.execute("BEGIN");
        client.execute(SLOW);
        client.execute("SELECT 1");
        assertThat(stage.pool().leasedReads()).isEqualTo(on ? 1 : 0);

        client.execute("INSERT INTO t VALUES (1)");
        assertThat(stage.pool().leasedReads()).isZero();
    }

    @Test
    void quickReadsDoNotQueueBehindSlowOnesWhichCanBeCancelledWhileTheyAreHeld() {
        stage.start(POOL_SIZE + 8);
        WireClient quick = stage.client();
        List<WireClient> slow = clients(9);
        slow.get(0).execute(SLOW);
        IntStream.range(0, 200).forEach(i -> quick.execute("SELECT count(*) FROM t"));
        WireClient locker = stage.direct();
        locker.execute("BEGIN; LOCK report");

        slow.subList(0, 8).forEach(client -> client.send(query(SLOW)));
        stage.awaitPool(PoolStats::waitingReads, 3);
        slow.get(8).send(query(SLOW));
        stage.awaitPool(PoolStats::waitingReads, 4);

        quick.execute("SELECT count(*) FROM t");
        slow.get(8).cancel();
        assertThat(slow.get(8).answer()).containsExactly("E 57014", "Z I");
        locker.execute("COMMIT");
        slow.subList(0, 8).forEach(client -> assertThat(client.answer()).endsWith("C SELECT 1", "Z I"));
        stage.awaitNothingHeld();
    }

    @Test
    @Tag("external")
    void readsThatComputeComeToBeLimitedBesideAWriterAsAnOrdinaryRoleAndOnlyForThatLong() {
        int readers = Math.min(100, 8 * Runtime.getRuntime().availableProcessors());
        stage.direct().execute("CREATE USER running_app; GRANT ALL ON t TO running_app");
        stage.start(POOL_SIZE + 2 * readers, "proxy.admin_users=postgres");
        WireClient console = stage.own(WireClient.connect(stage.port(), "pgbouncer", Map.of("user", "postgres")));
        AtomicBoolean writing = new AtomicBoolean(true);
        AtomicBoolean reading = new AtomicBoolean(true);
        for (int i = 0; i < readers; i++) {
            repeat("SELECT sum(g) FROM generate_series(1, 100000) g", reading);
        }
        repeat("INSERT INTO t VALUES (1)", writing);

        eventually(() -> assertThat(console.query("SHOW RUNNING").toString()).contains("slow reads are limited to"));
        writing.set(false);
        eventually(
                () -> assertThat(console.query("SHOW RUNNING").toString()).doesNotContain("slow reads are limited to"));
        reading.set(false);
        stage.awaitNothingHeld();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A failure shows as a limit that never comes.
    private void repeat(String sql, AtomicBoolean goOn) {
        WireClient client = stage.clientAs("running_app");
        stage.inBackground(() -> {
            while (goOn.get()) {
                client.execute(sql);
            }
            return null;
        });
    }
}
