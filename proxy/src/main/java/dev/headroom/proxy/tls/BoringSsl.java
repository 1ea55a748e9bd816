package dev.headroom.proxy.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.internal.tcnative.Buffer;
import io.netty.internal.tcnative.Library;
import io.netty.internal.tcnative.SSL;
import io.netty.util.internal.NativeLibraryLoader;
import io.netty.util.internal.PlatformDependent;
import java.util.Locale;
import javax.net.ssl.SSLException;

/** The native library, which is loaded by the first connection or setting that needs it. */
final class BoringSsl {
    interface PemParser {
        long parse(long bio) throws Exception;
    }

    private static boolean loaded;

    private BoringSsl() {}

    static synchronized void load() throws SSLException {
        if (loaded) {
            return;
        }
        String platform = PlatformDependent.normalizedOs() + "_" + PlatformDependent.normalizedArch();
        try {
            NativeLibraryLoader.load("netty_tcnative_" + platform, SSL.class.getClassLoader());
            Library.initialize("provided", null);
        } catch (Exception | LinkageError e) {
            throw new SSLException("BoringSSL cannot be loaded on " + platform + ": " + e.getMessage(), e);
        }
        loaded = true;
    }

    /** Where index 0 of a direct buffer is. */
    static long address(ByteBuf buffer) {
        return buffer.hasMemoryAddress()
                ? buffer.memoryAddress()
                : Buffer.address(buffer.internalNioBuffer(0, buffer.capacity()).slice());
    }

    static long parse(String pem, PemParser parser) throws Exception {
        ByteBuf bytes = Unpooled.directBuffer(pem.length() + 1).writeBytes(pem.getBytes(ISO_8859_1));
        long bio = SSL.newMemBIO();
        try {
            SSL.bioWrite(bio, address(bytes), bytes.readableBytes());
            return parser.parse(bio);
        } finally {
            SSL.freeBIO(bio);
            bytes.release();
        }
    }

    /** Empties this thread's queue of errors, and returns the first in words, such as "no shared cipher". */
    static String takeError() {
        String error = SSL.getLastError();
        SSL.clearError();
        return error.substring(error.lastIndexOf(':') + 1).replace('_', ' ').toLowerCase(Locale.ROOT);
    }
}
