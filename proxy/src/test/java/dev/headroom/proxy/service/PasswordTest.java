package dev.headroom.proxy.service;

import static dev.headroom.proxy.rig.Send.int32;
import static dev.headroom.proxy.rig.Stage.value;
import static dev.headroom.proxy.rig.WireClient.PROTOCOL_3_0;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.headroom.core.admission.PoolStats;
import dev.headroom.embedded.EmbeddedServer;
import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.config.Configuration;
import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.Proxies;
import dev.headroom.proxy.rig.Send;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.util.PSQLException;

/** Logins by pgjdbc, through to a server that asks for passwords too. */
class PasswordTest {
    private static final String PASSWORD = "pässword with spaces";

    private static EmbeddedServer server;
    private static WireClient admin;

    @RegisterExtension
    final Stage stage = new Stage("postgres");

    @BeforeAll
    static void startServer() throws IOException {
        server = Postgres.start(Map.of());
        admin = WireClient.connect(server.port(), "postgres");
        admin.execute("SET password_encryption = 'scram-sha-256'; CREATE USER scram PASSWORD '" + PASSWORD + "'");
        admin.execute("SET password_encryption = md5; CREATE USER md5 PASSWORD '" + PASSWORD + "'");
        server.hba("host all md5 127.0.0.1/32 md5", "host all all 127.0.0.1/32 scram-sha-256");
    }

    @AfterAll
    static void stopServer() {
        admin.close();
        server.close();
    }

    @ParameterizedTest(name = "{0} from the client, the {1} secret of {2}")
    @CsvSource({
        "scram-sha-256, plain, scram",
        "scram-sha-256, plain, md5",
        "scram-sha-256, stored, scram",
        "md5, plain, scram",
        "md5, plain, md5",
        "md5, stored, md5",
        "md5, stored, scram"
    })
    void theRightPasswordOpensBothSidesAndAWrongOneNeither(String method, String form, String user) throws Exception {
        String stored = admin.value("SELECT rolpassword FROM pg_authid WHERE rolname = '" + user + "'");
        Proxy proxy = start(method, user, form.equals("plain") ? PASSWORD : stored);

        assertThat(refusal(user, "wrong").getSQLState()).isEqualTo("28P01");
        assertThat(proxy.pools()).isEmpty();
        assertThat(value(stage.jdbc("postgres", user, PASSWORD), "SELECT session_user"))
                .isEqualTo(user);
        assertThat(refusal(user, "wrong").getSQLState()).isEqualTo("28P01");
    }

    @ParameterizedTest
    @ValueSource(strings = {"scram-sha-256", "md5"})
    void anUnknownUserLooksLikeAWrongPassword(String method) {
        start(method, "scram", PASSWORD);

        assertThat(opening("other")).isEqualTo(opening("scram"));
        assertThat(refusal("other", PASSWORD).getServerErrorMessage().toString().replace("other", "scram"))
                .isEqualTo(refusal("scram", "wrong").getServerErrorMessage().toString());
    }

    @Test
    void aUrlAloneMakesItAskForAPassword() throws Exception {
        String url = "postgres://scram:p%C3%A4ssword%20with%20spaces@127.0.0.1:" + server.port() + "/postgres";
        var config = Configuration.load(null, Map.of("DATABASE_URL", url), List.of("proxy.listen=127.0.0.1:0"));
        String jdbc =
                "jdbc:postgresql://127.0.0.1:" + Proxies.port(stage.own(Proxy.start(config.proxy()))) + "/postgres";

        assertThatThrownBy(() -> DriverManager.getConnection(jdbc, "scram", null))
                .hasMessageContaining("SCRAM");
        assertThat(value(stage.own(DriverManager.getConnection(jdbc, "scram", PASSWORD)), "SELECT 1"))
                .isEqualTo("1");
    }

    @Test
    void aPasswordThatTheServerRejectsFailsTheLoginWithTheServersError() {
        start("scram-sha-256", "scram", "outdated");

        assertThat(refusal("scram", "outdated").getSQLState()).isEqualTo("28P01");
        stage.awaitPool(PoolStats::connections, 0);
    }

    @Test
    void aTrustedUserWithoutASecretIsToldThatTheServerWantsOne() {
        start("trust", "md5", PASSWORD);

        assertThat(refusal("scram", PASSWORD).getMessage()).contains("cannot log in to the server as \"scram\"");
    }

    @Test
    void aReloadAdmitsANewUserAndShutsOutARemovedOne() throws Exception {
        Proxy proxy = start("scram-sha-256", "scram", PASSWORD);
        Connection before = stage.jdbc("postgres", "scram", PASSWORD);
        assertThat(refusal("md5", PASSWORD).getSQLState()).isEqualTo("28P01");

        proxy.reload(Proxies.config("postgres", settings("scram-sha-256", "md5", PASSWORD)));

        assertThat(value(stage.jdbc("postgres", "md5", PASSWORD), "SELECT session_user"))
                .isEqualTo("md5");
        assertThat(refusal("scram", PASSWORD).getSQLState()).isEqualTo("28P01");
        assertThatThrownBy(() -> value(before, "SELECT 1")).hasMessageContaining("may not log in");
    }

    @Test
    void aSocketOpenedBeforeAReloadLogsInUnderTheNewRules() {
        start("trust", "scram", PASSWORD);
        WireClient early = stage.socket();
        early.send(int32(8), int32(80877104));
        assertThat(early.readByte()).isEqualTo('N');

        stage.reload("proxy.auth_type=scram-sha-256");

        early.send(Send.startup(PROTOCOL_3_0, Map.of("user", "scram", "database", "postgres")));
        assertThat(early.read().body()).contains("SCRAM-SHA-256");
    }

    private Proxy start(String method, String user, String secret) {
        return stage.start(settings(method, user, secret));
    }

    private static String[] settings(String method, String user, String secret) {
        return new String[] {
            "database.url=postgres://127.0.0.1:" + server.port() + "/postgres",
            "database.acquire_timeout=20s",
            "proxy.auth_type=" + method,
            "users." + user + ".password=" + secret
        };
    }

    private PSQLException refusal(String user, String password) {
        return catchThrowableOfType(PSQLException.class, () -> stage.jdbc("postgres", user, password));
    }

    /** The method that the proxy asks for, without its salt. */
    private String opening(String user) {
        try (WireClient client = stage.socket()) {
            client.send(Send.startup(PROTOCOL_3_0, Map.of("user", user)));
            return client.read().body().substring(0, 4);
        }
    }
}
