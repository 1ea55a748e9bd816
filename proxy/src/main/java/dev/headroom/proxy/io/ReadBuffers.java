package dev.headroom.proxy.io;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;

/** Reads a socket into a spare buffer, and into larger ones for as long as it fills them. */
final class ReadBuffers extends DefaultMaxMessagesRecvByteBufAllocator {
    static final int LARGEST = 256 * 1024;

    private static final int GROWTH = 8;

    /** Then the loop turns to its other sockets. */
    private static final int READS_PER_TURN = 4;

    private final Link link;

    ReadBuffers(Link link) {
        super(READS_PER_TURN);
        this.link = link;
    }

    @Override
    @SuppressWarnings("deprecation") // The type is Netty's own choice for this method.
    public Handle newHandle() {
        return new MaxMessageHandle() {
            private int size = SpareBuffers.SIZE;

            @Override
            public int guess() {
                return size;
            }

            @Override
            public ByteBuf allocate(ByteBufAllocator allocator) {
                return size == SpareBuffers.SIZE ? link.loop().buffers.take(allocator) : allocator.ioBuffer(size);
            }

            @Override
            public void lastBytesRead(int bytes) {
                super.lastBytesRead(bytes);
                if (bytes >= size) {
                    size = Math.min(LARGEST, size * GROWTH);
                } else if (bytes > 0 && bytes < SpareBuffers.SIZE) {
                    size = SpareBuffers.SIZE;
                }
            }
        };
    }
}
