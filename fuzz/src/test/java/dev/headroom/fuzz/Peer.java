package dev.headroom.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One end of a connection on loopback. Text has one character for each byte. */
final class Peer implements Closeable {
    /** Only a hang takes this long. */
    private static final int PATIENCE_MILLIS = 15_000;

    private final Socket socket;
    private final DataInputStream in;

    Peer(Socket socket) throws IOException {
        this.socket = socket;
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(PATIENCE_MILLIS);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    }

    /** Connects, and sends a startup packet. */
    static Peer client(int port, String user, String database) throws IOException {
        Peer peer = new Peer(new Socket(InetAddress.getLoopbackAddress(), port));
        peer.send(counted("\0\3\0\0user\0" + user + "\0database\0" + database + "\0\0"));
        return peer;
    }

    /**
     * Frames messages that are written as a type and a body, with a bar after each. A fuzzer would otherwise spend itself on
     * lengths that do not match. One that starts with an exclamation mark goes as it is.
     */
    static String frame(String messages) {
        return Stream.of(messages.split("\\|", -1))
                .filter(message -> !message.isEmpty())
                .map(message -> message.startsWith("!")
                        ? message.substring(1)
                        : message.charAt(0) + counted(message.substring(1)))
                .collect(Collectors.joining());
    }

    private static String counted(String body) {
        return new String(
                        ByteBuffer.allocate(Integer.BYTES)
                                .putInt(Integer.BYTES + body.length())
                                .array(),
                        ISO_8859_1)
                + body;
    }

    /** A closed connection shows at the next read. */
    void send(String bytes) throws IOException {
        try {
            socket.getOutputStream().write(bytes.getBytes(ISO_8859_1));
        } catch (SocketException closed) {
            return;
        }
    }

    /** The type and the body of the next message, or "" at the connection's end, which may come within one. */
    String read() throws IOException {
        try {
            char type = (char) in.readUnsignedByte();
            return type + readCounted();
        } catch (EOFException | SocketException closed) {
            return "";
        }
    }

    String readCounted() throws IOException {
        int length = in.readInt();
        assertThat(length).as("a message's length").isGreaterThanOrEqualTo(Integer.BYTES);
        return new String(in.readNBytes(length - Integer.BYTES), ISO_8859_1);
    }

    /** Up to a message that starts so, or to the connection's end. */
    List<String> readUntil(String last) throws IOException {
        List<String> messages = new ArrayList<>();
        String message;
        do {
            message = read();
            messages.add(message);
        } while (!message.isEmpty() && !message.startsWith(last));
        return messages;
    }

    void readToEnd() throws IOException {
        readUntil("no message starts like this");
    }

    void sendEnd() throws IOException {
        socket.shutdownOutput();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
