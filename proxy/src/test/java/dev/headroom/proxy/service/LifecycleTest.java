package dev.headroom.proxy.service;

import static dev.headroom.proxy.rig.Send.message;
import static dev.headroom.proxy.rig.Send.query;
import static dev.headroom.proxy.rig.Stage.POOL_SIZE;
import static dev.headroom.proxy.rig.WireClient.PROTOCOL_3_0;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.headroom.core.admission.PoolStats;
import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.Proxies;
import dev.headroom.proxy.rig.Send;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.postgresql.util.MD5Digest;

class LifecycleTest {
    private static final String DATABASE = Postgres.createDatabase("CREATE TABLE t (n int)");

    @RegisterExtension
    final Stage stage = new Stage(DATABASE);

    @Test
    void anUnchangedReloadRecyclesNothing() {
        stage.start(POOL_SIZE + 1, "users.postgres.password=unused");
        WireClient client = stage.client();
        String backend = client.value("SELECT pg_backend_pid()");

        stage.reload();

        assertThat(client.value("SELECT pg_backend_pid()")).isEqualTo(backend);
        assertThat(stage.client().value("SELECT pg_backend_pid()")).isEqualTo(backend);
    }

    @Test
    void aLargerPoolServesThoseWhoAreAlreadyWaiting() {
        stage.start(POOL_SIZE + 1, "database.acquire_timeout=0s");
        stage.holder();
        WireClient waiting = stage.client();
        waiting.send(query("SELECT 2"));
        stage.awaitPool(PoolStats::waiting, 1);

        stage.reload(POOL_SIZE + 2);

        assertThat(waiting.answer()).contains("D 2");
    }

    @Test
    void aSmallerPoolLetsTransactionsFinish() {
        stage.start(POOL_SIZE + 3);
        List<WireClient> holders = Stream.generate(stage::holder).limit(3).toList();

        stage.reload(POOL_SIZE + 1);

        holders.forEach(holder -> assertThat(holder.query("COMMIT")).containsExactly("C COMMIT", "Z I"));
        holders.get(0).execute("SELECT 1");
        stage.awaitPool(PoolStats::connections, 1);
    }

    @Test
    void aLoginThatStraddlesAReloadDoesNotBringTheOldPoolSizeBack() {
        stage.start(POOL_SIZE + 1, "proxy.auth_type=md5", "users.postgres.password=secret");
        WireClient early = stage.socket();
        early.send(Send.startup(PROTOCOL_3_0, Map.of("user", "postgres", "database", DATABASE)));
        byte[] salt = early.read().body().substring(4).getBytes(ISO_8859_1);

        stage.reload(POOL_SIZE + 2);

        byte[] digest = MD5Digest.encode("postgres".getBytes(UTF_8), "secret".getBytes(UTF_8), salt);
        assertThat(early.ask(message('p', digest, new byte[1]))).containsExactly("R", "Z I");
        assertThat(stage.pool().allowance()).isEqualTo(2);
    }

    @Test
    void aReloadThatNeedsARestartChangesNothing() {
        stage.start(POOL_SIZE + 1);

        assertThatThrownBy(() -> stage.reload("proxy.threads=3", POOL_SIZE + 2)).hasMessageContaining("proxy.threads");

        stage.client().execute("SELECT 1");
        assertThat(stage.pool().allowance()).isOne();
    }

    @Test
    void closingEndsEachClientBetweenTransactionsAndLeavesNoBackend() throws Exception {
        Proxy proxy = stage.start(POOL_SIZE + 1);
        WireClient idle = stage.client();
        WireClient queued = stage.client();
        WireClient busy = stage.holder();
        String backend = busy.value("SELECT pg_backend_pid()");
        queued.send(query("INSERT INTO t VALUES (2)"));
        stage.awaitPool(PoolStats::waiting, 1);

        Future<Object> closing = stage.inBackground(Executors.callable(proxy::close));

        assertThat(idle.answer()).containsExactly("E FATAL 57P01", "$");
        assertThatThrownBy(stage::socket).hasMessageContaining("refused");
        assertThat(busy.query("INSERT INTO t VALUES (1)")).containsExactly("C INSERT 0 1", "Z T");
        assertThat(busy.query("COMMIT")).containsExactly("C COMMIT", "Z I");
        assertThat(busy.answer()).containsExactly("E FATAL 57P01", "$");
        assertThat(queued.answer()).containsExactly("C INSERT 0 1", "Z I");
        assertThat(queued.answer()).containsExactly("E FATAL 57P01", "$");
        closing.get();
        assertThat(stage.direct().execute("SELECT n FROM t")).containsExactly("1", "2");
        stage.awaitGone(backend);
    }

    @Test
    void aPortThatIsTakenFailsTheStartByName() {
        stage.start();

        assertThatThrownBy(() -> Proxies.start(DATABASE, "proxy.listen=127.0.0.1:" + stage.port()))
                .hasMessageContaining("cannot listen on 127.0.0.1:" + stage.port());
    }
}
