package dev.headroom.proxy.login;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.headroom.proxy.config.Configuration;
import dev.headroom.proxy.rig.Http;
import dev.headroom.proxy.rig.Pki;
import dev.headroom.proxy.rig.Proxies;
import dev.headroom.proxy.rig.Stage;
import dev.headroom.proxy.rig.WireClient;
import io.netty.pkitesting.X509Bundle;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import javax.net.ssl.SSLException;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Passwords and certificates change under a running proxy. */
class RotationTest extends Site {
    private static final String NEW = "the-new-one";

    private String createRole() {
        String role = "rotating" + System.nanoTime();
        admin().execute("CREATE USER " + role + " IN ROLE by_password PASSWORD '" + PASSWORD + "'");
        return role;
    }

    @ParameterizedTest
    @CsvSource({"scram-sha-256, false", "scram-sha-256, true", "md5, false", "md5, true", "plain, true"})
    void bothPasswordsWorkBeforeAndAfterTheServerChanges(String method, boolean previousIsVerifier) throws Exception {
        String role = createRole();
        users(role, NEW);
        overrides.add("users." + role + ".previous_password=" + (previousIsVerifier ? storedSecret(role) : PASSWORD));
        start("auth_type=" + method, "server_lifetime=0", "http_listen=0");

        assertThat(List.of(sessionUser(role, PASSWORD), sessionUser(role, NEW))).containsOnly(role);
        admin().execute("ALTER USER " + role + " PASSWORD '" + NEW + "'");
        assertThat(List.of(sessionUser(role, PASSWORD), sessionUser(role, NEW))).containsOnly(role);

        assertThat(refusal(role, "neither").getSQLState()).isEqualTo("28P01");
        assertThat(Http.get(proxy, "/metrics").body()).contains("headroom_proxy_previous_password_logins_total 2\n");
    }

    @Test
    void twoVerifiersWithDifferentSaltsAreRefusedAtStartUp() throws Exception {
        users("scram", storedSecret("scram"));
        overrides.add("users.scram.previous_password=" + storedSecret(createRole()));

        assertThatThrownBy(() -> start("auth_type=scram-sha-256")).hasMessageContaining("same salt");
    }

    @Test
    void aDatabasesCommandOpensItsBackendsAndLetsNoClientIn() throws Exception {
        users("scram", "for-clients");
        Files.writeString(directory.resolve("token"), PASSWORD);
        databases = "postgres = SERVER user=scram password_command='cat DIR/token'";
        start("auth_type=scram-sha-256");

        assertThat(sessionUser("scram", "for-clients")).isEqualTo("scram");
        assertThat(refusal("scram", PASSWORD).getSQLState()).isEqualTo("28P01");
    }

    @Test
    void aFailingCommandIsNamedInTheError() throws Exception {
        overrides.add("users.postgres.server_password_command=exit 7");
        start();

        assertUnreachable("the server cannot be reached");
        assertThat(refusal("postgres", "").getMessage())
                .contains("users.postgres.server_password_command gave no password: it ended with exit code 7");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "database.password_command",
                "users.ann.server_password_command",
                "users.ann.server_password_file"
            })
    void theConsoleCannotRunACommandOrReadAFile(String key) {
        Configuration running = Proxies.config("postgres").source();

        assertThatThrownBy(() -> running.set(key, "true")).hasMessageContaining("cannot be set from the console");
    }

    @Tag("external")
    @Test
    void changedFilesAreTakenUpWithoutAReloadAndFaultyOnesAreNot() throws Exception {
        start("client_tls_sslmode=allow");
        WireClient connected = client("postgres");
        users("postgres", "", "scram", PASSWORD);
        Pki.write(directory, "proxy", Pki.loopback(Pki.OTHER_AUTHORITY));

        Stage.eventually(() -> assertThat(logIn(socket(), "scram")).isEqualTo("in"));
        assertThat(logIn(socket(), "trusted")).contains("authentication failed");
        Stage.eventually(() -> assertThat(isVouchedForBy(Pki.OTHER_AUTHORITY)).isTrue());

        Files.writeString(directory.resolve("proxy.key"), Pki.LOOPBACK.getPrivateKeyPEM());
        Awaitility.await().during(Duration.ofMillis(2600)).until(() -> isVouchedForBy(Pki.OTHER_AUTHORITY));
        Files.writeString(directory.resolve("proxy.crt"), Pki.LOOPBACK.getCertificatePathPEM());

        Stage.eventually(() -> assertThat(isVouchedForBy(Pki.AUTHORITY)).isTrue());
        assertThat(connected.value("SELECT 1")).isEqualTo("1");
    }

    private boolean isVouchedForBy(X509Bundle authority) throws Exception {
        try (WireClient client = askedForTls()) {
            client.startTls(Pki.context(authority, null), choices -> {});
            return true;
        } catch (SSLException untrusted) {
            return false;
        }
    }

    @Test
    void theHttpServerSpeaksTlsAndTellsWhenItsCertificateRunsOut() throws Exception {
        start(
                "http_listen=0",
                "http_password=secret",
                "http_tls_cert_file=DIR/proxy.crt",
                "http_tls_key_file=DIR/proxy.key");
        HttpClient https = HttpClient.newBuilder()
                .sslContext(Pki.context(Pki.AUTHORITY, null))
                .build();
        HttpRequest.Builder request = HttpRequest.newBuilder(
                URI.create("https://127.0.0.1:" + proxy.httpAddress().getPort() + "/metrics"));

        assertThat(https.send(request.build(), BodyHandlers.ofString()).statusCode())
                .isEqualTo(401);
        request.headers(Http.basic("headroom:secret").split(": ", 2));
        assertThat(https.send(request.build(), BodyHandlers.ofString()).body())
                .contains("headroom_proxy_certificate_expiry_timestamp_seconds{setting=\"http.tls_cert_file\"} "
                        + Pki.LOOPBACK
                                .getCertificate()
                                .getNotAfter()
                                .toInstant()
                                .getEpochSecond());
        try (Socket plain = Http.connect(proxy)) {
            plain.getOutputStream().write("GET /livez HTTP/1.1\r\n\r\n".getBytes(UTF_8));
            assertThat(new String(plain.getInputStream().readAllBytes(), UTF_8)).doesNotContain("live");
        }
    }
}
