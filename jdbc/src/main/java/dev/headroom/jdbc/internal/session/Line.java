package dev.headroom.jdbc.internal.session;

import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.sql.SQLException;
import java.util.Properties;
import javax.net.SocketFactory;
import org.jspecify.annotations.Nullable;
import org.postgresql.Driver;
import org.postgresql.PGProperty;
import org.postgresql.core.BaseConnection;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The socket under one connection. Holding it allows what the driver has no call for: breaking off a connect, and
 * waiting until the server has let a closed connection go. Neither is possible under the user's own socket factory.
 */
public final class Line {
    private static final Logger LOG = LoggerFactory.getLogger(Line.class);
    private static final Driver DRIVER = new Driver();

    /** The driver builds its socket factory from a class name, on the thread that connects. */
    private static final ThreadLocal<Line> DIALLING = new ThreadLocal<>();

    private @Nullable Socket socket;
    private boolean cut;
    private volatile int lingerMillis;

    BaseConnection dial(Address address) throws SQLException {
        Properties properties = new Properties();
        properties.putAll(address.properties());
        if (Driver.class.getClassLoader() == Line.class.getClassLoader()) {
            properties.putIfAbsent(PGProperty.SOCKET_FACTORY.getName(), Sockets.class.getName());
        }
        DIALLING.set(this);
        try {
            return (BaseConnection) DRIVER.connect(address.serverUrl(), properties);
        } finally {
            DIALLING.remove();
        }
    }

    /** Makes a connect that is under way fail now. */
    public void cut() {
        Socket last;
        synchronized (this) {
            cut = true;
            last = socket;
        }
        if (last != null) {
            try {
                last.close();
            } catch (IOException e) {
                LOG.debug("A socket did not close cleanly", e);
            }
        }
    }

    /** Makes closing the socket wait this long for the server to close its end, which it does as its process exits. */
    void lingerOnClose(int millis) {
        lingerMillis = millis;
    }

    private synchronized Socket newSocket() throws SocketException {
        if (cut) {
            throw new SocketException("the connect was given up");
        }
        socket = new LingeringSocket();
        return socket;
    }

    private final class LingeringSocket extends Socket {
        @Override
        @SuppressWarnings("UnsynchronizedOverridesSynchronized") // Another thread must be able to close it meanwhile.
        public void close() throws IOException {
            int millis = lingerMillis;
            lingerMillis = 0;
            try {
                if (millis > 0 && !isClosed() && !isInputShutdown()) {
                    setSoTimeout(millis);
                    if (!isOutputShutdown()) {
                        shutdownOutput();
                    }
                    getInputStream().transferTo(OutputStream.nullOutputStream());
                }
            } finally {
                super.close();
            }
        }
    }

    /** Public for the driver. Sockets for cancel requests, which are made later, are plain ones. */
    public static final class Sockets extends SocketFactory {
        @Override
        public Socket createSocket() throws IOException {
            Line line = DIALLING.get();
            return line == null ? new Socket() : line.newSocket();
        }

        @Override
        public Socket createSocket(String host, int port) throws IOException {
            return new Socket(host, port);
        }

        @Override
        public Socket createSocket(String host, int port, InetAddress local, int localPort) throws IOException {
            return new Socket(host, port, local, localPort);
        }

        @Override
        public Socket createSocket(InetAddress host, int port) throws IOException {
            return new Socket(host, port);
        }

        @Override
        public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort) throws IOException {
            return new Socket(host, port, local, localPort);
        }
    }
}
