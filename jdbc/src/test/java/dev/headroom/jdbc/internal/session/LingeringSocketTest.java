package dev.headroom.jdbc.internal.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

class LingeringSocketTest {
    @Test
    void theServersEndIsSeenAfterTheSocketWasClosedAsTlsClosesIt() throws IOException {
        LingeringSocket socket = new LingeringSocket(new AtomicReference<>());
        try (var listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            socket.connect(listener.getLocalSocketAddress());
            socket.hold();
            InputStream input = socket.getInputStream();
            try (Socket server = listener.accept()) {
                server.getOutputStream().write(7);

                socket.shutdownInput();
                socket.close();

                assertThat(server.getInputStream().read()).isEqualTo(-1);
                assertThatThrownBy(input::read).isInstanceOf(SocketException.class);
                assertThat(socket.awaitEnd(5)).isFalse();
            }
            assertThat(socket.awaitEnd(60_000)).isTrue();
        } finally {
            socket.cut();
        }
    }
}
