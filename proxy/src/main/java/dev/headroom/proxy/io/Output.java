package dev.headroom.proxy.io;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.unix.Socket;
import io.netty.channel.unix.UnixChannel;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * What a link has yet to send. Small pieces gather in one buffer, which on a native transport goes straight to the
 * kernel. Netty's queue takes what is large, and what the kernel has no room for.
 */
final class Output {
    private static final int GATHER_LIMIT = 64 * 1024;

    private final Channel channel;
    private final @Nullable Socket socket;
    private @Nullable ByteBuf gathered;
    private boolean mayBeQueued;
    private long passedOn;

    Output(Channel channel) {
        this.channel = channel;
        socket = channel instanceof UnixChannel unix && unix.fd() instanceof Socket own ? own : null;
    }

    ByteBuf buffer(SpareBuffers spare) {
        if (gathered == null || gathered.readableBytes() >= GATHER_LIMIT) {
            queueGathered();
            gathered = spare.take(channel.alloc());
        }
        return gathered;
    }

    /** Takes over a buffer, to which more may be added. */
    void gather(ByteBuf buffer) {
        queueGathered();
        gathered = buffer;
    }

    /** Takes over a buffer that must stay as it is. */
    void queue(ByteBuf buffer) {
        queueGathered();
        write(buffer);
    }

    long total() {
        return passedOn + (gathered == null ? 0 : gathered.readableBytes());
    }

    boolean isQueueEmpty() {
        mayBeQueued = mayBeQueued
                && channel.bytesBeforeUnwritable() <= channel.config().getWriteBufferHighWaterMark();
        return !mayBeQueued;
    }

    boolean isWritable() {
        return !mayBeQueued || channel.isWritable();
    }

    void flush(SpareBuffers spare) throws IOException {
        ByteBuf buffer = gathered;
        // A closed socket's descriptor may already be another's. Only this loop closes it, so the check holds.
        if (buffer != null && socket != null && socket.isOpen() && buffer.hasMemoryAddress() && isQueueEmpty()) {
            int sent = socket.sendAddress(buffer.memoryAddress(), buffer.readerIndex(), buffer.writerIndex());
            passedOn += sent;
            if (!buffer.skipBytes(sent).isReadable()) {
                gathered = null;
                spare.recycle(buffer);
                return;
            }
        }
        queueGathered();
        channel.flush();
    }

    void queueGathered() {
        ByteBuf buffer = gathered;
        if (buffer != null) {
            gathered = null;
            write(buffer);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A void promise reports to the link's exceptionCaught.
    private void write(ByteBuf buffer) {
        mayBeQueued = true;
        passedOn += buffer.readableBytes();
        channel.write(buffer, channel.voidPromise());
    }
}
