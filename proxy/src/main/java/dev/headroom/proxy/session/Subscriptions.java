package dev.headroom.proxy.session;

import dev.headroom.proxy.io.MemoryUse.Part;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.Notification;
import dev.headroom.wire.SqlState;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The channels that the shared listener hears for one client. As in PostgreSQL, notifications wait until the client is
 * between transactions. A session with subscriptions stays on its loop, which keeps them in order.
 */
final class Subscriptions implements Subscriber {
    private static final int MAX_WAITING_BYTES = 16 << 20;
    private static final int BYTES_PER_NOTIFICATION = 128;
    private static final int BYTES_PER_CHANNEL = 400;

    /** Each client gets its own copy, and a turn's output is held until its end, for thousands of clients at once. */
    private static final int BYTES_PER_TURN = 8 * 1024;

    /** One notification, kept once for this many clients. */
    record Shared(Notification notification, int subscribers) {
        int size() {
            return BYTES_PER_NOTIFICATION + notification.payload().length();
        }

        int sizeForEach() {
            return Long.BYTES + size() / subscribers;
        }
    }

    private final Session session;
    private final SharedListener listener;
    private final Set<String> channels = new HashSet<>();
    private final ArrayDeque<Shared> arriving = new ArrayDeque<>();
    private final ArrayDeque<Shared> waiting = new ArrayDeque<>();
    private long waitingBytes;
    private long ownBytes;
    private boolean scheduled;

    /** Its client is on its way to another process, and must be sent nothing. */
    private boolean held;

    /** The other process hears the rest. This belongs to the listener's loop. */
    private boolean stopped;

    private @Nullable ErrorResponse lost;

    private Subscriptions(Session session, SharedListener listener) {
        this.session = session;
        this.listener = listener;
    }

    static Subscriptions of(Session session, SharedListener listener) {
        if (session.state.subscriptions == null) {
            session.state.subscriptions = new Subscriptions(session, listener);
        }
        return session.state.subscriptions;
    }

    SharedListener listener() {
        return listener;
    }

    Set<String> channels() {
        return channels;
    }

    void add(Set<String> added) {
        channels.addAll(added);
        if (lost != null) {
            lose(lost);
        }
    }

    void retain(Set<String> kept) {
        if (channels.retainAll(kept) || channels.isEmpty()) {
            listener.retain(this, Set.copyOf(channels));
        }
        if (channels.isEmpty() && session.state.subscriptions == this) {
            session.state.subscriptions = null;
            count();
        }
    }

    void clear() {
        retain(Set.of());
    }

    /** Called on the listener's loop. A burst costs one task for each client, and not one for each notification too. */
    @Override
    public void offer(Shared notification) {
        if (stopped) {
            return;
        }
        boolean first;
        synchronized (arriving) {
            first = arriving.isEmpty();
            arriving.add(notification);
        }
        if (first) {
            session.link.execute(this::takeArrivals);
        }
    }

    private void takeArrivals() {
        synchronized (arriving) {
            for (Shared next = arriving.poll(); next != null; next = arriving.poll()) {
                if (session.state.subscriptions == this) {
                    waiting.add(next);
                    waitingBytes += next.size();
                    ownBytes += next.sizeForEach();
                }
            }
        }
        if (session.state.subscriptions != this) {
            return;
        }
        deliver();
        if (waitingBytes > MAX_WAITING_BYTES) {
            session.close(ErrorResponse.fatal(
                    SqlState.PROGRAM_LIMIT_EXCEEDED,
                    "more than %d MB of notifications are waiting for this client".formatted(MAX_WAITING_BYTES >> 20)));
        }
    }

    /** Called on the listener's loop. The client would miss notifications, so it ends as on a connection of its own. */
    @Override
    public void lose(ErrorResponse fatal) {
        session.link.execute(() -> {
            // Its first channels may still be on their way here.
            lost = fatal;
            if (session.state.subscriptions == this && !channels.isEmpty()) {
                session.close(fatal);
            }
        });
    }

    void deliver() {
        if (!held && session.isAtRest() && session.link.isWritable()) {
            write(BYTES_PER_TURN);
            if (!waiting.isEmpty() && !scheduled) {
                scheduled = true;
                session.link.loop().schedule(this::deliverMore, 0);
            }
        }
        count();
    }

    /** Whether none is waiting, and none will be delivered until it is let go. */
    boolean hold(boolean on) {
        held = on && waiting.isEmpty();
        return held;
    }

    /** Called on the listener's loop. */
    void stop() {
        stopped = true;
    }

    /** The messages for those that came while it was held. */
    void writeHeld(ByteBuf out) {
        takeArrivals();
        waiting.stream()
                .map(Shared::notification)
                .filter(next -> channels.contains(next.channel()))
                .forEach(next -> next.write(out));
    }

    private void deliverMore() {
        scheduled = false;
        if (session.state.subscriptions == this) {
            deliver();
        }
    }

    void deliverNow() {
        write(Long.MAX_VALUE);
        count();
    }

    private void write(long bytes) {
        long start = session.link.bytesSent();
        while (!waiting.isEmpty() && session.link.bytesSent() - start < bytes) {
            Shared next = waiting.remove();
            waitingBytes -= next.size();
            ownBytes -= next.sizeForEach();
            if (channels.contains(next.notification.channel())) {
                next.notification.write(session.link.out());
            }
        }
    }

    private void count() {
        long bytes = session.state.subscriptions == null ? 0 : ownBytes + (long) BYTES_PER_CHANNEL * channels.size();
        session.link.memoryUse().set(Part.NOTIFICATIONS, bytes);
    }
}
