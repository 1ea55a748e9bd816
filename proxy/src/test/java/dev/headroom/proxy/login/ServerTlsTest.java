package dev.headroom.proxy.login;

import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.proxy.rig.Pki;
import dev.headroom.proxy.rig.Postgres;
import dev.headroom.proxy.rig.Send;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServerTlsTest extends Site {
    private static final String IS_ENCRYPTED = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";

    @ParameterizedTest
    @CsvSource({"disable, f", "allow, t", "prefer, t", "require, t", "verify-ca, t", "verify-full, t"})
    void everyModeReachesAServerWithTheRightCertificate(String mode, String encrypted) throws Exception {
        start("server_tls_sslmode=" + mode, "server_tls_ca_file=DIR/ca.crt");

        assertThat(client("postgres").value(IS_ENCRYPTED)).isEqualTo(encrypted);
    }

    @ParameterizedTest
    @EnabledOnOs(OS.LINUX)
    @CsvSource({
        "require, other-ca, 127.0.0.2, ",
        "verify-ca, ca, 127.0.0.2, ",
        "verify-ca, other-ca, 127.0.0.1, certificate verify failed",
        "verify-full, other-ca, 127.0.0.1, certificate verify failed",
        "verify-full, ca, 127.0.0.2, the certificate is not for \"127.0.0.2\""
    })
    void eachModeChecksWhatItPromises(String mode, String authority, String host, String complaint) throws Exception {
        databases = "* = host=" + host + " port=" + SERVER.port();
        start("server_tls_sslmode=" + mode, "server_tls_ca_file=DIR/" + authority + ".crt");

        if (complaint == null) {
            assertThat(client("postgres").value(IS_ENCRYPTED)).isEqualTo("t");
        } else {
            assertUnreachable(complaint);
        }
    }

    @Test
    void onlyAWeakModeSettlesForAServerWithoutTls() throws Exception {
        databases = "* = host=127.0.0.1 port=" + Postgres.port();
        start("server_tls_sslmode=prefer");
        assertThat(client("postgres").value(IS_ENCRYPTED)).isEqualTo("f");

        reload("server_tls_sslmode=require");

        assertUnreachable("does not offer TLS");
    }

    @Test
    void preferDoesWithoutTlsForARoleThatMayNotUseIt() throws Exception {
        start("server_tls_sslmode=prefer");
        assertThat(client("unencrypted").value(IS_ENCRYPTED)).isEqualTo("f");

        reload("server_tls_sslmode=require");

        assertThat(logIn(socket(), "unencrypted")).contains("pg_hba.conf");
    }

    @Test
    void preferDoesWithoutTlsWhenTheTwoSidesCannotAgree() throws Exception {
        start("server_tls_sslmode=prefer", "server_tls_protocols=tlsv1.2", "server_tls_ciphers=kRSA");
        assertThat(client("postgres").value(IS_ENCRYPTED)).isEqualTo("f");

        reload("server_tls_sslmode=require");

        assertUnreachable("TLS handshake failed");
    }

    @Test
    void theProxyShowsItsOwnCertificateAndKeepsToItsCiphers() throws Exception {
        Pki.write(directory, "role", Pki.issue(Pki.AUTHORITY, "certified"));
        start(
                "server_tls_cert_file=DIR/role.crt",
                "server_tls_key_file=DIR/role.key",
                "server_tls_protocols=tlsv1.2",
                "server_tls_ciphers=ECDHE+CHACHA20");

        assertThat(
                        client("certified")
                                .value(
                                        "SELECT concat_ws(' ', version, cipher, client_dn) FROM pg_stat_ssl WHERE pid = pg_backend_pid()"))
                .isEqualTo("TLSv1.2 ECDHE-ECDSA-CHACHA20-POLY1305 /CN=certified");
    }

    @Test
    void theUrlCanAskForVerificationAndChannelBinding() throws Exception {
        String url =
                "database.url=postgres://%s@127.0.0.1:%d/postgres?sslmode=verify-full&sslrootcert=%s&channel_binding=require";
        Path authority = directory.resolve("ca.crt");
        stage.start(url.formatted("scram:p%C3%A4ssword", SERVER.port(), authority));
        assertThat(stage.clientAs("scram").value(IS_ENCRYPTED)).isEqualTo("t");

        stage.reload(url.formatted("md5:p%C3%A4ssword", SERVER.port(), authority));

        assertThat(logIn(stage.socket(), "md5")).contains("channel binding is required");
    }

    @Test
    void bytesThatFollowTheServersConsentAreRefused() throws Exception {
        ServerSocket server = stage.own(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
        Future<Integer> afterwards = stage.inBackground(() -> {
            try (Socket peer = server.accept()) {
                peer.getInputStream().readNBytes(SSL_REQUEST.length);
                peer.getOutputStream().write(Send.join(new byte[] {'S'}, Send.message('R', Send.int32(0))));
                return peer.getInputStream().read();
            }
        });
        databases = "* = host=127.0.0.1 port=" + server.getLocalPort();
        start();

        assertUnreachable("invalid answer");
        assertThat(afterwards.get()).isEqualTo(-1);
    }
}
