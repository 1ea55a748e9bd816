package dev.headroom.proxy.relay.batch;

import dev.headroom.proxy.io.Link;
import dev.headroom.wire.BackendMessages;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/** The reply that a batch's backend is sending. While it is kept back, its read can leave without a trace. */
final class Reply {
    private @Nullable ByteBuf kept;
    private long bytes;
    private boolean streamed;

    /** Counts more of it, wanted or not, and returns its size so far. */
    long grow(int length) {
        bytes += length;
        return bytes;
    }

    void keep(Link client, ByteBuf in, int index, int length) {
        kept = kept != null ? kept : client.newOutput();
        kept.writeBytes(in, index, length);
    }

    /** Passes this on, after what was kept. */
    void stream(Link client, ByteBuf in, int index, int length) {
        streamed |= kept != null || in.getByte(index) != BackendMessages.NOTICE_RESPONSE;
        send(client);
        client.forward(in, index, length);
    }

    /** Whether the client has had some of it. A notice, such as the warning of a crash, is no part of it. */
    boolean wasStreamed() {
        return streamed;
    }

    void send(Link client) {
        if (kept != null) {
            client.send(kept);
            kept = null;
        }
    }

    void drop() {
        if (kept != null) {
            kept.release();
            kept = null;
        }
    }

    /** Returns its size. What comes next is another's. */
    long end() {
        long size = bytes;
        bytes = 0;
        return size;
    }
}
