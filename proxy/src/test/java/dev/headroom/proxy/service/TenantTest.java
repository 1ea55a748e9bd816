package dev.headroom.proxy.service;

import static dev.headroom.proxy.rig.Send.bind;
import static dev.headroom.proxy.rig.Send.execute;
import static dev.headroom.proxy.rig.Send.parse;
import static dev.headroom.proxy.rig.Send.query;
import static dev.headroom.proxy.rig.Send.sync;
import static dev.headroom.proxy.rig.Stage.POOL_SIZE;
import static dev.headroom.proxy.rig.Stage.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.core.admission.PoolStats;
import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.rig.Buffers;
import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class TenantTest {
    private static final String DATABASE = Postgres.createDatabase("CREATE USER tenant_ann; CREATE USER tenant_bob");
    private static final String PID = "SELECT pg_backend_pid()";

    @RegisterExtension
    final Stage stage = new Stage(DATABASE);

    @TempDir
    Path directory;

    @Test
    void rolesShareOnePoolAndNeverABackend() {
        Proxy proxy = stage.start(POOL_SIZE + 1);
        WireClient ann = stage.clientAs("tenant_ann");
        WireClient bob = stage.clientAs("tenant_bob");
        assertThat(ann.execute("BEGIN; SELECT session_user")).containsExactly("tenant_ann");

        bob.send(query("SELECT session_user"));
        stage.awaitPool(PoolStats::waiting, 1);
        ann.execute("COMMIT");

        assertThat(bob.answer()).contains("D tenant_bob");
        assertThat(proxy.pools()).containsOnlyKeys(DATABASE);
        assertThat(stage.pool().connections()).isOne();
    }

    @Test
    void theIdleTenantThatWasUsedLongestAgoMakesRoomAndItsClientsKeepTheirState() throws IOException {
        Proxy proxy = startTenants("tenancy.residency.max_resident=2");
        WireClient oldest = stage.client("a");
        oldest.ask(parse("mine", "SELECT current_setting('work_mem')"), sync());
        oldest.execute("SET work_mem = '77kB'");
        String backend = oldest.value(PID);
        stage.awaitNothingHeld();
        stage.client("b").execute("SELECT 1");

        stage.client("c").execute("SELECT 1");

        eventually(() -> assertThat(proxy.pools()).containsOnlyKeys("b/postgres", "c/postgres"));
        stage.awaitGone(backend);
        assertThat(oldest.ask(bind("mine"), execute(), sync())).contains("D 77kB");
    }

    @Test
    @Tag("external")
    void aThousandTenantsNeedNoMoreThreadsAndTheIdleOnesHoldNothing() throws IOException {
        Set<Thread> threadsBefore = Thread.getAllStackTraces().keySet();
        Proxy proxy = startTenants("tenancy.residency.max_resident=100", "tenancy.databases.max_connections=1");
        int tenants = 1000;
        List<WireClient> clients =
                IntStream.range(0, tenants).mapToObj(i -> stage.client("t" + i)).toList();
        List<WireClient> active = IntStream.range(0, tenants / 10)
                .mapToObj(i -> clients.get(10 * i))
                .toList();

        active.forEach(client -> client.send(query("BEGIN; SELECT 1")));
        active.forEach(client -> assertThat(client.answer()).endsWith("D 1", "C SELECT 1", "Z T"));

        eventually(() -> assertThat(proxy.pools()).hasSize(active.size()).allSatisfy((name, pool) -> {
            assertThat(name).endsWith("0/postgres");
            assertThat(pool.connections()).isOne();
        }));
        eventually(() -> assertThat(Buffers.live()).isEmpty());
        assertThat(Thread.getAllStackTraces().keySet())
                .filteredOn(thread -> !threadsBefore.contains(thread))
                .as("two loops, the clock, and a few that the JVM starts on demand")
                .hasSizeLessThan(10);
    }

    /** Every name is a tenant of its own, on the same database. */
    private Proxy startTenants(String... settings) throws IOException {
        return stage.startIni(directory, """
                [databases]
                * = SERVER dbname=%s
                [pgbouncer]
                auth_type = trust
                pool_mode = transaction
                max_client_conn = 2000
                """.formatted(DATABASE), "\"postgres\" \"\"", settings);
    }
}
