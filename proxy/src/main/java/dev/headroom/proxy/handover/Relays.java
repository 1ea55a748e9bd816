package dev.headroom.proxy.handover;

import dev.headroom.proxy.io.Link;
import io.netty.buffer.ByteBuf;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The TLS clients that a newer process serves. The state of their encryption cannot be exported, so this process keeps
 * their sockets, and passes the plain bytes on in both directions. Any thread may ask about them.
 */
final class Relays {
    private final AtomicInteger count = new AtomicInteger();
    private final AtomicInteger unsent = new AtomicInteger();

    /** Whether there is one, or the last words about a client that has moved are still on their way. */
    boolean isBusy() {
        return count.get() + unsent.get() > 0;
    }

    /** Hangs up once all has been sent. */
    void finish(Link successor) {
        unsent.incrementAndGet();
        new Conversation(successor).on(message -> {}, unsent::decrementAndGet);
        successor.close();
    }

    int count() {
        return count.get();
    }

    /** Called on the loop of both. */
    void start(Link client, Link successor) {
        count.incrementAndGet();
        client.setReader(new Direction(client, successor, true));
        successor.setReader(new Direction(successor, client, false));
    }

    private final class Direction implements Link.Reader {
        private final Link from;
        private final Link to;
        private final boolean fromClient;
        private boolean passedOnEnd;

        Direction(Link from, Link to, boolean fromClient) {
            this.from = from;
            this.to = to;
            this.fromClient = fromClient;
        }

        @Override
        public void read(ByteBuf in) {
            if (in.isReadable() && (to.isWritable() || from.hasInputEnded())) {
                if (to.isOpen()) {
                    to.forward(in, in.readerIndex(), in.readableBytes());
                }
                in.skipBytes(in.readableBytes());
            }
        }

        @Override
        public void writable() {
            to.resume();
        }

        /** A client that has stopped sending may still be listening. */
        @Override
        public boolean outlastsInput() {
            if (!fromClient || !from.isOpen() || !to.isOpen()) {
                return false;
            }
            if (!passedOnEnd) {
                passedOnEnd = true;
                to.shutdownOutput();
            }
            return true;
        }

        @Override
        public void failed(Throwable cause) {
            from.abort();
        }

        @Override
        public void closed() {
            if (to.isOpen()) {
                to.close();
            }
            if (fromClient) {
                count.decrementAndGet();
            }
        }
    }
}
