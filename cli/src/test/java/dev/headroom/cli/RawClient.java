package dev.headroom.cli;

import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.Frames;
import dev.headroom.wire.FrontendMessages;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.util.Map;
import java.util.function.Consumer;

/** A client for what no driver would send. It has a small receive buffer, so that not reading soon tells. */
final class RawClient implements Closeable {
    private final Socket socket = new Socket();
    private final DataInputStream in;

    RawClient(int port) throws IOException {
        socket.setReceiveBufferSize(32 * 1024);
        socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
        socket.setSoTimeout((int) HeadroomProcess.PATIENCE.toMillis());
        socket.setTcpNoDelay(true);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    }

    /** Returns as {@link #answer} does. */
    String logIn(String user, String database) throws IOException {
        send(out -> FrontendMessages.startup(out, Map.of("user", user, "database", database)));
        return answer();
    }

    /** A closed connection shows at the next read. */
    void send(Consumer<ByteBuf> messages) throws IOException {
        ByteBuf out = Unpooled.buffer();
        messages.accept(out);
        try {
            socket.getOutputStream().write(ByteBufUtil.getBytes(out));
        } catch (SocketException closed) {
            return;
        }
    }

    String query(String sql) throws IOException {
        send(out -> FrontendMessages.query(out, sql));
        return answer();
    }

    /** Sends these and a Sync. */
    String sync(Consumer<ByteBuf> messages) throws IOException {
        send(messages.andThen(out -> Frames.write(out, FrontendMessages.SYNC)));
        return answer();
    }

    boolean hasInput() throws IOException {
        return in.available() > 0;
    }

    /** Reads up to ReadyForQuery or the end, and returns an error's code and text, "closed", or else "". */
    String answer() throws IOException {
        return readUntil('Z', 1);
    }

    String readUntil(char wanted, int count) throws IOException {
        String error = "";
        try {
            for (int seen = 0; seen < count; ) {
                int type = in.readUnsignedByte();
                byte[] body = new byte[in.readInt() - Integer.BYTES];
                in.readFully(body);
                if (type == 'E') {
                    ErrorResponse response = ErrorResponse.read(Unpooled.wrappedBuffer(body));
                    error = response.code() + " " + response.message();
                }
                seen += type == wanted ? 1 : 0;
            }
            return error;
        } catch (EOFException | SocketException e) {
            return error.isEmpty() ? "closed" : error;
        }
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
