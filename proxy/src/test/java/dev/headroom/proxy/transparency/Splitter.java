package dev.headroom.proxy.transparency;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.locks.LockSupport;

/** A loopback relay that passes on the bytes of one direction one at a time. */
final class Splitter implements AutoCloseable {
    /** Of a long burst only so many bytes go singly, and the rest in pieces of this odd size. */
    private static final int SINGLES = 701;

    private final ServerSocket listener;

    /** Splits what goes to the target, or else what comes back. */
    Splitter(int target, boolean towardsTarget) {
        try {
            listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        start(() -> {
            while (!listener.isClosed()) {
                try {
                    Socket near = listener.accept();
                    Socket far = new Socket(InetAddress.getLoopbackAddress(), target);
                    start(() -> pump(near, far, towardsTarget, false));
                    start(() -> pump(far, near, !towardsTarget, true));
                } catch (IOException e) {
                    return;
                }
            }
        });
    }

    int port() {
        return listener.getLocalPort();
    }

    /** The target has the last word, so only the end of its output closes the sockets. */
    private static void pump(Socket from, Socket to, boolean splits, boolean closes) {
        try {
            to.setTcpNoDelay(true);
            copy(from.getInputStream(), to.getOutputStream(), splits);
        } catch (IOException e) {
            // A reset ends the stream like a close.
        }
        try {
            if (closes) {
                from.close();
                to.close();
            } else {
                to.shutdownOutput();
            }
        } catch (IOException e) {
            // The other direction has closed it already.
        }
    }

    private static void copy(InputStream in, OutputStream out, boolean splits) throws IOException {
        byte[] burst = new byte[1 << 16];
        for (int length = in.read(burst); length >= 0; length = in.read(burst)) {
            int at = 0;
            while (at < length) {
                int size = Math.min(length - at, !splits ? length : at < SINGLES ? 1 : SINGLES);
                out.write(burst, at, size);
                at += size;
                if (at < length) {
                    // Lets the reader run, or it would find the pieces joined again.
                    LockSupport.parkNanos(1);
                }
            }
        }
    }

    private static void start(Runnable work) {
        Thread thread = new Thread(work, "splitter");
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public void close() {
        try {
            listener.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
