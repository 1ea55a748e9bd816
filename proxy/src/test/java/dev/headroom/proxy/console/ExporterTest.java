package dev.headroom.proxy.console;

import static dev.headroom.proxy.rig.Stage.POOL_SIZE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.core.admission.PoolStats;
import dev.headroom.proxy.rig.Send;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Debian's prometheus-pgbouncer-exporter. It asks for two columns that PgBouncer 1.25 no longer has, and cannot start
 * without them against either program, so its collectors are run with those two left out.
 */
@Tag("external")
class ExporterTest {
    @RegisterExtension
    final Stage stage = new Stage("postgres");

    @Test
    void itsCollectorsFindAllThatTheyFindInPgBouncer() throws Exception {
        stage.start("proxy.stats_users=monitor", POOL_SIZE + 1);
        WireClient waiter = stage.client();
        WireClient holder = stage.holder();
        waiter.send(Send.query("SELECT 1"));
        stage.awaitPool(PoolStats::waiting, 1);

        Process exporter = new ProcessBuilder(
                        "/usr/bin/python3", "src/test/resources/console/scrape.py", "" + stage.port())
                .redirectErrorStream(true)
                .start();
        stage.own(exporter::destroyForcibly);
        List<String> lines = new String(exporter.getInputStream().readAllBytes(), UTF_8)
                .lines()
                .toList();
        holder.execute("COMMIT");

        assertThat(lines)
                .contains(
                        "pgbouncer_used_clients 3.0",
                        "pgbouncer_used_servers 1.0",
                        "pgbouncer_active_clients{database=\"postgres\",user=\"postgres\"} 1.0",
                        "pgbouncer_waiting_clients{database=\"postgres\",user=\"postgres\"} 1.0",
                        "pgbouncer_received_bytes_total{database=\"postgres\"} 39.0",
                        "pgbouncer_pool_size{database=\"postgres\"} 1.0");
        assertThat(lines)
                .filteredOn(line -> line.startsWith("missing"))
                .containsExactly("missing STATS total_requests", "missing DATABASES reserve_pool");
    }
}
