package dev.headroom.contract.faults;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.embedded.EmbeddedServer;
import dev.headroom.jdbc.Headroom;
import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.config.Configuration;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/**
 * A proxy and a JDBC pool read from a primary and two streaming replicas, while writers go straight to the primary and the servers are made to
 * fail. It runs rounds of all faults until there have been {@code -Dreplicas.reads} reads, and so one by default.
 */
@Tag("external")
@EnabledOnOs(OS.LINUX)
class ReplicaFaultsTest {
    private static final long READS = Long.getLong("replicas.reads", 1);
    private static final long SEED = Long.getLong("faults.seed", 1);

    /** How many reads each fault lasts for. */
    private static final long STRETCH = Math.max(300, READS / 60);

    private static final String PROXY = "the proxy";
    private static final String POOL = "the JDBC pool";

    private interface Fault {
        void run() throws Exception;
    }

    private final ReadHistory history = new ReadHistory();
    private final Map<EmbeddedServer, String> names = new HashMap<>();

    /** The primary is first. */
    private final List<EmbeddedServer> servers = new ArrayList<>();

    private ReplicaLoad load;

    @Test
    @Timeout(3600)
    void noReadIsStaleOrGoesBackwards() throws Exception {
        try {
            startServers();
            String url = servers.stream()
                    .map(server -> server.host() + ":" + server.port())
                    .collect(joining(",", "postgres://app@", "/postgres"));
            try (Proxy proxy = startProxy(url);
                    Headroom pool = Headroom.builder()
                            .url(url)
                            .set("database.read_from_replicas", true)
                            .build();
                    ReplicaLoad started = new ReplicaLoad(history, servers.get(0), SEED)) {
                load = started;
                addReaders(proxy, pool);
                runRounds();
            }
        } finally {
            servers.forEach(EmbeddedServer::close);
        }
        assertThat(history.problems()).isEmpty();
    }

    private void startServers() throws Exception {
        EmbeddedServer primary =
                EmbeddedServer.start(Map.of("test.server", "a", "cluster_name", "a", "wal_keep_size", "1GB"));
        servers.add(primary);
        names.put(primary, "a");
        run(primary, ReplicaLoad.SCHEMA);
        for (String name : List.of("b", "c")) {
            EmbeddedServer replica = primary.startReplica(
                    Map.of("test.server", name, "cluster_name", name, "max_standby_streaming_delay", "0"));
            servers.add(replica);
            names.put(replica, name);
        }
    }

    private static Proxy startProxy(String url) throws Exception {
        List<String> settings = List.of(
                "database.read_from_replicas=true",
                "proxy.listen=127.0.0.1:0",
                "proxy.auth_type=trust",
                "proxy.shutdown_timeout=1ms");
        return Proxy.start(
                Configuration.load(null, Map.of("DATABASE_URL", url), settings).proxy());
    }

    private void addReaders(Proxy proxy, Headroom pool) {
        String url = "jdbc:postgresql://127.0.0.1:" + proxy.addresses().get(0).getPort() + "/postgres?";
        for (int i = 0; i < (READS > 1 ? 8 : 2); i++) {
            for (String protocol : List.of("preferQueryMode=simple", "prepareThreshold=0", "prepareThreshold=1")) {
                load.addReader(PROXY, 2000, () -> DriverManager.getConnection(url + protocol, "app", ""));
            }
            load.addReader(POOL, 2, () -> pool.defaultTenant().reads().getConnection());
        }
    }

    private void runRounds() throws Exception {
        Random random = new Random(SEED);
        do {
            List<Map.Entry<String, Fault>> faults = new ArrayList<>(List.of(
                    Map.entry("commits that are not flushed", this::commitAsynchronously),
                    Map.entry("paused replay", this::pauseReplay),
                    Map.entry("delayed replay", this::delayReplay),
                    Map.entry("commits that wait for a slow standby", this::holdCommitsUp),
                    Map.entry("conflicts with recovery", this::causeConflicts),
                    Map.entry("the crash of a replica", this::crashReplica),
                    Map.entry("the crash of the primary", this::crashPrimary),
                    Map.entry("a switchover", this::switchOver)));
            Collections.shuffle(faults, random);
            for (Map.Entry<String, Fault> fault : faults) {
                go("steady work", this::awaitBothReplicas);
                go(fault.getKey(), fault.getValue());
            }
            go("steady work", this::awaitBothReplicas);
        } while (history.reads() < READS && history.problems().isEmpty());
        go("a crash and a promotion", this::failOver);
        System.out.printf("%,d reads in all%n", history.reads());
    }

    private void go(String phase, Fault fault) throws Exception {
        history.phase = phase;
        long reads = history.reads();
        String primary = names.get(servers.get(0));
        long onPrimary = history.readsOn(primary);
        long start = System.nanoTime();
        fault.run();
        System.out.printf(
                "%s: %.1f s, %,d reads, %,d of them on the primary that it began with%n",
                phase,
                (System.nanoTime() - start) / 1e9,
                history.reads() - reads,
                history.readsOn(primary) - onPrimary);
    }

    private void await(Callable<Boolean> condition) {
        Awaitility.await(history.phase)
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofMinutes(2))
                .until(condition);
    }

    private void stretch() {
        long until = history.reads() + STRETCH;
        await(load.eachTakes(3));
        await(() -> history.reads() >= until);
    }

    /** Without this, a front end that never used a replica would pass. */
    private void awaitBothReplicas() {
        for (EmbeddedServer replica : replicas()) {
            for (String instance : List.of(PROXY, POOL)) {
                long until = history.readsOn(names.get(replica), instance) + 5;
                await(() -> history.readsOn(names.get(replica), instance) >= until);
            }
        }
        stretch();
    }

    private List<EmbeddedServer> replicas() {
        return List.copyOf(servers.subList(1, servers.size()));
    }

    private void commitAsynchronously() {
        load.synchronousCommit = "off";
        stretch();
        load.synchronousCommit = "on";
    }

    private void pauseReplay() throws SQLException {
        for (EmbeddedServer replica : replicas()) {
            run(replica, "SELECT pg_wal_replay_pause()");
            stretch();
        }
        for (EmbeddedServer replica : replicas()) {
            run(replica, "SELECT pg_wal_replay_resume()");
        }
    }

    private void delayReplay() throws SQLException {
        set(servers.get(1), "recovery_min_apply_delay", "5ms");
        set(servers.get(2), "recovery_min_apply_delay", "200ms");
        stretch();
        for (EmbeddedServer replica : replicas()) {
            set(replica, "recovery_min_apply_delay", "0");
        }
    }

    /** The other replica then shows each commit well before the primary does. */
    private void holdCommitsUp() throws SQLException {
        set(servers.get(1), "recovery_min_apply_delay", "15ms");
        set(servers.get(0), "synchronous_standby_names", names.get(servers.get(1)));
        load.synchronousCommit = "remote_apply";
        stretch();
        load.synchronousCommit = "on";
        set(servers.get(0), "synchronous_standby_names", "");
        set(servers.get(1), "recovery_min_apply_delay", "0");
    }

    private void causeConflicts() throws SQLException {
        for (int i = 0; i < 10; i++) {
            run(
                    servers.get(0),
                    i % 2 == 0 ? "VACUUM counter" : "BEGIN; LOCK counter; UPDATE counter SET n = n; COMMIT");
            await(load.eachTakes(1));
        }
    }

    private void crashReplica() throws Exception {
        servers.get(1).crash();
        stretch();
        servers.get(1).startAgain();
    }

    private void crashPrimary() throws Exception {
        failPrimary(() -> {
            servers.get(0).crash();
            servers.get(0).startAgain();
        });
    }

    private void switchOver() throws Exception {
        failPrimary(() -> {
            servers.get(0).stop();
            Collections.rotate(servers, -1);
            servers.get(0).promote();
            set(
                    servers.get(1),
                    "primary_conninfo",
                    "host=127.0.0.1 user=postgres port=" + servers.get(0).port());
            servers.get(2).startAsStandbyOf(servers.get(0));
        });
    }

    /** The replica that is promoted is synchronous and the other is paused, so that nothing which anybody has seen is lost. */
    private void failOver() throws Exception {
        run(servers.get(2), "SELECT pg_wal_replay_pause()");
        set(servers.get(0), "synchronous_standby_names", names.get(servers.get(1)));
        await(() ->
                "1".equals(run(servers.get(0), "SELECT count(*) FROM pg_stat_replication WHERE sync_state = 'sync'")));
        stretch();
        failPrimary(() -> {
            servers.get(0).crash();
            Collections.rotate(servers, -1);
            servers.get(0).promote();
        });
        stretch();
    }

    private void failPrimary(Fault fault) throws Exception {
        // Commits that were not flushed would be lost, which is PostgreSQL's doing.
        await(load.eachTakes(2));
        load.primaryIsFailing = true;
        fault.run();
        load.primary = servers.get(0);
        await(load.eachTakes(20));
        load.primaryIsFailing = false;
    }

    private static void set(EmbeddedServer server, String setting, String value) throws SQLException {
        run(server, "ALTER SYSTEM SET " + setting + " = '" + value + "'");
        run(server, "SELECT pg_reload_conf()");
    }

    private static String run(EmbeddedServer server, String sql) throws SQLException {
        try (Connection connection = server.connect("postgres");
                Statement statement = connection.createStatement()) {
            ResultSet rows = statement.execute(sql) ? statement.getResultSet() : null;
            return rows != null && rows.next() ? rows.getString(1) : null;
        } catch (SQLException e) {
            // The replicas cancel whatever is in the way of their replay.
            if ("40001".equals(e.getSQLState())) {
                return run(server, sql);
            }
            throw e;
        }
    }
}
