package dev.headroom.proxy.relay;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** The keys by which a CancelRequest finds a client. Thread-safe. */
final class Sessions {
    /** Above any real process id, so that pg_terminate_backend with a client's number can hit nobody. */
    private static final int FIRST_NUMBER = 1 << 30;

    @SuppressWarnings("ArrayRecordComponent") // Never compared as a record.
    private record Entry(Session session, byte[] key) {}

    private final Map<Integer, Entry> byNumber = new ConcurrentHashMap<>();
    private final AtomicInteger arrivals = new AtomicInteger();
    private final SecureRandom random = new SecureRandom();

    /** What a client takes for its backend's process id. */
    int nextNumber() {
        int number;
        do {
            number = FIRST_NUMBER | (arrivals.incrementAndGet() & (FIRST_NUMBER - 1));
        } while (byNumber.containsKey(number));
        return number;
    }

    /** Returns the body of the session's BackendKeyData. */
    byte[] add(Session session, int number, int secretLength) {
        byte[] key = new byte[Integer.BYTES + secretLength];
        random.nextBytes(key);
        ByteBuffer.wrap(key).putInt(number);
        byNumber.put(number, new Entry(session, key));
        return key;
    }

    void remove(int number) {
        byNumber.remove(number);
    }

    /** Runs {@code done}, on any thread, once the cancel can have no further effect. */
    void cancel(byte[] key, Runnable done) {
        Entry entry =
                key.length > Integer.BYTES ? byNumber.get(ByteBuffer.wrap(key).getInt()) : null;
        if (entry != null && MessageDigest.isEqual(entry.key, key)) {
            entry.session.link.execute(() -> entry.session.cancel(done));
        } else {
            done.run();
        }
    }
}
