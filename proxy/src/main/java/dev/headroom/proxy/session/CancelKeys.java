package dev.headroom.proxy.session;

import dev.headroom.proxy.server.PeerCancels;
import dev.headroom.wire.StartupPacket;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** The keys by which a CancelRequest finds a client. Thread-safe. */
final class CancelKeys {
    /** Above any real process id, so that pg_terminate_backend with a client's number can hit nobody. */
    private static final int FIRST_NUMBER = 1 << 30;

    private static final int SHORT_SECRET = 4;
    private static final int LONG_SECRET = 32;

    @SuppressWarnings("ArrayRecordComponent") // Never compared as a record.
    private record Entry(ClientConnection client, byte[] key) {}

    private final Map<Integer, Entry> byNumber = new ConcurrentHashMap<>();
    private final Map<Long, Entry> byKey = new ConcurrentHashMap<>();
    private final AtomicInteger arrivals = new AtomicInteger();
    private final SecureRandom random = new SecureRandom();
    private final IntSupplier peerId;

    CancelKeys(IntSupplier peerId) {
        this.peerId = peerId;
    }

    /** What a client takes for its backend's process id, unless there are peers. */
    int nextNumber() {
        int number;
        do {
            number = FIRST_NUMBER | (arrivals.incrementAndGet() & (FIRST_NUMBER - 1));
        } while (byNumber.containsKey(number));
        return number;
    }

    /** Returns the body of the client's BackendKeyData. */
    byte[] add(ClientConnection client, int protocolVersion) {
        int number = client.number;
        byte[] key =
                new byte[Integer.BYTES + (protocolVersion >= StartupPacket.PROTOCOL_3_2 ? LONG_SECRET : SHORT_SECRET)];
        Entry entry = new Entry(client, key);
        do {
            random.nextBytes(key);
            ByteBuffer.wrap(key).putInt(number);
            PeerCancels.stamp(key, peerId.getAsInt());
        } while (byKey.putIfAbsent(head(key), entry) != null);
        byNumber.put(number, entry);
        return key;
    }

    /** A key that an older process issued. */
    void adopt(ClientConnection client, byte[] key) {
        Entry entry = new Entry(client, key);
        if (key.length >= Long.BYTES && byKey.putIfAbsent(head(key), entry) == null) {
            byNumber.put(client.number, entry);
        }
    }

    byte[] keyOf(int number) {
        Entry entry = byNumber.get(number);
        return entry == null ? new byte[0] : entry.key;
    }

    void remove(int number) {
        Entry entry = byNumber.remove(number);
        if (entry != null) {
            byKey.remove(head(entry.key));
        }
    }

    @Nullable
    ClientConnection find(byte[] key) {
        Entry entry = key.length >= Long.BYTES ? byKey.get(head(key)) : null;
        return entry != null && MessageDigest.isEqual(entry.key, key) ? entry.client : null;
    }

    private static long head(byte[] key) {
        return ByteBuffer.wrap(key).getLong();
    }
}
