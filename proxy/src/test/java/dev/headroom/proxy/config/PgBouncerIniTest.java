package dev.headroom.proxy.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.headroom.core.admission.PoolLimits;
import dev.headroom.core.settings.SettingsException;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PgBouncerIniTest {
    @TempDir
    Path directory;

    private String userlist = "\"ann\" \"a\"\n\"bob\" \"b\"\n";

    /** The text starts on line 5, in [pgbouncer]. */
    private Configuration load(String text, String... overrides) throws IOException {
        Path users = Files.writeString(directory.resolve("userlist.txt"), userlist);
        Path ini = Files.writeString(
                directory.resolve("pgbouncer.ini"),
                "[databases]\nshop = host=db\n[pgbouncer]\nauth_file = " + users + "\n" + text);
        return Configuration.load(ini, Map.of(), List.of(overrides));
    }

    private static Route route(ProxyConfig config, String database, String user) {
        return config.directory().route(database, config.directory().user(user));
    }

    @Test
    void everyGeneralKeyTakesEffect() throws IOException {
        ProxyConfig config = load("""
                listen_addr = 127.0.0.1, ::1
                listen_port = 7000
                listen_backlog = 1
                auth_type = scram-sha-256
                pool_mode = statement
                default_pool_size = 2
                max_client_conn = 3
                max_prepared_statements = 0
                query_wait_timeout = 0.5
                client_login_timeout = 0
                server_connect_timeout = 4
                server_idle_timeout = 5
                server_lifetime = 99
                server_lifetime = 6
                """).proxy();

        assertThat(config.listen()).map(NetUtil::toSocketAddressString).containsExactly("127.0.0.1:7000", "[::1]:7000");
        assertThat(config.backlog()).isEqualTo(1);
        assertThat(config.authType()).isEqualTo(AuthType.SCRAM_SHA_256);
        assertThat(config.maxClients()).isEqualTo(3);
        assertThat(config.maxPreparedStatements()).isEqualTo(1);
        assertThat(config.acquireTimeout()).hasMillis(500);
        assertThat(config.loginTimeout()).isZero();
        assertThat(route(config, "shop", "ann").mode()).isEqualTo(PoolMode.STATEMENT);
        assertThat(route(config, "shop", "ann").limits())
                .isEqualTo(new PoolLimits(
                        2,
                        "default_pool_size",
                        25,
                        10_000,
                        Duration.ofSeconds(4),
                        Duration.ofSeconds(5),
                        Duration.ofSeconds(6)));
    }

    @Test
    void overridesApplyOverAnIni() throws IOException {
        ProxyConfig config = load(
                        "default_pool_size = 2",
                        "tenancy.databases.max_connections=3",
                        "database.url=postgres://main/home")
                .proxy();

        assertThat(route(config, "shop", "ann").limits())
                .extracting("size", "sizeSetting")
                .containsExactly(3, "tenancy.databases.max_connections");
        assertThat(route(config, "home", "ann").defaultTenant()).isTrue();
    }

    @Test
    void trustStillNeedsTheUserInTheAuthFile() throws IOException {
        userlist = "\"ann\" \"\"";
        Directory users = load("auth_type = trust").proxy().directory();

        assertThat(users.user("ann")).isEqualTo(new User("ann", null, null));
        assertThat(users.user("bob")).isNull();
    }

    @Test
    void filesReadTheSameHoweverTheyWereSaved() throws IOException {
        userlist = "\uFEFF; note\r\n\r\n  \"o\"\"b\"\t\"p\"\"; w\" \"ignored\"\r\n";
        ProxyConfig config = load("\r\n # note\r\n[PgBouncer] ; note\r\n\tPOOL_MODE=Transaction \r\n")
                .proxy();

        assertThat(route(config, "shop", "o\"b").mode()).isEqualTo(PoolMode.TRANSACTION);
        assertThat(config.directory().user("o\"b").secret()).isEqualTo("p\"; w");
    }

    @Test
    void aBrokenAuthFileLineIsNamedButNotRepeated() {
        userlist = "\"ann\" \"a\"\n\"bob\" XQZ";

        assertThatThrownBy(() -> load(""))
                .hasMessageContainingAll("pgbouncer.ini:4: auth_file", "userlist.txt:2")
                .hasMessageNotContaining("XQZ");
    }

    @Test
    void aNeedlessKeyIsReportedOnce() throws IOException {
        assertThat(load("pkt_buf = 1\npkt_buf = 2\nserver_reset_query = discard all;\nmin_pool_size = 0")
                        .notices())
                .satisfiesExactly(
                        notice -> assertThat(notice).contains(":5: pkt_buf has no effect"),
                        notice -> assertThat(notice).contains(":7: server_reset_query has no effect"),
                        notice -> assertThat(notice).contains(":8: min_pool_size has no effect"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            pgbouncer | default_pool_size = many            | default_pool_size = "many" is not valid. Allowed: a whole number
            pgbouncer | query_wait_timeout = 5s             | query_wait_timeout = "5s" is not valid. Allowed: a number of seconds
            pgbouncer | listen_port = 70000                 | listen_port = "70000" is out of range
            pgbouncer | auth_type = hba                     | auth_type = "hba" is not valid. Allowed: one of scram-sha-256, md5, trust.
            pgbouncer | pool_mod = session                  | pool_mod is not a setting. Did you mean pool_mode?
            pgbouncer | min_pool_size = 5                   | min_pool_size = "5" is not supported yet
            pgbouncer | server_reset_query = RESET XQZ      | server_reset_query is not supported yet
            pgbouncer | proxy.threads = 1                   | Pass it with --set
            pgbouncer | %include other.ini                  | %include is not supported yet
            pgbouncer | [general]                           | [general] is not a section
            pgbouncer | XQZ                                 | this line is not a [section]
            pgbouncer | pool_mode = "session"               | leave them out
            pgbouncer | pool_mode\u00A0= session            | non-breaking
            databases | a = host=h\u00A0port=1              | non-breaking
            users     | ann = pool_size=1                   | the [users] section is not supported yet
            databases | a = dbname=b                        | database a has no host
            databases | a = host=/tmp                       | Unix sockets are not supported yet
            databases | a = host=x,y                        | several hosts
            databases | a = host=h port=0                   | port = "0" is out of range
            databases | a = host=h auth_user=u              | auth_user is not supported yet
            databases | a = host=h poolsize=1               | Did you mean pool_size?
            databases | a = host=h user=u password='XQZ     | is not a list of key=value
            databases | a = host=h user=u password=x XQZ=y  | a key after password is unknown
            databases | a = postgres://u:XQZ@h/d            | is not a list of key=value
            databases | pgbouncer = host=h                  | reserved
            """)
    void refusalsNameTheLineAndNoSecret(String section, String line, String error) {
        assertThatThrownBy(() -> load("[" + section + "]\n" + line))
                .isInstanceOf(SettingsException.class)
                .hasMessageContainingAll("pgbouncer.ini:6: ", error)
                .satisfies(e -> assertThat(e.getMessage()).doesNotContainIgnoringCase("XQZ"));
    }
}
