package dev.headroom.contract;

import static dev.headroom.contract.Postgres.HOME;
import static dev.headroom.contract.Postgres.eventually;
import static dev.headroom.contract.Postgres.value;
import static dev.headroom.contract.Replicas.at;
import static dev.headroom.contract.Replicas.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.metrics.Sink;
import dev.headroom.doctor.sampling.HeadroomConsole;
import dev.headroom.doctor.sampling.TextRow;
import dev.headroom.embedded.EmbeddedServer;
import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.config.Configuration;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.postgresql.PGConnection;

class ProxyReplicaReadsTest extends ReplicaReadsContract {
    @Override
    FrontEnd open(String url, List<String> settings) throws IOException {
        return new ProxyFrontEnd(
                "app",
                url,
                Stream.concat(settings.stream(), Stream.of("http.listen=127.0.0.1:0", "proxy.stats_users=app"))
                        .toList());
    }

    @Override
    Connection connect() throws SQLException {
        Connection client = front.connect(HOME, Lane.WRITE);
        value(client, "SELECT 1");
        return client;
    }

    /** Each server's role, state and reason, as the doctor reads them from the console. */
    private List<String> showReplicas() throws SQLException, IOException {
        String url = "jdbc:postgresql://127.0.0.1:%d/pgbouncer?preferQueryMode=simple&assumeMinServerVersion=14";
        try (Connection console =
                DriverManager.getConnection(url.formatted(((ProxyFrontEnd) front).port()), "app", "")) {
            return HeadroomConsole.sample(sql -> rows(console, sql)).servers().stream()
                    .map(server -> String.join(
                                    " ", Sink.label(server.role()), Sink.label(server.state()), server.detail())
                            .strip())
                    .toList();
        }
    }

    private static List<TextRow> rows(Connection console, String sql) throws IOException {
        try (ResultSet rows = console.createStatement().executeQuery(sql)) {
            List<TextRow> all = new ArrayList<>();
            while (rows.next()) {
                Map<String, String> row = new HashMap<>();
                for (int i = rows.getMetaData().getColumnCount(); i > 0; i--) {
                    row.put(rows.getMetaData().getColumnName(i), rows.getString(i));
                }
                all.add(new TextRow(row::get));
            }
            return all;
        } catch (SQLException e) {
            throw new IOException(e);
        }
    }

    private double metric(String name) throws IOException {
        return front.metrics()
                .lines()
                .filter(line -> line.startsWith(name + " "))
                .mapToDouble(line -> Double.parseDouble(line.substring(name.length())))
                .sum();
    }

    @Test
    void settingsBatchesAndSharedPlansWorkThereAndTheClientIsNeverToldOfAStandby() throws Exception {
        start();
        Connection client = own(connect());
        client.createStatement().execute("SET timezone = 'Asia/Tokyo'");
        String sql = "SELECT " + SERVER + " || '2000-01-01 00:00+00'::timestamptz::text FROM item WHERE id = 1";
        eventually(() -> assertThat(value(client, sql)).isEqualTo("replica2000-01-01 09:00:00+09"));
        assertThat(client.unwrap(PGConnection.class).getParameterStatus("in_hot_standby"))
                .isEqualTo("off");

        String plain = "/* headroom:stale=1h */ SELECT id FROM item WHERE id = 2";
        value(client, plain);
        double batched = metric("headroom_proxy_batched_reads_total");
        double shared = metric("headroom_proxy_shared_plan_runs_total");
        String onPrimary = "headroom_server_reads_total{server=\"" + at(PRIMARY) + "\"}";
        double before = metric(onPrimary);
        eventually(() -> {
            for (int i = 0; i < 50; i++) {
                assertThat(value(client, plain)).isEqualTo("2");
            }
            assertThat(metric("headroom_proxy_batched_reads_total")).isGreaterThan(batched);
            assertThat(metric("headroom_proxy_shared_plan_runs_total")).isGreaterThan(shared);
        });
        assertThat(metric(onPrimary)).isEqualTo(before);
        assertThat(showReplicas()).containsExactly("replica serving", "primary serving");
    }

    @Test
    void aLargeReplyStreamsAndAPinnedClientStays() throws Exception {
        start();
        Connection client = own(connect());
        String large = "SELECT " + SERVER + " || repeat('x', 300000) FROM item WHERE id = 1";
        eventually(() -> assertThat(value(client, large)).isEqualTo("replica" + "x".repeat(300_000)));

        client.createStatement().execute("CREATE TEMPORARY TABLE item AS SELECT 1 AS id");
        assertThat(value(client, WHERE)).isEqualTo("primary");
    }

    @Test
    void aCancelReachesTheReplica() throws Exception {
        start();
        String sql =
                "/* headroom:stale=1h */ SELECT " + SERVER + " FROM item WHERE id = 1 AND (id = %d OR linger() = 1)";
        Connection client = own(connect());
        eventually(() -> assertThat(value(client, sql.formatted(1))).isEqualTo("replica"));
        Statement slow = client.createStatement();
        slow.setQueryTimeout(1);

        assertThatThrownBy(() -> slow.execute(sql.formatted(0))).hasMessageContaining("due to user request");
        assertThat(value(client, sql.formatted(1))).isEqualTo("replica");
    }

    @Test
    void withoutPositionsItSaysSoAndUsesThePrimary() throws Exception {
        own(() -> run(PRIMARY, "GRANT EXECUTE ON FUNCTION pg_current_wal_insert_lsn TO PUBLIC"));
        run(PRIMARY, "REVOKE EXECUTE ON FUNCTION pg_current_wal_insert_lsn FROM PUBLIC");
        start(at(PRIMARY) + "," + at(REPLICA));

        assertThat(read(WHERE)).isEqualTo("primary");
        eventually(() -> assertThat(showReplicas().get(0))
                .isEqualTo("primary no_positions permission denied for function pg_current_wal_insert_lsn"));
        assertThat(read(WHERE)).isEqualTo("primary");
    }

    @Test
    void anotherClustersStandbyGetsNoReads() throws Exception {
        EmbeddedServer stranger = own(EmbeddedServer.start(Map.of()));
        run(stranger, "CREATE USER app");
        stranger.stop();
        stranger.startAsStandbyOf(PRIMARY);
        start(at(PRIMARY) + "," + at(stranger));

        assertThat(read(WHERE)).isEqualTo("primary");
        eventually(() -> assertThat(showReplicas().get(1)).startsWith("replica other_cluster"));
        assertThat(read(WHERE)).isEqualTo("primary");
    }

    @Test
    void anIniSaysWhichDatabasesReadFromReplicasAndWhichRolesAcceptOldData(@TempDir Path directory) throws Exception {
        Files.writeString(directory.resolve("users"), "\"app\" \"\"\n\"postgres\" \"\"\n");
        Path ini = Files.writeString(directory.resolve("pgbouncer.ini"), """
                [databases]
                shop = host=127.0.0.1,127.0.0.1 port=%d,%d dbname=postgres read_from_replicas=1
                [users]
                app = max_staleness=3600
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = 0
                unix_socket_dir =
                pool_mode = transaction
                auth_type = trust
                auth_file = %s
                """.formatted(
                        REPLICA.port(), PRIMARY.port(), directory.resolve("users")));
        Proxy proxy = own(Proxy.start(Configuration.load(ini, Map.of(), List.of("proxy.shutdown_timeout=1ms"))
                .proxy()));
        String url = "jdbc:postgresql://127.0.0.1:" + proxy.addresses().get(0).getPort() + "/shop";
        Connection lenient = own(DriverManager.getConnection(url, "app", ""));
        Connection strict = own(DriverManager.getConnection(url, "postgres", ""));
        eventually(() -> assertThat(value(strict, WHERE)).isEqualTo("replica"));

        pauseReplay();
        write();

        assertThat(value(strict, WHERE)).isEqualTo("primary");
        eventually(() -> assertThat(value(lenient, WHERE)).isEqualTo("replica"));
    }
}
