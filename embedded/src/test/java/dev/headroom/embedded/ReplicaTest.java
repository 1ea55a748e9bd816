package dev.headroom.embedded;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("external")
class ReplicaTest {
    @Test
    void aReplicaStreamsIsPromotedAndIsFollowedByItsOldPrimary() throws Exception {
        try (var first = EmbeddedServer.startWithPassword("it's", Map.of());
                var second = first.startReplica(Map.of("synchronous_standby_names", "*"))) {
            value(first, "ALTER SYSTEM SET synchronous_standby_names = '*'");
            first.crash();
            first.startAgain();
            value(first, "CREATE TABLE t AS SELECT 7");
            assertThat(value(second, "SELECT pg_is_in_recovery()")).isEqualTo("t");

            first.stop();
            second.promote();
            first.startAsStandbyOf(second);

            value(second, "SET synchronous_commit = remote_apply; INSERT INTO t VALUES (1)");
            assertThat(value(first, "SELECT pg_is_in_recovery() || ' ' || count(*) FROM t"))
                    .isEqualTo("true 2");
        }
    }

    private static String value(EmbeddedServer server, String sql) throws SQLException {
        try (Connection connection = server.connect("postgres");
                Statement statement = connection.createStatement()) {
            ResultSet rows = statement.execute(sql) ? statement.getResultSet() : null;
            return rows != null && rows.next() ? rows.getString(1) : null;
        }
    }
}
