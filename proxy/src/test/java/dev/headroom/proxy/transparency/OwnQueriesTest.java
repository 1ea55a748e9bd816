package dev.headroom.proxy.transparency;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.WireClient;
import dev.headroom.sql.Sql;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The pooler's own Queries run under a client's settings. */
class OwnQueriesTest {
    @ParameterizedTest
    @CsvSource({"statement_timeout, 5s, 0", "transaction_timeout, 0, 17"})
    void aClientsTimeLimitIsSetAsideForThemAlone(String setting, String meanwhile, int since) {
        assumeTrue(Postgres.version() >= since);
        try (WireClient server = Postgres.connect("postgres")) {
            server.execute("SET " + setting + " = '1h'");

            assertThat(server.value(Sql.ISOLATED + Sql.PLAIN_SETTINGS + "SHOW " + setting))
                    .isEqualTo(meanwhile);
            assertThat(server.value("SHOW " + setting)).isEqualTo("1h");
        }
    }
}
