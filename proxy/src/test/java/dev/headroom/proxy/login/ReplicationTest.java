package dev.headroom.proxy.login;

import static dev.headroom.proxy.rig.Stage.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.embedded.EmbeddedServer;
import dev.headroom.proxy.rig.Send;
import dev.headroom.proxy.rig.WireClient;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;
import org.postgresql.replication.PGReplicationStream;

class ReplicationTest extends Site {
    private static final String REPLICATION = "replication=database&preferQueryMode=simple&assumeMinServerVersion=9.4";

    @Test
    void aDriverStreamsLogicalChangesOverTls() throws Exception {
        start("client_tls_sslmode=require");
        WireClient admin = admin();
        admin.execute("CREATE TABLE streamed (note text)");
        PGConnection connection = jdbc("postgres", "", REPLICATION).unwrap(PGConnection.class);
        connection
                .getReplicationAPI()
                .createReplicationSlot()
                .logical()
                .withSlotName("changes")
                .withOutputPlugin("test_decoding")
                .withTemporaryOption()
                .make();
        admin.execute("INSERT INTO streamed VALUES (repeat('x', 300000))");

        try (PGReplicationStream stream = connection
                .getReplicationAPI()
                .replicationStream()
                .logical()
                .withSlotName("changes")
                .withSlotOption("skip-empty-xacts", true)
                .start()) {
            assertThat(UTF_8.decode(stream.read()).toString()).startsWith("BEGIN");
            assertThat(UTF_8.decode(stream.read()).toString()).contains("INSERT", "x".repeat(300_000));
        }
    }

    @Test
    void aPhysicalConnectionHasItsParametersTakesAPlaceAndEndsWithItsClient() throws Exception {
        start("default_pool_size=1");
        WireClient ordinary = client("postgres");
        WireClient standby = stage.own(
                WireClient.connect(port(), "postgres", Map.of("replication", "yes", "application_name", "standby")));

        assertThat(standby.execute("IDENTIFY_SYSTEM")).hasSize(1);
        assertThat(standby.query("SELECT 1")).startsWith("E 0A000");
        assertThat(admin().execute("SELECT application_name FROM pg_stat_replication"))
                .contains("standby");
        ordinary.send(Send.query("SELECT count(*) FROM pg_stat_replication WHERE application_name = 'standby'"));
        eventually(() ->
                assertThat(proxy.pools().get("postgres/postgres").waiting()).isEqualTo(1));
        standby.close();
        assertThat(ordinary.answer()).contains("D 0");
    }

    @Test
    void itCanBeCancelledAndHearsOfItsBackendsEnd() throws Exception {
        start();
        WireClient client = stage.own(WireClient.connect(port(), "postgres", Map.of("replication", "database")));
        String pid = client.value("SELECT pg_backend_pid()");
        startSleeping(client);

        client.cancel();
        assertThat(client.answer()).contains("E 57014");
        admin().execute("SELECT pg_terminate_backend(" + pid + ")");
        assertThat(client.answer()).containsExactly("E FATAL 57P01", "$");
        eventually(() ->
                assertThat(proxy.pools().get("postgres/postgres").leased()).isZero());
    }

    @Test
    void physicalReplicationNeedsItsOwnHbaLineAndTheServersConsent() throws Exception {
        hba("host replication trusted all trust\nhost all all all trust", "");
        start();

        assertThat(socket().logIn(WireClient.PROTOCOL_3_0, "postgres", Map.of("replication", "on")))
                .hasToString("[E FATAL 28000, $]");
        assertThat(socket().logIn(WireClient.PROTOCOL_3_0, "postgres", Map.of("replication", "on", "user", "trusted")))
                .hasToString("[R, E FATAL 42501, $]");
    }

    @Test
    @Tag("external")
    void pgBasebackupCopiesACluster() throws Exception {
        Path bin = Path.of("/usr/lib/postgresql/15/bin");
        EmbeddedServer installed = stage.own(EmbeddedServer.start(bin, Map.of()));
        installed.hba("host replication all 127.0.0.1/32 trust");
        databases = "* = host=127.0.0.1 port=" + installed.port();
        start("client_tls_sslmode=require", "tcp_socket_buffer=4096");
        String copy = directory.resolve("copy").toString();
        String source = "host=127.0.0.1 user=postgres sslmode=require port=" + port();

        run(bin.resolve("pg_basebackup").toString(), "--no-sync", "--checkpoint=fast", "-d", source, "-D", copy);

        run(bin.resolve("pg_verifybackup").toString(), copy);
    }

    private static void run(String... command) throws Exception {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
    }
}
