package dev.headroom.proxy.io;

import dev.headroom.proxy.tls.TlsSession;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.unix.Socket;
import io.netty.channel.unix.UnixChannel;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * What a link has yet to send. Small pieces gather in one buffer, which on a native transport goes straight to the
 * kernel. Netty's queue takes what is large, and what the kernel has no room for. Under TLS the same
 * holds, and bytes are encrypted as they leave for either.
 */
final class Output {
    private static final int GATHER_LIMIT = 64 * 1024;

    private final Channel channel;
    private final @Nullable Socket socket;
    private @Nullable ByteBuf gathered;
    private @Nullable TlsSession tls;
    private boolean mayBeQueued;

    /** All that is queued has come since the last flush, from {@link #queuedFrom} on. */
    private boolean fresh;

    private long queuedFrom;
    private long passedOn;

    Output(Channel channel) {
        this.channel = channel;
        socket = channel instanceof UnixChannel unix && unix.fd() instanceof Socket own ? own : null;
    }

    /** What has been written so far still goes out as it is. */
    void encrypt(TlsSession session) {
        queueGathered();
        tls = session;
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

    long unsent() {
        long queued = channel.isWritable()
                ? channel.config().getWriteBufferHighWaterMark() + 1 - channel.bytesBeforeUnwritable()
                : channel.config().getWriteBufferLowWaterMark() + channel.bytesBeforeWritable();
        // Once its output is shut down or closed, Netty has no queue and says that it is endless.
        boolean hasQueue = channel.bytesBeforeWritable() != Long.MAX_VALUE;
        return (hasQueue ? queued : 0) + (gathered == null ? 0 : gathered.readableBytes());
    }

    boolean isQueueEmpty() {
        mayBeQueued = mayBeQueued
                && channel.bytesBeforeUnwritable() <= channel.config().getWriteBufferHighWaterMark();
        return !mayBeQueued;
    }

    /** Until the kernel has refused some, there is room for all of one read, which so leaves in one write. */
    boolean isWritable() {
        return !mayBeQueued || channel.isWritable() || (fresh && passedOn - queuedFrom < ReadBuffers.LARGEST);
    }

    void flush(SpareBuffers spare) throws IOException {
        fresh = false;
        ByteBuf buffer = gathered;
        if (buffer != null) {
            gathered = null;
            passedOn += buffer.readableBytes();
            if (tls != null) {
                ByteBuf plain = buffer;
                buffer = seal(tls, plain, spare.take(channel.alloc(), TlsSession.encryptedSize(plain.readableBytes())));
                spare.recycle(plain);
            }
            if (sendAtOnce(buffer)) {
                spare.recycle(buffer);
                return;
            }
            enqueue(buffer);
        }
        channel.flush();
    }

    /** Returns whether the kernel took all of it. */
    private boolean sendAtOnce(ByteBuf buffer) throws IOException {
        // A closed socket's descriptor may already be another's. Only this loop closes it, so the check holds.
        if (socket == null || !socket.isOpen() || !buffer.hasMemoryAddress() || !isQueueEmpty()) {
            return false;
        }
        try {
            int sent = socket.sendAddress(buffer.memoryAddress(), buffer.readerIndex(), buffer.writerIndex());
            return !buffer.skipBytes(sent).isReadable();
        } catch (IOException e) {
            buffer.release();
            throw e;
        }
    }

    /** Queues the last of the output. */
    void finish() {
        queueGathered();
        if (tls != null) {
            ByteBuf farewell = channel.alloc().directBuffer(TlsSession.encryptedSize(0));
            tls.finish(farewell);
            enqueue(farewell);
        }
    }

    private void queueGathered() {
        ByteBuf buffer = gathered;
        if (buffer != null) {
            gathered = null;
            write(buffer);
        }
    }

    private void write(ByteBuf buffer) {
        int length = buffer.readableBytes();
        if (!fresh && isQueueEmpty()) {
            fresh = true;
            queuedFrom = passedOn;
        }
        passedOn += length;
        if (tls == null) {
            enqueue(buffer);
        } else {
            enqueue(seal(tls, buffer, channel.alloc().directBuffer(TlsSession.encryptedSize(length))));
            buffer.release();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The link hears of it as channelInactive.
    private ByteBuf seal(TlsSession session, ByteBuf plain, ByteBuf records) {
        ByteBuf direct = plain.isDirect()
                ? plain
                : channel.alloc().directBuffer(plain.readableBytes()).writeBytes(plain);
        if (!session.encrypt(direct, records)) {
            channel.close();
        }
        if (!plain.isDirect()) {
            direct.release();
        }
        return records;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A void promise reports to the link's exceptionCaught.
    private void enqueue(ByteBuf buffer) {
        mayBeQueued = true;
        channel.write(buffer, channel.voidPromise());
    }
}
