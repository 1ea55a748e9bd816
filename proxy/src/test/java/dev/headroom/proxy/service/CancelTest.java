package dev.headroom.proxy.service;

import static dev.headroom.proxy.rig.Send.bind;
import static dev.headroom.proxy.rig.Send.execute;
import static dev.headroom.proxy.rig.Send.int32;
import static dev.headroom.proxy.rig.Send.parse;
import static dev.headroom.proxy.rig.Send.query;
import static dev.headroom.proxy.rig.Send.sync;
import static dev.headroom.proxy.rig.Stage.POOL_SIZE;
import static dev.headroom.proxy.rig.Stage.eventually;
import static dev.headroom.proxy.rig.WireClient.PROTOCOL_3_0;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.core.admission.PoolStats;
import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A pool of one, and a statement that blocks until the test lets it go. */
class CancelTest {
    private static final String DATABASE = Postgres.createDatabase("CREATE TABLE t (n int)");
    private static final String BLOCKS = "INSERT INTO t SELECT 1 FROM pg_advisory_xact_lock_shared(1)";

    @RegisterExtension
    final Stage stage = new Stage(DATABASE);

    private WireClient gate;

    @BeforeEach
    void closeTheGate() {
        gate = stage.direct();
        gate.execute("DELETE FROM t; SELECT pg_advisory_lock(1)");
        stage.start(POOL_SIZE + 1);
    }

    @ParameterizedTest
    @CsvSource({"0, 4", "2, 32"})
    void aRunningStatementIsCancelledUnderEitherProtocol(int minorVersion, int secretLength) {
        WireClient client = stage.socket();
        assertThat(client.logIn(PROTOCOL_3_0 + minorVersion, DATABASE, Map.of()))
                .hasToString("[R, Z I]");
        assertThat(client.key()).hasSize(4 + secretLength);
        block(client);

        client.cancel();

        assertThat(client.answer()).containsExactly("E 57014", "Z I");
        assertThat(client.value("SELECT count(*) FROM t")).isEqualTo("0");
    }

    @Test
    void aWrongOrShortenedKeyCancelsNothing() {
        WireClient client = stage.socket();
        client.logIn(PROTOCOL_3_0 + 2, DATABASE, Map.of());
        block(client);
        byte[] wrong = client.key();
        wrong[wrong.length - 1] ^= 1;

        for (byte[] key : List.of(wrong, Arrays.copyOf(client.key(), 8), Arrays.copyOf(client.key(), 4), new byte[0])) {
            assertThat(stage.socket().ask(int32(8 + key.length), int32(80877102), key))
                    .containsExactly("$");
        }

        assertRunsToItsEnd(client);
    }

    @Test
    void aQueuedStatementIsCancelledAndNeverRuns() {
        WireClient client = stage.client();
        WireClient holder = stage.holder();
        client.execute("BEGIN");
        client.send(parse("", "INSERT INTO t VALUES (1)"), bind(""), execute(), sync());
        stage.awaitPool(PoolStats::waiting, 1);

        client.cancel();

        assertThat(client.answer()).containsExactly("E 57014", "Z E");
        holder.execute("COMMIT");
        assertThat(client.query("COMMIT")).containsExactly("C ROLLBACK", "Z I");
        assertThat(client.value("SELECT count(*) FROM t")).isEqualTo("0");
    }

    @Test
    void aCancelFromTheBackendsPreviousClientHitsNobody() {
        WireClient previous = stage.client();
        WireClient current = stage.client();
        previous.execute("SELECT 1");
        block(current);

        previous.cancel();

        assertRunsToItsEnd(current);
    }

    @Test
    void aCancelThatRacesTheEndOfItsStatementNeverLandsOnTheNextClient() throws Exception {
        WireClient canceller = stage.client();
        WireClient neighbour = stage.client();
        Future<Object> cancels = stage.inBackground(Executors.callable(() -> {
            for (int round = 0; round < 100; round++) {
                canceller.send(query("SELECT pg_sleep(" + round % 5 / 4000.0 + ")"));
                canceller.cancel();
                assertThat(canceller.answer()).endsWith("Z I").containsAnyOf("E 57014", "C SELECT 1");
            }
        }));

        while (!cancels.isDone()) {
            assertThat(neighbour.query("SELECT pg_sleep(0.002)")).endsWith("C SELECT 1", "Z I");
        }
        cancels.get();
    }

    @Test
    void theStatementOfAClientThatLeavesIsStoppedBeforeItsPlaceIsRefilled() {
        WireClient leaver = stage.client();
        WireClient next = stage.client();
        String backend = leaver.value("SELECT pg_backend_pid()");
        block(leaver);
        next.send(query("SELECT count(*) FROM pg_stat_activity WHERE pid = " + backend));

        leaver.close();

        assertThat(next.answer()).contains("D 0");
        gate.execute("SELECT pg_advisory_unlock(1)");
        assertThat(next.value("SELECT count(*) FROM t")).isEqualTo("0");
    }

    @Test
    void aClientThatLeavesTheQueueOrATransactionChangesNothing() {
        WireClient queued = stage.client();
        WireClient holder = stage.holder();
        holder.execute("INSERT INTO t VALUES (1)");
        queued.send(query("INSERT INTO t VALUES (2)"));
        stage.awaitPool(PoolStats::waiting, 1);

        queued.close();
        stage.awaitPool(PoolStats::waiting, 0);
        holder.close();

        assertThat(stage.client().value("SELECT count(*) FROM t")).isEqualTo("0");
    }

    private void block(WireClient client) {
        client.send(query(BLOCKS));
        eventually(() -> assertThat(gate.execute("SELECT query FROM pg_stat_activity WHERE wait_event = 'advisory'"))
                .contains(BLOCKS));
    }

    private void assertRunsToItsEnd(WireClient client) {
        gate.execute("SELECT pg_advisory_unlock(1)");
        assertThat(client.answer()).containsExactly("C INSERT 0 1", "Z I");
    }
}
