package dev.headroom.proxy.login;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.headroom.embedded.EmbeddedServer;
import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.rig.Send;
import dev.headroom.proxy.rig.WireClient;
import dev.headroom.wire.StartupPacket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SocketTest extends Site {
    private Path socketFile() {
        return directory.resolve(".s.PGSQL.6543");
    }

    @BeforeEach
    void listenInTheDirectory() {
        set("unix_socket_dir=DIR");
        overrides.add("proxy.unix_socket_port=6543");
    }

    @ParameterizedTest
    @ValueSource(strings = {"auto", "nio"})
    void aUnixSocketReplacesAStaleOneNeedsNoTlsAndGoesWithTheProxy(String transport) throws Exception {
        ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                .bind(UnixDomainSocketAddress.of(socketFile()))
                .close();
        String group = Files.readAttributes(directory, PosixFileAttributes.class)
                .group()
                .getName();
        overrides.add("proxy.transport=" + transport);
        start("unix_socket_mode=0760", "unix_socket_group=" + group, "client_tls_sslmode=require");
        Tap tap = stage.own(new Tap(UnixDomainSocketAddress.of(socketFile()), 4096));

        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(socketFile())))
                .isEqualTo("rwxrw----");
        assertThat(stage.own(WireClient.connect(tap.port(), "postgres")).value("SELECT 1"))
                .isEqualTo("1");
        proxy.close();
        assertThat(directory).isDirectoryNotContaining("glob:**/.s.*");
    }

    @Test
    void aSocketInUseOrAnotherFileIsLeftAlone() throws Exception {
        Files.writeString(socketFile(), "precious");
        assertThatThrownBy(this::start).hasMessageContaining("not a socket");
        assertThat(socketFile()).hasContent("precious");

        Files.delete(socketFile());
        start();
        assertThatThrownBy(() -> start("listen_port=" + EmbeddedServer.freePort()))
                .hasMessageContaining("is in use");
        assertThat(socketFile()).exists();
    }

    @Test
    void anUnknownGroupStopsTheStart() {
        assertThatThrownBy(() -> start("unix_socket_group=no-such-group")).hasMessageContaining("no-such-group");
        assertThat(directory).isDirectoryNotContaining("glob:**/.s.*");
    }

    @ParameterizedTest
    @EnabledOnOs(OS.LINUX)
    @ValueSource(booleans = {false, true})
    void queriesAndCancelsPassThroughUnixSocketsOnBothSides(boolean abstractName) throws Exception {
        String place = abstractName ? SOCKET + "-inner" : "DIR";
        databases = "* = host=" + SOCKET + " port=" + SERVER.port();
        start("unix_socket_dir=" + place, "server_tls_sslmode=require");
        databases = "* = host=" + place + " port=6543";
        start("unix_socket_dir=", "listen_port=" + EmbeddedServer.freePort());
        WireClient client = client("postgres");

        assertThat(client.value("SELECT inet_server_addr() IS NULL")).isEqualTo("t");
        startSleeping(client);
        client.cancel();
        assertThat(client.answer()).contains("E 57014");
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void twoProxiesShareAPortOnlyIfBothSaySo() throws Exception {
        Proxy first = start(
                "unix_socket_dir=",
                "so_reuseport=1",
                "tcp_keepidle=30",
                "tcp_user_timeout=9000",
                "tcp_socket_buffer=65536");
        assertThatThrownBy(() -> start("so_reuseport=0")).hasMessageContaining("cannot listen");

        start("so_reuseport=1");
        first.close();

        assertThat(client("postgres").value("SELECT 1")).isEqualTo("1");
    }

    @Test
    void aCancelFindsItsClientThroughAPeer() throws Exception {
        start("peer_id=300");
        WireClient client = client("postgres");
        databases += "\n[peers]\n300 = host=DIR port=6543";
        start("peer_id=2", "unix_socket_dir=", "listen_port=" + EmbeddedServer.freePort());
        startSleeping(client);

        assertThat(cancel(client.key())).containsExactly("$");

        assertThat(client.answer()).contains("E 57014");
    }

    @Test
    void aCancelThatCirclesOrMeetsASilentPeerIsGivenUp() throws Exception {
        ServerSocket silent = stage.own(new ServerSocket(0, 5, InetAddress.getLoopbackAddress()));
        databases += "\n[peers]\n3 = host=DIR port=6543\n4 = host=127.0.0.1 pool_size=1 port=" + silent.getLocalPort();
        start("peer_id=2", "cancel_wait_timeout=0");
        assertThat(cancel(new byte[] {0, 3, 0, 0, 0, 0, 0, 3})).containsExactly("$");
        assertThat(cancel(new byte[] {0, 9, 0, 0, 0, 0, 0, 3})).containsExactly("$");

        reload("cancel_wait_timeout=0.1");

        assertThat(cancel(new byte[] {0, 4, 0, 0, 0, 0, 0, 3})).containsExactly("$");
    }

    private List<String> cancel(byte[] key) {
        return socket().ask(Send.int32(8 + key.length), Send.int32(StartupPacket.CANCEL_REQUEST), key);
    }
}
