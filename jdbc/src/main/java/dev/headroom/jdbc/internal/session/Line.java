package dev.headroom.jdbc.internal.session;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.sql.SQLException;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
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
    private static final int GRACE_MILLIS = 100;

    /** The driver builds its socket factory from a class name, on the thread that connects. */
    private static final ThreadLocal<Line> DIALLING = new ThreadLocal<>();

    private @Nullable LingeringSocket socket;
    private boolean cut;

    /** What this returns has to be ended with {@link #hangUp}. */
    BaseConnection dial(Address address) throws SQLException {
        Properties properties = new Properties();
        properties.putAll(address.properties());
        if (Driver.class.getClassLoader() == Line.class.getClassLoader()) {
            properties.putIfAbsent(PGProperty.SOCKET_FACTORY.getName(), Sockets.class.getName());
        }
        DIALLING.set(this);
        try {
            BaseConnection driver = (BaseConnection) DRIVER.connect(address.serverUrl(), properties);
            LingeringSocket opened = socket();
            if (opened != null) {
                opened.hold();
            }
            return driver;
        } finally {
            DIALLING.remove();
        }
    }

    /** Closes the socket now, under a connect, a statement or a hang-up alike. */
    public void cut() {
        LingeringSocket last;
        synchronized (this) {
            cut = true;
            last = socket;
        }
        if (last != null) {
            try {
                last.cut();
            } catch (IOException e) {
                LOG.debug("A socket did not close cleanly", e);
            }
        }
    }

    /**
     * Ends a connection, and blocks until the server has let it go or the time is up.
     *
     * @param cancel null if the server is idle; otherwise it is run for as long as the server is too busy to notice
     */
    void hangUp(BaseConnection driver, int patienceMillis, @Nullable Runnable cancel) {
        long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(patienceMillis);
        LingeringSocket last = socket();
        try {
            if (cancel == null) {
                driver.close();
            }
            if (last != null) {
                last.hangUp();
                while (!last.awaitEnd(GRACE_MILLIS) && System.nanoTime() - deadline < 0) {
                    if (cancel != null) {
                        cancel.run();
                    }
                }
            }
        } catch (SQLException e) {
            LOG.debug("A connection did not close cleanly", e);
        } finally {
            cut();
            driver.getQueryExecutor().abort();
        }
    }

    private synchronized @Nullable LingeringSocket socket() {
        return socket;
    }

    private synchronized Socket newSocket() throws SocketException {
        if (cut) {
            throw new SocketException("the connect was given up");
        }
        socket = new LingeringSocket();
        return socket;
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
