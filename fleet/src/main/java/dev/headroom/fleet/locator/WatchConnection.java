package dev.headroom.fleet.locator;

import dev.headroom.core.replicas.SessionFacts;
import dev.headroom.fleet.ControlConnection;
import java.io.IOException;

/** A connection to one run of one server, which can pass from one pool's login to another's. For one thread. */
final class WatchConnection<C extends ControlConnection> implements AutoCloseable {
    interface Opener<C> {
        C open(MonitorLogin login) throws IOException;
    }

    private final Opener<C> opener;
    private MonitorLogin login;
    private C connection;

    WatchConnection(MonitorLogin login, Opener<C> opener) throws IOException {
        this.opener = opener;
        this.login = login;
        connection = opener.open(login);
    }

    C get() {
        return connection;
    }

    /**
     * Returns whether it has a new session, which has yet to be set up. The old one still answers after the new one has logged in, so
     * the server has not restarted in between.
     */
    boolean passTo(MonitorLogin wanted) throws IOException {
        if (wanted.equals(login)) {
            return false;
        }
        C next = opener.open(wanted);
        try (C old = connection) {
            connection = next;
            login = wanted;
            if (!next.query(SessionFacts.STARTED_SQL).equals(old.query(SessionFacts.STARTED_SQL))) {
                throw new IOException("a new connection has reached another server");
            }
        }
        return true;
    }

    @Override
    public void close() {
        connection.close();
    }
}
