package dev.headroom.proxy.relay.client;

import dev.headroom.proxy.io.Link;
import dev.headroom.proxy.relay.Relay;
import dev.headroom.wire.ErrorResponse;
import org.jspecify.annotations.Nullable;

/** Reads a client, which it closes when the input is at fault or has ended. */
public interface ClientReader extends Link.Reader {
    /** The reason is for the client, and is null if it has left. It may be called again. */
    void close(@Nullable ErrorResponse reason);

    @Override
    default void failed(Throwable cause) {
        close(Relay.explain(cause));
    }

    @Override
    default void closed() {
        close(null);
    }
}
