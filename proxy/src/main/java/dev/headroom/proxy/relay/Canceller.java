package dev.headroom.proxy.relay;

import dev.headroom.proxy.io.Link;
import dev.headroom.wire.Frames;
import dev.headroom.wire.FrontendMessages;
import io.netty.buffer.ByteBuf;
import java.net.SocketAddress;
import java.util.concurrent.TimeUnit;

/**
 * Stops what one backend is running. PostgreSQL hangs up on a CancelRequest once it has signalled the backend, and an
 * idle backend ignores the signal, so from then on the cancel cannot reach a later statement.
 */
final class Canceller {
    private static final long CANCEL_TIMEOUT = TimeUnit.SECONDS.toNanos(5);

    /** A statement that was sent just before its client left gets this long to finish. */
    private static final long GRACE = TimeUnit.MILLISECONDS.toNanos(100);

    private static final long RETRY = TimeUnit.SECONDS.toNanos(1);

    /** A server that answers nothing for this many retries is taken to be gone. */
    private static final int MAX_RETRIES = 30;

    private final Relay relay;
    private final Link link;
    private final SocketAddress address;
    private final byte[] key;
    private int inFlight;
    private boolean unconfirmed;

    Canceller(Relay relay, Link link, byte[] key) {
        this.relay = relay;
        this.link = link;
        this.key = key;
        address = link.remoteAddress();
    }

    boolean isWaiting() {
        return inFlight > 0;
    }

    /** Whether no cancel can still arrive. */
    boolean isQuiet() {
        return inFlight == 0 && !unconfirmed;
    }

    void cancel(Runnable done) {
        inFlight++;
        new Request(done).send();
    }

    /** Asks the server to end the session, and cancels for as long as it is too busy to notice. */
    void hangUp(boolean busy) {
        if (!link.isOpen()) {
            link.abort();
            return;
        }
        if (!busy) {
            Frames.write(link.out(), FrontendMessages.TERMINATE);
        }
        link.shutdownOutput();
        link.loop().schedule(() -> insist(0), busy ? GRACE : RETRY);
    }

    private void insist(int retries) {
        if (retries == MAX_RETRIES) {
            link.abort();
        } else if (link.isOpen()) {
            cancel(() -> {});
            link.loop().schedule(() -> insist(retries + 1), RETRY);
        }
    }

    private final class Request implements Link.Reader {
        private final Runnable done;
        private Runnable giveUp = () -> {};
        private boolean ended;

        Request(Runnable done) {
            this.done = done;
        }

        void send() {
            giveUp = relay.loops.connect(link.loop(), address, this::connected, cause -> end());
            link.loop().schedule(this::timedOut, CANCEL_TIMEOUT);
        }

        private void connected(Link side) {
            side.setReader(this);
            FrontendMessages.cancelRequest(side.out(), key);
        }

        private void timedOut() {
            if (!ended) {
                unconfirmed = true;
                giveUp.run();
            }
        }

        @Override
        public void read(ByteBuf in) {
            in.skipBytes(in.readableBytes());
        }

        @Override
        public void failed(Throwable cause) {
            timedOut();
        }

        @Override
        public void closed() {
            end();
        }

        private void end() {
            ended = true;
            inFlight--;
            done.run();
        }
    }
}
