package dev.headroom.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.embedded.EmbeddedServer;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;

/**
 * A primary and a synchronous streaming replica, on one port of two addresses. A commit that has been acknowledged is on
 * both. Each knows its name as the setting cluster_name.
 */
final class Replicas implements AutoCloseable {
    final EmbeddedServer first;
    final EmbeddedServer second;

    Replicas() throws IOException, SQLException {
        first = EmbeddedServer.start(Map.of("autovacuum", "off", "cluster_name", "first"));
        run(first, "CREATE TABLE entries (id bigint); CREATE TABLE constant AS SELECT 7 AS n");
        second = first.startReplica(
                Map.of("cluster_name", "second", "listen_addresses", "127.0.0.2", "port", "" + first.port()));
        run(first, "ALTER SYSTEM SET synchronous_standby_names = '*'");
        run(first, "SELECT pg_reload_conf()");
        Postgres.eventually(() -> assertThat(run(first, "SELECT sync_state FROM pg_stat_replication"))
                .isEqualTo("sync"));
    }

    static String at(EmbeddedServer server) {
        return server.host() + ":" + server.port();
    }

    /** Returns the first value, if there is one. */
    static String run(EmbeddedServer server, String sql) throws SQLException {
        try (Connection connection = server.connect(Postgres.HOME);
                Statement statement = connection.createStatement()) {
            return statement.execute(sql) && statement.getResultSet().next()
                    ? statement.getResultSet().getString(1)
                    : null;
        }
    }

    @Override
    public void close() {
        first.close();
        second.close();
    }
}
