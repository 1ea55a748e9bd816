package dev.headroom.proxy.login;

import static dev.headroom.proxy.rig.Stage.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.embedded.EmbeddedServer;
import dev.headroom.proxy.rig.WireClient;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DialTest extends Site {
    @ParameterizedTest
    @EnabledOnOs(OS.LINUX)
    @CsvSource({
        "'127.0.0.1,127.0.0.2', round-robin, 1 2 1 2",
        "'127.0.0.1,127.0.0.2', disable, 1 1 1 1",
        "'127.0.0.3,127.0.0.2,127.0.0.1', disable, 2 2 2 2",
        "'127.0.0.3,localhost', round-robin, 1 1 1 1"
    })
    void hostsTakeTurnsOrStandInForEachOther(String hosts, String balancing, String expected) throws Exception {
        databases = "* = host=%s port=%d load_balance_hosts=%s".formatted(hosts, SERVER.port(), balancing);
        start("server_tls_sslmode=disable");

        List<String> reached = Stream.generate(() -> client("postgres"))
                .limit(4)
                .map(client -> client.value("BEGIN; SELECT right(host(inet_server_addr()), 1)"))
                .toList();

        assertThat(String.join(" ", reached)).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {"transaction", "session"})
    void whatTheConnectQuerySetsOutlastsEveryReset(String mode) throws Exception {
        databases =
                "* = SERVER connect_query='SET work_mem = 7777; SET app.site = north; SET ROLE trusted; SELECT repeat(''x'', 200000)'";
        start("default_pool_size=1", "pool_mode=" + mode);
        String show = "SELECT concat_ws(' ', current_setting('work_mem'), current_setting('app.site'), current_user)";

        try (WireClient first = stage.own(WireClient.connect(port(), "postgres", Map.of("app.site", "south")))) {
            assertThat(first.value(show)).isEqualTo("7777kB south trusted");
            first.execute("SET work_mem = 8888; SET lock_timeout = 5000");
        }
        WireClient second = client("postgres");

        assertThat(second.value(show)).isEqualTo("7777kB north trusted");
        second.execute("SET work_mem = 9999");
        second.execute("DISCARD ALL");
        assertThat(second.value(show)).isEqualTo("7777kB north trusted");
    }

    @ParameterizedTest
    @ValueSource(strings = {"SELECT 1/0", "BEGIN; SET work_mem = 7777"})
    void aConnectQueryThatGoesWrongLeavesAUsableBackend(String sql) throws Exception {
        databases = "* = SERVER connect_query='" + sql + "'";
        start();

        assertThat(client("postgres").query("SHOW work_mem")).containsExactly("T", "D 4MB", "C SHOW", "Z I");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SET ROLE nobody",
                "SET search_path = shop; SELECT * FROM nobody",
                "SELECT set_config(''role'', ''nobody'', false)"
            })
    void aBackendThatLacksItsConnectQuerysSettingsServesNobody(String sql) throws Exception {
        databases = "* = SERVER connect_query='" + sql + "'";
        start();

        assertThat(refusal("postgres", "").getMessage()).contains("\"nobody\" does not exist");
    }

    @Test
    void aDatabaseMayLeadToAnotherPoolersConsole() throws Exception {
        start("stats_users=postgres");
        databases = "postgres = host=127.0.0.1 dbname=pgbouncer port=" + port();
        start("listen_port=" + EmbeddedServer.freePort());

        assertThat(client("postgres").execute("SHOW DATABASES")).contains("pgbouncer");
    }

    @Test
    void afterAFailedLoginTheServerIsLeftAloneUntilTheRetryOrAReload() throws Exception {
        users("late", "");
        start("server_login_retry=600");
        assertThat(logIn(socket(), "late")).isEqualTo("role \"late\" does not exist");
        admin().execute("CREATE USER late");

        assertThat(logIn(socket(), "late")).contains("does not exist", "server_login_retry");

        reload();
        eventually(() -> assertThat(logIn(socket(), "late")).isEqualTo("in"));
    }
}
