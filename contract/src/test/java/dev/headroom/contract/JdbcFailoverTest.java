package dev.headroom.contract;

import static dev.headroom.contract.Postgres.HOME;
import static dev.headroom.contract.Replicas.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.headroom.core.admission.Lane;
import dev.headroom.embedded.TcpRelay;
import dev.headroom.jdbc.Headroom;
import dev.headroom.jdbc.LaneDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

class JdbcFailoverTest extends FailoverContract {
    @Override
    FrontEnd open(String url, List<String> settings) {
        return JdbcFrontEnd.at(url, settings);
    }

    @Test
    void theDriversOwnFormOfUrlFindsThePrimaryToo() throws SQLException {
        String url =
                "jdbc:postgresql://%s,%s/postgres?user=postgres".formatted(Replicas.at(second), Replicas.at(first));
        Headroom pools = own(Headroom.builder().url(url).build());

        assertThat(pools.defaultTenant().writes().query("SHOW cluster_name", row -> row.getString("cluster_name")))
                .containsExactly("first");
    }

    @Test
    void aConnectionThatTheServerHasEndedIsNotLent() throws Exception {
        start(Replicas.at(first), "jdbc.validate_after=1h");
        front.connect(HOME, Lane.WRITE).close();

        first.restart();

        try (Connection connection = front.connect(HOME, Lane.WRITE)) {
            assertThat(Postgres.value(connection, "INSERT INTO entries VALUES (1) RETURNING id"))
                    .isEqualTo("1");
        }
    }

    @Test
    void aQueryThatMeetsADeadConnectionRunsAgainOnlyIfItHasNoEffect() throws Exception {
        TcpRelay network = own(new TcpRelay(first.port()));
        Headroom pools = own(Headroom.builder()
                .url("postgres://postgres@127.0.0.1:" + network.port() + "/" + HOME)
                .set("jdbc.validate_after", "1h")
                .build());
        LaneDataSource source = pools.defaultTenant().writes();
        String read = "SELECT n FROM constant";
        String write = "INSERT INTO entries VALUES (1) RETURNING 1 AS n";
        source.query(read, row -> row.getInt("n"));
        source.query(write, row -> row.getInt("n"));

        network.reset();
        assertThat(source.query(read, row -> row.getInt("n"))).containsExactly(7);

        network.reset();
        assertThatThrownBy(() -> source.query(write, row -> row.getInt("n"))).isInstanceOf(SQLException.class);
        assertThat(run(first, "SELECT count(*) FROM entries")).isEqualTo("1");
    }
}
