package dev.headroom.proxy.handover;

import dev.headroom.proxy.io.Causes;
import dev.headroom.proxy.io.Link;
import dev.headroom.wire.Frame;
import io.netty.buffer.ByteBuf;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One connection to another process, as a stream of messages. It belongs to its link's loop. */
final class Conversation implements Link.Reader {
    private static final Logger LOG = LoggerFactory.getLogger(Conversation.class);
    private static final int MOST_BYTES = 128 << 20;

    final Link link;
    private Consumer<Message> received = message -> {};
    private Runnable ended = () -> {};
    private boolean over;

    Conversation(Link link) {
        this.link = link;
        link.setReader(this);
    }

    /** Replaces those who listen. The second is told once, unless this side has ended it. */
    Conversation on(Consumer<Message> onMessage, Runnable onEnd) {
        received = onMessage;
        ended = onEnd;
        return this;
    }

    void send(Message message) {
        if (!over) {
            Messages.write(link.out(), message);
        }
    }

    /** Sends what is pending, and hangs up. */
    void end() {
        if (!over) {
            over = true;
            link.close();
        }
    }

    /** The rest of the link's bytes are for another reader, which the caller has to give it. */
    Link detach() {
        over = true;
        return link;
    }

    @Override
    public void read(ByteBuf in) {
        while (!over && in.isReadable()) {
            int size = Frame.nextSize(in);
            Frame frame = Frame.read(in, MOST_BYTES, unused -> Fields.malformed());
            if (frame == null) {
                link.expect(size);
                return;
            }
            received.accept(Messages.read(frame));
        }
    }

    @Override
    public void failed(Throwable cause) {
        LOG.warn("A connection of the hand-over failed: {}", Causes.describe(cause));
        link.abort();
    }

    @Override
    public void closed() {
        if (!over) {
            over = true;
            ended.run();
        }
    }
}
