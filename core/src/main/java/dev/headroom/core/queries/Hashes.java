package dev.headroom.core.queries;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.concurrent.ThreadLocalRandom;

/** Hashes that stand in for their input within one process. The seed keeps a client from choosing two that collide. */
final class Hashes {
    static final long SEED = ThreadLocalRandom.current().nextLong();

    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.nativeOrder());

    private Hashes() {}

    static long mix(long hash, long value) {
        long mixed = (hash ^ value) * 0xD6E8FEB86659FD93L;
        return mixed ^ (mixed >>> 32);
    }

    static long mix(long hash, String text) {
        long mixed = mix(hash, text.length());
        for (int i = 0; i < text.length(); i++) {
            mixed = mix(mixed, text.charAt(i));
        }
        return mixed;
    }

    static long mix(long hash, byte[] bytes, int from, int to) {
        long mixed = mix(hash, to - from);
        int at = from;
        for (; at + Long.BYTES <= to; at += Long.BYTES) {
            mixed = mix(mixed, (long) WORDS.get(bytes, at));
        }
        long rest = 0;
        for (; at < to; at++) {
            rest = (rest << Byte.SIZE) | (bytes[at] & 0xff);
        }
        return mix(mixed, rest);
    }
}
