package dev.headroom.proxy.login;

import static dev.headroom.proxy.rig.Stage.value;
import static org.assertj.core.api.Assertions.assertThat;

import com.unboundid.ldap.listener.InMemoryDirectoryServer;
import com.unboundid.ldap.listener.InMemoryDirectoryServerConfig;
import com.unboundid.ldap.listener.InMemoryListenerConfig;
import dev.headroom.proxy.rig.Pki;
import dev.headroom.proxy.rig.Reply;
import dev.headroom.proxy.rig.Send;
import dev.headroom.proxy.rig.WireClient;
import io.netty.pkitesting.X509Bundle;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.UnixDomainSocketAddress;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MethodTest extends Site {
    @ParameterizedTest
    @CsvSource({"scram, plain", "scram, stored", "md5, plain", "md5, stored"})
    void aCleartextPasswordIsCheckedAgainstAnyKindOfSecretAndOpensTheServer(String user, String form) throws Exception {
        users(user, form.equals("plain") ? PASSWORD : storedSecret(user));
        start("auth_type=plain");

        assertThat(refusal(user, "wrong").getSQLState()).isEqualTo("28P01");
        assertThat(refusal(user, storedSecret(user)).getSQLState()).isEqualTo("28P01");
        assertThat(sessionUser(user, PASSWORD)).isEqualTo(user);
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "md5", "scram-sha-256"})
    void aStrangerIsTreatedLikeAUserWithTheWrongPassword(String method) throws Exception {
        users("scram", storedSecret("scram"));
        start("auth_type=" + method);

        assertThat(refusal("scram", "wrong").getMessage())
                .isEqualTo(refusal("nobody", "wrong").getMessage().replace("nobody", "scram"));
        assertThat(opening("nobody")).isEqualTo(opening("scram"));
    }

    private Reply opening(String user) {
        WireClient client = socket();
        client.send(Send.startup(WireClient.PROTOCOL_3_0, Map.of("user", user)));
        return client.read();
    }

    @Test
    void aChangedPasswordAppliesToTheNextLogin() throws Exception {
        users("trusted", "old");
        start("auth_type=scram-sha-256");
        Connection established = jdbc("trusted", "old", "");

        users("trusted", "new");
        reload();

        assertThat(refusal("trusted", "old").getSQLState()).isEqualTo("28P01");
        assertThat(sessionUser("trusted", "new")).isEqualTo("trusted");
        assertThat(value(established, "SELECT 1")).isEqualTo("1");
    }

    @Test
    void anyIgnoresTheName() throws Exception {
        databases = "postgres = SERVER user=trusted";
        start("auth_type=any");

        assertThat(client("whoever").value("SELECT session_user")).isEqualTo("trusted");
    }

    @Test
    void aCertificateStandsForItsCommonNameOrForThoseOfItsMap() throws Exception {
        hba("hostssl all postgres,ghost all cert map=staff\nhostssl all all all cert", "staff alice all");
        start("client_tls_sslmode=require", "client_tls_ca_file=DIR/ca.crt");
        X509Bundle alice = Pki.issue(Pki.AUTHORITY, "alice");
        X509Bundle trusted = Pki.issue(Pki.AUTHORITY, "trusted");

        assertThat(logIn(tlsSocket(trusted), "trusted")).isEqualTo("in");
        assertThat(logIn(tlsSocket(alice), "postgres")).isEqualTo("in");
        assertThat(List.of(
                        logIn(tlsSocket(alice), "trusted"),
                        logIn(tlsSocket(alice), "ghost"),
                        logIn(tlsSocket(trusted), "postgres"),
                        logIn(tlsSocket(null), "trusted"),
                        logIn(tlsSocket(Pki.issue(Pki.OTHER_AUTHORITY, "trusted")), "trusted")))
                .allMatch(outcome -> outcome.startsWith("certificate authentication failed"));
    }

    @Test
    void theHbaFileChoosesByConnectionDatabaseAndUser() throws Exception {
        hba("""
                host template1 all 127.0.0.1/32 reject
                hostssl all postgres 127.0.0.0/8 trust
                hostnossl all trusted all trust
                host all all 10.0.0.0/8 trust
                """, "");
        start("client_tls_sslmode=allow");

        assertThat(logIn(tlsSocket(null), "postgres")).isEqualTo("in");
        assertThat(logIn(socket(), "trusted")).isEqualTo("in");
        assertThat(List.of(
                        logIn(socket(), "postgres"),
                        logIn(tlsSocket(null), "trusted"),
                        logIn(socket(), "trusted", "template1")))
                .allMatch(outcome -> outcome.startsWith("login rejected"));
    }

    @Test
    void peerAsksTheSystemWhoIsAtTheOtherEnd() throws Exception {
        hba(
                "local all all peer map=here\nhost all all all trust",
                "here " + System.getProperty("user.name") + " trusted");
        start("unix_socket_dir=DIR");
        Tap tap = stage.own(new Tap(UnixDomainSocketAddress.of(directory.resolve(".s.PGSQL." + port())), 4096));

        assertThat(logIn(stage.own(new WireClient(tap.port())), "trusted")).isEqualTo("in");
        assertThat(logIn(stage.own(new WireClient(tap.port())), "certified")).startsWith("peer authentication failed");
    }

    @Test
    void ldapChecksThePasswordWhichThenOpensTheServer() throws Exception {
        var config = new InMemoryDirectoryServerConfig("dc=test");
        config.setListenerConfigs(
                InMemoryListenerConfig.createLDAPConfig("plain", InetAddress.getLoopbackAddress(), 0, null));
        InMemoryDirectoryServer ldap = stage.own(new InMemoryDirectoryServer(config));
        ldap.add("dn: dc=test", "objectClass: domain", "dc: test");
        ldap.add("dn: cn=scram,dc=test", "objectClass: person", "cn: scram", "sn: scram", "userPassword: " + PASSWORD);
        ldap.startListening();
        start(
                "auth_type=ldap",
                "auth_ldap_options=ldapurl=\"ldap://127.0.0.1:" + ldap.getListenPort() + "/dc=test?sn?sub\"");

        assertThat(sessionUser("scram", PASSWORD)).isEqualTo("scram");
        assertThat(refusal("scram", "wrong").getMessage()).contains("LDAP authentication failed");
        assertThat(socket().ask(
                                Send.startup(WireClient.PROTOCOL_3_0, Map.of("user", "scram")),
                                Send.message('p', Send.string(""))))
                .containsExactly("R", "E FATAL 28P01", "$");
    }

    @Test
    void aDirectoryThatHangsHoldsUpNobodyElse() throws Exception {
        ServerSocket silent = stage.own(new ServerSocket(0, 50, InetAddress.getLoopbackAddress()));
        hba(
                "host all scram all ldap ldapserver=127.0.0.1 ldapprefix=cn= ldapport=" + silent.getLocalPort()
                        + "\nhost all all all plain",
                "");
        users("md5", PASSWORD);
        start("server_tls_sslmode=require");
        for (int i = 0; i < 12; i++) {
            socket().send(
                            Send.startup(WireClient.PROTOCOL_3_0, Map.of("user", "scram")),
                            Send.message('p', Send.string("secret")));
        }
        stage.own(silent.accept());

        assertThat(sessionUser("md5", PASSWORD)).isEqualTo("md5");
    }

    @Test
    void ignoredParametersNeverReachTheServer() throws Exception {
        start("ignore_startup_parameters=Work_Mem,no_such_setting");
        Map<String, String> startup = Map.of("no_such_setting", "1", "options", "-c work_mem=77MB -c lock_timeout=7s");

        WireClient client = stage.own(WireClient.connect(port(), "postgres", startup));

        assertThat(client.execute("SHOW work_mem; SHOW lock_timeout")).containsExactly("4MB", "7s");
    }

    @Test
    void ignoringOptionsKeepsTheTrackedSettingsInIt() throws Exception {
        start("ignore_startup_parameters=options");
        Map<String, String> startup =
                Map.of("lock_timeout", "7s", "options", "-c work_mem=77MB -c TimeZone=Asia/Tokyo");

        WireClient client = stage.own(WireClient.connect(port(), "postgres", startup));

        assertThat(client.execute("SHOW work_mem; SHOW lock_timeout; SHOW timezone"))
                .containsExactly("4MB", "7s", "Asia/Tokyo");
    }

    @Test
    void silentConnectionsMakeWayForEachOtherAndNotForClients() throws Exception {
        start("tcp_defer_accept=0", "listen_backlog=2000");
        WireClient established = client("postgres");
        WireClient oldest = socket();
        for (int i = 0; i < 1024; i++) {
            socket();
        }

        assertThat(oldest.answer()).containsExactly("E FATAL 53300", "$");
        assertThat(established.value("SELECT 1")).isEqualTo("1");
        assertThat(logIn(socket(), "postgres")).isEqualTo("in");
    }
}
