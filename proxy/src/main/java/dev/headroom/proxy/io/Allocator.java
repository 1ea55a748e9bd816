package dev.headroom.proxy.io;

import dev.headroom.proxy.memory.ClientMemory;
import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.UnpooledByteBufAllocator;

/**
 * Netty's pool, unless memory is scarce. The pool rounds sizes up and keeps what it gets back, and so can take more than
 * twice what the links count.
 */
final class Allocator extends AbstractByteBufAllocator {
    private final ClientMemory memory;

    Allocator(ClientMemory memory) {
        super(true);
        this.memory = memory;
    }

    @Override
    protected ByteBuf newDirectBuffer(int capacity, int maxCapacity) {
        boolean exact = capacity > SpareBuffers.SIZE && memory.isScarce();
        return (exact ? UnpooledByteBufAllocator.DEFAULT : ByteBufAllocator.DEFAULT)
                .directBuffer(capacity, maxCapacity);
    }

    @Override
    protected ByteBuf newHeapBuffer(int capacity, int maxCapacity) {
        return ByteBufAllocator.DEFAULT.heapBuffer(capacity, maxCapacity);
    }

    @Override
    public boolean isDirectBufferPooled() {
        return ByteBufAllocator.DEFAULT.isDirectBufferPooled();
    }
}
