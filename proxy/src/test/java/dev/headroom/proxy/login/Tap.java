package dev.headroom.proxy.login;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** Passes TCP connections on to any kind of socket, in pieces of a chosen size, and keeps what comes back. */
final class Tap implements AutoCloseable {
    private final ServerSocketChannel listener =
            ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    private final ByteArrayOutputStream replies = new ByteArrayOutputStream();

    private interface Work {
        void run() throws IOException;
    }

    Tap(SocketAddress target, int piece) throws IOException {
        inBackground(() -> {
            while (true) {
                SocketChannel near = listener.accept();
                SocketChannel far = SocketChannel.open(target);
                if (target instanceof InetSocketAddress) {
                    far.setOption(StandardSocketOptions.TCP_NODELAY, true);
                }
                inBackground(() -> copy(near, far, piece, new ByteArrayOutputStream()));
                inBackground(() -> copy(far, near, 65_536, replies));
            }
        });
    }

    private static void copy(SocketChannel from, SocketChannel to, int piece, ByteArrayOutputStream kept)
            throws IOException {
        try (from;
                to) {
            ByteBuffer buffer = ByteBuffer.allocate(piece);
            while (from.read(buffer.clear()) >= 0) {
                kept.write(buffer.array(), 0, buffer.position());
                to.write(buffer.flip());
            }
        }
    }

    private static void inBackground(Work work) {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (IOException closed) {
                return;
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    int port() {
        return listener.socket().getLocalPort();
    }

    byte[] replies() {
        return replies.toByteArray();
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
