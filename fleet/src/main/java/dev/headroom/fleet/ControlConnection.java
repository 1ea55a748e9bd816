package dev.headroom.fleet;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A blocking connection to PostgreSQL, in autocommit and UTF-8. One thread at a time uses it. */
public interface ControlConnection extends AutoCloseable {
    /**
     * How long to wait for any reply before the connection counts as lost. The server gives up first, so an instance that
     * was cut off does not come back to hold two.
     */
    Duration PATIENCE = Duration.ofSeconds(7);

    /** Opens one as the front end opens any other, with its TLS settings and current credentials. */
    @FunctionalInterface
    interface Source {
        ControlConnection open(String applicationName) throws IOException;
    }

    /** The process id that the login reported. */
    int pid();

    /** As the login reported it, if it did. */
    @Nullable
    String parameter(String name);

    /** Sends several statements at once, and returns the rows of all of them as text. A null becomes empty. */
    List<List<String>> query(String sql) throws IOException;

    /** Idles for about this long, or fails as soon as the server ends the connection. */
    void idle(Duration time) throws IOException;

    /** Makes the call that is under way fail now, and all later ones. Any thread may call it. */
    void cut();

    /** Waits a moment for the server to let it go. */
    @Override
    void close();
}
