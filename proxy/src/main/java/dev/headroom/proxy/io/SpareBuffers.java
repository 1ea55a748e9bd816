package dev.headroom.proxy.io;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.util.ArrayDeque;

/**
 * One loop's small buffers. Nearly every read and write needs one for microseconds, and the one used last is still in
 * the processor's cache, as is the little code here.
 */
final class SpareBuffers {
    static final int SIZE = 2048;

    private static final int MAX_SPARE = 256;

    private final ArrayDeque<ByteBuf> spare = new ArrayDeque<>();

    ByteBuf take(ByteBufAllocator allocator) {
        ByteBuf buffer = spare.pollLast();
        return buffer != null ? buffer : allocator.ioBuffer(SIZE);
    }

    ByteBuf take(ByteBufAllocator allocator, int atLeast) {
        return atLeast <= SIZE ? take(allocator) : allocator.ioBuffer(atLeast);
    }

    /** Takes any buffer, in place of releasing it. */
    void recycle(ByteBuf buffer) {
        if (buffer.capacity() == SIZE && buffer.refCnt() == 1 && spare.size() < MAX_SPARE) {
            spare.add(buffer.clear());
        } else {
            buffer.release();
        }
    }

    void releaseAll() {
        spare.forEach(ByteBuf::release);
        spare.clear();
    }
}
