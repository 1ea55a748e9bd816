package dev.headroom.proxy.relay;

import dev.headroom.wire.ProtocolException;
import dev.headroom.wire.SqlState;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** All clients: their count, and the keys by which a CancelRequest finds one. Thread-safe. */
final class Sessions {
    /** Above any real process id, so that pg_terminate_backend with a client's number can hit nobody. */
    private static final int FIRST_NUMBER = 1 << 30;

    @SuppressWarnings("ArrayRecordComponent") // Never compared as a record.
    private record Entry(Session session, byte[] key) {}

    private final Map<Integer, Entry> byNumber = new ConcurrentHashMap<>();
    private final AtomicInteger seats = new AtomicInteger();
    private final AtomicInteger arrivals = new AtomicInteger();
    private final SecureRandom random = new SecureRandom();

    void takeSeat(int limit) {
        if (seats.incrementAndGet() > limit) {
            leaveSeat();
            throw new ProtocolException(
                    SqlState.TOO_MANY_CONNECTIONS,
                    "no more than %d clients are allowed (proxy.max_clients)".formatted(limit));
        }
    }

    void leaveSeat() {
        seats.decrementAndGet();
    }

    int count() {
        return seats.get();
    }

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
        leaveSeat();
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

    /** Runs an action for each session, on its own loop. */
    void forEach(Consumer<Session> action) {
        byNumber.values().forEach(entry -> entry.session.link.execute(() -> action.accept(entry.session)));
    }
}
