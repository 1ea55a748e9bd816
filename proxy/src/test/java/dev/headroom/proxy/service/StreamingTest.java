package dev.headroom.proxy.service;

import static dev.headroom.proxy.rig.Send.bind;
import static dev.headroom.proxy.rig.Send.execute;
import static dev.headroom.proxy.rig.Send.join;
import static dev.headroom.proxy.rig.Send.parse;
import static dev.headroom.proxy.rig.Send.query;
import static dev.headroom.proxy.rig.Send.sync;
import static dev.headroom.proxy.rig.Stage.POOL_SIZE;
import static dev.headroom.proxy.rig.Stage.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.core.admission.PoolStats;
import dev.headroom.proxy.rig.Buffers;
import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.Reply;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import dev.headroom.sql.Builtins;
import dev.headroom.sql.Effect;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.postgresql.PGConnection;
import org.postgresql.largeobject.LargeObject;
import org.postgresql.largeobject.LargeObjectManager;

/** Traffic that is far larger than the proxy's buffers and the kernel's. */
class StreamingTest {
    private static final String DATABASE = Postgres.createDatabase("CREATE UNLOGGED TABLE t (n int, filler text)");
    private static final int MB = 1 << 20;
    private static final int LARGE = 16 * MB;
    private static final int ROWS = LARGE / 8192;

    @RegisterExtension
    final Stage stage = new Stage(DATABASE);

    @Test
    void aLargeResultAndALargeBindCrossAndLeaveNoBufferBehind() throws Exception {
        stage.start(POOL_SIZE + 1);
        WireClient client = stage.client();
        String argument = "y".repeat(LARGE);

        Future<Object> sending = stage.inBackground(Executors.callable(() -> client.send(
                parse("", "SELECT repeat('x', " + LARGE + ")"),
                bind(""),
                execute(),
                parse("", "SELECT length($1), ltrim($1, 'y')"),
                bind("", argument),
                execute(),
                sync())));

        List<Reply> replies = client.readUntilReady();
        sending.get();
        assertThat(replies.stream().map(Reply::type)).containsExactly('1', '2', 'D', 'C', '1', '2', 'D', 'C', 'Z');
        assertThat(replies.get(2).values().equals(List.of("x".repeat(LARGE)))).isTrue();
        assertThat(replies.get(6)).hasToString("D " + LARGE + ",");
        eventually(() -> assertThat(Buffers.live()).isEmpty());
    }

    @Test
    void aLargeStatementLeavesNoBufferBehind() {
        stage.start(POOL_SIZE + 1);

        assertThat(stage.client().value("SELECT length('" + "x".repeat(4 * MB) + "')"))
                .isEqualTo("" + 4 * MB);

        eventually(() -> assertThat(Buffers.live()).isEmpty());
    }

    @Test
    void aLargeErrorStreamsAndSkipsTheRestOfItsBatch() {
        stage.start(POOL_SIZE + 1);
        WireClient client = stage.client();
        String sql = "SELECT repeat('x', " + MB + ")::int";

        List<Reply> replies = client.exchange(parse("", sql), bind(""), execute(), parse("", "SELECT 1"), sync());

        assertThat(replies).map(Reply::toString).containsExactly("1", "E 22P02", "Z I");
        assertThat(replies.get(1).field('M').length()).isGreaterThan(MB);
        assertThat(client.query(sql)).containsExactly("E 22P02", "Z I");
        assertThat(client.value("SELECT 2")).isEqualTo("2");
    }

    @Test
    void aLargeFunctionCallGoesThroughAfterASettingThatHoldsThePipeline() throws SQLException {
        stage.start(POOL_SIZE + 1);
        Connection connection = stage.jdbc();
        connection.setAutoCommit(false);
        LargeObjectManager objects = connection.unwrap(PGConnection.class).getLargeObjectAPI();
        Stage.value(connection, "SELECT set_config('standard_conforming_strings', 'on', true)");

        try (LargeObject object = objects.open(objects.createLO())) {
            object.write(new byte[4 * MB]);
            assertThat(object.size()).isEqualTo(4 * MB);
        }
    }

    @Test
    void aBackendWhoseClientWasEndedInMidRequestServesTheNext() {
        stage.start(POOL_SIZE + 1, "proxy.pool_mode=statement");

        assertThat(stage.client().query("BEGIN; SET standard_conforming_strings = on"))
                .endsWith("E FATAL 08P01", "$");

        assertThat(stage.client().value("SELECT 1")).isEqualTo("1");
    }

    @Test
    void aLargeCopyGoesInAndComesOutUnchanged() throws Exception {
        stage.start(POOL_SIZE + 1);
        var copy = stage.jdbc().unwrap(PGConnection.class).getCopyAPI();
        StringBuilder text = new StringBuilder();
        for (int row = 0; text.length() < LARGE / 2; row++) {
            text.append(row)
                    .append('\t')
                    .append(String.valueOf((char) ('a' + row % 26)).repeat(row % 1500))
                    .append('\n');
        }
        byte[] data = text.toString().getBytes(UTF_8);
        var out = new ByteArrayOutputStream();

        long rows = copy.copyIn("COPY t FROM STDIN", new ByteArrayInputStream(data));

        assertThat(copy.copyOut("COPY (SELECT * FROM t ORDER BY n) TO STDOUT", out))
                .isEqualTo(rows);
        assertThat(Arrays.mismatch(out.toByteArray(), data)).isEqualTo(-1);
        stage.awaitNothingHeld();
    }

    @Test
    void aClientThatDoesNotReadHoldsTheServerBackInsteadOfFillingTheProxy() {
        stage.start(POOL_SIZE + 2, "proxy.threads=1", Stage.NO_RUNNING_LIMIT);
        WireClient slow = stage.client();
        WireClient neighbour = stage.client();

        slow.send(query("SELECT n, repeat('x', 8192) FROM generate_series(1, " + ROWS + ") n"));

        awaitServerBlockedOnWrite(neighbour);
        assertThat(Buffers.liveBytes()).isBetween(1L, 2L * MB);
        assertThat(slow.read()).hasToString("T");
        for (int row = 1; row <= ROWS; row++) {
            assertThat(slow.read().values().get(0)).isEqualTo("" + row);
        }
        assertThat(slow.answer()).containsExactly("C SELECT " + ROWS, "Z I");
    }

    @Test
    void aClientThatLeavesInTheMiddleOfAResultFreesItsBackend() {
        stage.start(POOL_SIZE + 1);
        WireClient leaver = stage.client();
        leaver.send(query("SELECT repeat('x', 8192), generate_series(1, 1000000000)"));
        awaitServerBlockedOnWrite(stage.direct());

        leaver.close();

        assertThat(stage.client().value("SELECT 1")).isEqualTo("1");
    }

    @Test
    void aQueuedClientsInputWaitsInTheKernel() throws Exception {
        stage.start(POOL_SIZE + 1);
        WireClient queued = stage.client();
        WireClient holder = stage.holder();
        byte[] request = join(parse("", "SELECT length($1)"), bind("", "y".repeat(LARGE)), execute(), sync());
        Future<Object> sending = stage.inBackground(Executors.callable(() -> queued.send(request)));
        stage.awaitPool(PoolStats::waiting, 1);

        for (int turn = 0; turn < 200; turn++) {
            holder.execute("SELECT 1");
        }

        assertThat(Buffers.liveBytes()).isBetween(1L, 2L * MB);
        holder.execute("COMMIT");
        assertThat(queued.answer()).contains("D " + LARGE);
        sending.get();
    }

    @Test
    void largeObjectsWorkAndPinNothing() throws SQLException {
        stage.start(POOL_SIZE + 1);
        Connection writer = stage.jdbc();
        Connection reader = stage.jdbc();
        byte[] content = new byte[MB];
        new Random(3).nextBytes(content);

        writer.setAutoCommit(false);
        LargeObjectManager objects = writer.unwrap(PGConnection.class).getLargeObjectAPI();
        long oid = objects.createLO();
        try (LargeObject object = objects.open(oid)) {
            object.write(content);
            object.truncate64(MB - 1);
        }
        writer.commit();
        stage.awaitNothingHeld();

        reader.setAutoCommit(false);
        objects = reader.unwrap(PGConnection.class).getLargeObjectAPI();
        try (LargeObject object = objects.open(oid, LargeObjectManager.READ)) {
            assertThat(object.size64()).isEqualTo(MB - 1);
            assertThat(Arrays.mismatch(object.read(MB), content)).isEqualTo(MB - 1);
        }
        objects.unlink(oid);
        reader.commit();
        stage.awaitNothingHeld();
    }

    @Test
    void theFunctionCallsThatPinNothingAreExactlyTheServersLargeObjectFunctions() {
        List<String> harmless = IntStream.range(1, 16_384)
                .filter(oid -> !Builtins.ofFunctionCall(oid).has(Effect.UNKNOWN))
                .mapToObj(Integer::toString)
                .toList();

        assertThat(harmless)
                .isEqualTo(stage.direct()
                        .execute("SELECT oid FROM pg_proc WHERE proname ~ '^lo(_|read$|write$)' ORDER BY oid"));
    }

    private static void awaitServerBlockedOnWrite(WireClient observer) {
        eventually(() -> {
            for (int look = 0; look < 20; look++) {
                assertThat(observer.execute(
                                "SELECT wait_event FROM pg_stat_activity WHERE datname = current_database()"))
                        .contains("ClientWrite");
            }
        });
    }
}
