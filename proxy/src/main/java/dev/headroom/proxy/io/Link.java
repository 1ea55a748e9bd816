package dev.headroom.proxy.io;

import dev.headroom.proxy.io.MemoryUse.Part;
import dev.headroom.proxy.tls.TlsPeer;
import dev.headroom.proxy.tls.TlsSession;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import io.netty.channel.unix.UnixChannel;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A socket as a window of unread input and a buffer of output, both of which exist only while they hold bytes.
 *
 * <p>Back-pressure needs no calls: a reader that cannot go on leaves its input unread, and the socket stops being read
 * once enough has piled up. {@link #resume} starts the reader again.
 */
public final class Link extends ChannelInboundHandlerAdapter {
    /** Whoever gives the bytes their meaning. Calls are never nested. */
    public interface Reader {
        /** Consumes what it can. */
        void read(ByteBuf in);

        /** The output has drained after {@link #isWritable} was false. */
        default void writable() {}

        /**
         * Whether it has more to do, though the peer will send nothing more and may be gone. It is asked again after each
         * {@link Link#resume}, and the link ends once it has not.
         */
        default boolean outlastsInput() {
            return false;
        }

        /** Called once, after the last {@link #read}. */
        void closed();

        /** {@link #read} threw. */
        void failed(Throwable cause);
    }

    private static final String NO_TLS = "no";
    private static final int COPY_LIMIT = 8 * 1024;
    private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(5);

    public final SocketAddresses addresses;

    private final Channel channel;
    private final Input input;
    private final Output output;

    private final MemoryUse memoryUse;
    private final Runnable resumeTask = this::deliver;
    private volatile Loop loop;
    private @Nullable Reader reader;

    private volatile String tlsDescription = NO_TLS;

    private boolean flushScheduled;
    private boolean timesFlush;
    private long flushedAt;

    private boolean moving;
    private boolean inactive;
    private boolean closing;
    private boolean ended;

    private boolean awaitsDrain;

    Link(Channel channel, Loop loop) {
        this.channel = channel;
        this.loop = loop;
        output = new Output(channel);
        memoryUse = new MemoryUse(loop.memory, () -> execute(this::evict));
        input = new Input(this, channel);
        addresses = new SocketAddresses(channel);
    }

    public Loop loop() {
        return loop;
    }

    /** The memory that this connection accounts for. If it has to give way, the reader hears of a failure. */
    public MemoryUse memoryUse() {
        return memoryUse;
    }

    /** Runs a task, from any thread, on the loop that has the link by then. */
    public void execute(Runnable task) {
        loop.eventLoop().execute(() -> {
            if (isHere()) {
                task.run();
            } else {
                // By way of the turn's end, when a move completes. Going straight back to the queue would hold that up.
                loop.execute(() -> execute(task));
            }
        });
    }

    /** The protocol and the cipher, or "no" on a plain connection. */
    public String tlsInfo() {
        SocketAddresses.Relayed relayed = addresses.relayed();
        return relayed == null ? tlsDescription : relayed.tls();
    }

    /** Whether its TLS ends in this process, which no other can then take it from. */
    public boolean isEncrypted() {
        return !tlsDescription.equals(NO_TLS);
    }

    /** Only with a native transport, and only while it is open. */
    public int descriptor() {
        return ((UnixChannel) channel).fd().intValue();
    }

    /** From here on both directions are encrypted, the unread input included. */
    void encrypt(TlsSession session, TlsPeer peer) {

        tlsDescription = peer.description();
        output.encrypt(session);
        input.decrypt(session);
    }

    /** Hands the link, and the input that is left, to a reader. */
    public void setReader(@Nullable Reader next) {
        assertOwnLoop();
        reader = next;
        resume();
    }

    /** Offers the unread input again, later in this turn. */
    public void resume() {
        assertOwnLoop();
        if (hasInput() || hasInputEnded()) {
            loop.execute(resumeTask);
        }
    }

    /** Says, during a read, that the reader cannot go on with less than this much input. Throws if that is too much. */
    public void expect(int bytes) {
        memoryUse.requireRoomFor(bytes);
        input.expect(bytes);
    }

    /** Whether all that the peer will send has arrived. It may still be listening. */
    public boolean hasInputEnded() {
        return inactive || input.isComplete();
    }

    /** False once the peer is known to be gone, though input may remain. */
    public boolean isOpen() {
        return !inactive && channel.isActive();
    }

    public boolean isWritable() {
        return output.isWritable() || !isOpen();
    }

    /** The buffer to append output to. Good until the next call on this link. */
    public ByteBuf out() {
        scheduleFlush();
        return output.buffer(loop.buffers);
    }

    /** A buffer for output that may or may not be sent. The caller passes it to {@link #send} or releases it. */
    public ByteBuf newOutput() {
        return loop.buffers.take(channel.alloc());
    }

    public void send(ByteBuf buffer) {
        scheduleFlush();
        output.gather(buffer);
    }

    /** Has {@link #flushedAt} tell when the output from now on starts to leave, which is at the end of the turn. */
    public void timeNextFlush() {
        timesFlush = true;
        flushedAt = loop.now();
    }

    public long flushedAt() {
        return flushedAt;
    }

    /** How much output there has been. */
    public long bytesSent() {
        return output.total();
    }

    /** How much input there has been, after decryption. */
    public long bytesReceived() {
        return input.total();
    }

    /** How much output the kernel has not taken yet. */
    public long unsent() {
        return output.unsent();
    }

    /** The unread input, for use outside a read. Good until the end of the turn's current event. */
    public ByteBuf input() {
        assertOwnLoop();
        return input.bytes();
    }

    /** Puts bytes back ahead of the unread input, outside a read. */
    public void unread(byte[] bytes, int length) {
        assertOwnLoop();
        input.prepend(bytes, length);
    }

    /** Drops input outside a read. */
    public void consume(int length) {
        input().skipBytes(length);
        input.settle();
    }

    /** Sends a range of another link's input, by reference if it is large. */
    public void forward(ByteBuf source, int index, int length) {
        if (length < COPY_LIMIT) {
            out().writeBytes(source, index, length);
        } else {
            scheduleFlush();
            output.queue(source.retainedSlice(index, length));
        }
    }

    /** Sends what is pending and closes. A peer that does not read is cut off after a while. */
    @SuppressWarnings("FutureReturnValueIgnored") // The outcome arrives as channelInactive.
    public void close() {
        assertOwnLoop();
        closing = true;
        resumeIfGone();
        output.finish();
        channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
        if (channel.isOpen()) {
            loop.schedule(this::abort, LINGER_NANOS);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // As above.
    public void abort() {
        assertOwnLoop();
        resumeIfGone();
        channel.close();
    }

    /** The reader may have outlasted the socket, whose closing then brings no event. */
    private void resumeIfGone() {
        if (inactive) {
            resume();
        }
    }

    /**
     * As {@link #close}, for a peer that may be in the middle of a long message. Most would report the write that a close
     * cuts short, and never read why, so what it still sends is taken and dropped.
     */
    public void closeGently() {
        input.dropFromNowOn();
        shutdownOutput();
        resume();
        loop.schedule(this::abort, LINGER_NANOS);
    }

    /** Sends what is pending, then tells the peer that nothing more will come. */
    @SuppressWarnings("FutureReturnValueIgnored") // As above.
    public void shutdownOutput() {
        assertOwnLoop();
        output.finish();
        channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(sent -> ((DuplexChannel) channel).shutdownOutput());
    }

    /**
     * Moves to another loop and then runs {@code arrived}, also if the socket closed on the way. Until then the reader
     * hears nothing, and nobody may use the link. A link whose output the kernel has not taken stays where it is.
     */
    public void move(Loop target, Runnable arrived) {
        assertOwnLoop();
        moving = true;
        // Going through the loop's own queue lets this turn's flush happen first.
        loop.eventLoop().execute(() -> depart(target, arrived));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A failure leaves the channel closed, which arrive() sees.
    private void depart(Loop target, Runnable arrived) {
        if (target == loop || !canMove()) {
            arrive(arrived);
            return;
        }
        channel.deregister().addListener(left -> {
            loop = target;
            target.eventLoop().register(channel).addListener(joined -> target.execute(() -> arrive(arrived)));
        });
    }

    public boolean canMove() {
        return !flushScheduled && output.isQueueEmpty() && !hasInputEnded();
    }

    public boolean hasInput() {
        return input.bytes().isReadable();
    }

    /** Whether the caller's thread may use the link now. */
    public boolean isHere() {
        return loop.isCurrent() && !moving;
    }

    private void arrive(Runnable arrived) {
        moving = false;
        inactive |= !channel.isActive();
        arrived.run();
        resume();
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (input.receive((ByteBuf) message)) {
            deliver();
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        input.pace();
    }

    private void deliver() {
        Reader current = reader;
        if (!isHere() || ended || current == null) {
            return;
        }
        input.expect(0);
        try {
            current.read(input.bytes());
        } catch (RuntimeException | Error e) {
            input.bytes().skipBytes(input.bytes().readableBytes());
            current.failed(e);
        }
        boolean done = hasInputEnded() && current == reader && !moving && !current.outlastsInput();
        if (done && inactive) {
            end(current);
            return;
        }
        input.settle();
        if (done && !closing) {
            abort();
        }
    }

    void evict() {
        if (ended) {
            return;
        }
        if (!input.isDropped() && reader != null) {
            reader.failed(memoryUse.reason());
        }
        input.dropFromNowOn();
        input.settle();
        if (awaitsDrain) {
            abort();
        }
    }

    private void end(Reader last) {
        ended = true;
        memoryUse.close();
        input.free();
        last.closed();
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        inactive = true;
        deliver();
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof ChannelInputShutdownEvent) {
            input.complete();
            deliver();
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (channel.isWritable()) {
            loop.execute(() -> {
                if (isHere() && reader != null && !ended) {
                    reader.writable();
                }
            });
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (!(cause instanceof IOException) && reader != null && !moving) {
            reader.failed(cause);
        }
        abort();
    }

    void flush() {
        flushScheduled = false;
        if (timesFlush) {
            timesFlush = false;
            flushedAt = System.nanoTime();
        }
        input.answered();
        try {
            output.flush(loop.buffers);
            countOutput();
        } catch (IOException e) {
            abort();
        }
    }

    /** Counts the output that the kernel has no room for, until it has taken it. */
    @SuppressWarnings("FutureReturnValueIgnored") // A failure arrives as channelInactive.
    private void countOutput() {
        long unsent = output.isQueueEmpty() ? 0 : output.unsent();
        memoryUse.set(Part.OUTPUT, unsent);
        if (unsent >= MemoryUse.GRAIN && !awaitsDrain) {
            awaitsDrain = true;
            channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(sent -> {
                awaitsDrain = false;
                if (sent.isSuccess()) {
                    execute(this::countOutput);
                }
            });
        }
    }

    private void assertOwnLoop() {
        assert loop.isCurrent()
                : "a connection of loop " + loop.index() + " was used on "
                        + Thread.currentThread().getName();
    }

    private void scheduleFlush() {
        assertOwnLoop();
        if (!flushScheduled) {
            flushScheduled = true;
            loop.flushAtEndOfTurn(this);
        }
    }
}
