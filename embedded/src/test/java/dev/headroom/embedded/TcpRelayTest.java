package dev.headroom.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class TcpRelayTest {
    @AutoClose
    private final ServerSocket target = new ServerSocket(0, 8, InetAddress.getLoopbackAddress());

    @AutoClose
    private final TcpRelay relay = new TcpRelay(target.getLocalPort());

    @AutoClose
    private final Socket client = connect();

    @AutoClose
    private final Socket server = target.accept();

    TcpRelayTest() throws IOException {}

    private Socket connect() throws IOException {
        return new Socket(InetAddress.getLoopbackAddress(), relay.port());
    }

    private static void assertSilent(Socket socket) throws IOException {
        socket.setSoTimeout(30);
        assertThatThrownBy(socket.getInputStream()::read).isInstanceOf(SocketTimeoutException.class);
        socket.setSoTimeout(0);
    }

    @Test
    void aBlackHoleHoldsBytesAndTheCloseUntilItHeals() throws IOException {
        relay.blackHole();
        client.getOutputStream().write(7);
        client.close();
        assertSilent(server);

        relay.heal();

        assertThat(server.getInputStream().readAllBytes()).containsExactly(7);
    }

    @Test
    void aResetReachesBothEndsAndLosesWhatWasHeld() throws IOException {
        relay.blackHole();
        client.getOutputStream().write(7);

        relay.reset();

        assertThatThrownBy(server.getInputStream()::read).isInstanceOf(SocketException.class);
        assertThatThrownBy(client.getInputStream()::read).isInstanceOf(SocketException.class);
    }

    @Test
    void aStrandedConnectionStaysSilentWhileNewOnesWork() throws IOException {
        relay.strand();
        client.getOutputStream().write(7);

        try (Socket next = connect();
                Socket accepted = target.accept()) {
            accepted.getOutputStream().write(8);
            assertThat(next.getInputStream().read()).isEqualTo(8);
        }
        assertSilent(server);
    }
}
