package dev.headroom.jdbc.internal.session;

import dev.headroom.core.failover.Server;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.SocketFactory;
import org.jspecify.annotations.Nullable;
import org.postgresql.Driver;
import org.postgresql.PGProperty;
import org.postgresql.core.BaseConnection;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The socket under one connection. Holding it allows what the driver has no call for: choosing the address, breaking
 * off a connect, timing a cancel, and waiting until the server has let a closed connection go. None of that is possible
 * under the user's own socket factory.
 */
public final class BackendSocket {
    private static final Logger LOG = LoggerFactory.getLogger(BackendSocket.class);
    private static final Driver DRIVER = new Driver();
    private static final int GRACE_MILLIS = 100;

    /** The driver builds its socket factory from a class name, on the thread that connects. */
    private static final ThreadLocal<BackendSocket> DIALLING = new ThreadLocal<>();

    private final AtomicReference<@Nullable InetSocketAddress> peer = new AtomicReference<>();
    private @Nullable LingeringSocket socket;
    private boolean cut;

    /** Returns the login to dial, so that the socket leads to this server and no other. */
    public Address aimAt(Server server, Address login) {
        if (server.address() != null) {
            peer.set(new InetSocketAddress(server.address(), server.host().port()));
        }
        return login.at(server);
    }

    /** Null unless it is known. */
    public @Nullable InetSocketAddress peer() {
        return peer.get();
    }

    /** Whether the server has sent something that the driver has not read. */
    boolean hasInput() {
        LingeringSocket last = socket();
        return last != null && last.hasInput();
    }

    /** Null under the user's own socket factory. */
    @Nullable
    CancelGate gate() {
        LingeringSocket last = socket();
        return last == null ? null : last.gate;
    }

    /** Whether the driver has been waiting this long for the server to send something. */
    public boolean hasWaited(Duration time) {
        LingeringSocket last = socket();
        return last != null && last.waitedMillis() >= time.toMillis();
    }

    /** What this returns has to be ended with {@link #hangUp}. */
    BaseConnection dial(Address address) throws SQLException {
        Properties properties = new Properties();
        properties.putAll(address.properties());
        if (Driver.class.getClassLoader() == BackendSocket.class.getClassLoader()) {
            properties.putIfAbsent(PGProperty.SOCKET_FACTORY.getName(), Sockets.class.getName());
        }
        properties.putIfAbsent(PGProperty.TCP_KEEP_ALIVE.getName(), "true");
        DIALLING.set(this);
        try {
            // Migration tools tell databases apart by the URL in a connection's metadata.
            BaseConnection driver = (BaseConnection) DRIVER.connect(address.databaseUrl(), properties);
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
        socket = new LingeringSocket(peer);
        return socket;
    }

    /** Public for the driver, which makes one for each connection, and later takes sockets for cancel requests from it. */
    public static final class Sockets extends SocketFactory {
        private final @Nullable BackendSocket backendSocket = DIALLING.get();

        @Override
        public Socket createSocket() throws IOException {
            if (backendSocket == null) {
                return new Socket();
            }
            return DIALLING.get() == backendSocket
                    ? backendSocket.newSocket()
                    : new CancelSocket(backendSocket.peer, Objects.requireNonNull(backendSocket.socket()));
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
