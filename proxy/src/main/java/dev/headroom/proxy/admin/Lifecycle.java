package dev.headroom.proxy.admin;

import dev.headroom.proxy.config.ProxyConfig;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Hears what happens to a running proxy, whether a signal or the console caused it. Never called on an event loop. */
public interface Lifecycle {
    Lifecycle UNWATCHED = new Lifecycle() {};

    /** The TLS files have been read, and no socket is bound yet. */
    default void beforeListening() throws IOException {}

    /** Whether the Unix socket may be taken from a process that still listens on it. */
    default boolean replacesAnother() {
        return false;
    }

    /** The name under which a newer process can ask for the clients. Null if none may. */
    default @Nullable String handOverName() {
        return null;
    }

    /** That of the process whose sockets and clients this one is to take over, if any. */
    default @Nullable String predecessorName() {
        return null;
    }

    /** That process cannot hand over. Throwing ends the start, and leaves it undisturbed. */
    default void cannotTakeOver(String reason) throws IOException {}

    /** A newer process accepts the new clients from now on. */
    default void replacedBy(long pid) {}

    /** A newer process has ended that was to replace this one, which goes on. */
    default void reinstated() {}

    default void reloading() {}

    /** Follows every reload, failed or not, and every SET. */
    default void configured(ProxyConfig running) {}

    /** The first shutdown has begun. */
    default void stopping() {}
}
