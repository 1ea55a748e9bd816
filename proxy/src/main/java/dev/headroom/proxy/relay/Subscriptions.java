package dev.headroom.proxy.relay;

import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.SqlState;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The channels that the shared listener hears for one client. As in PostgreSQL, notifications wait until the client is
 * between transactions. A session with subscriptions stays on its loop, which keeps them in order.
 */
final class Subscriptions {
    private static final int MAX_WAITING_BYTES = 16 << 20;
    private static final int BYTES_PER_NOTIFICATION = 128;

    private final Session session;
    private final Listener listener;
    private final Set<String> channels = new HashSet<>();
    private final ArrayDeque<Notification> waiting = new ArrayDeque<>();
    private int waitingBytes;
    private @Nullable ErrorResponse lost;

    private Subscriptions(Session session, Listener listener) {
        this.session = session;
        this.listener = listener;
    }

    static Subscriptions of(Session session, Listener listener) {
        if (session.subscriptions == null) {
            session.subscriptions = new Subscriptions(session, listener);
        }
        return session.subscriptions;
    }

    Listener listener() {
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
        if (channels.isEmpty() && session.subscriptions == this) {
            session.subscriptions = null;
        }
    }

    void clear() {
        retain(Set.of());
    }

    /** Called on the listener's loop. */
    void offer(Notification notification) {
        session.link.execute(() -> {
            if (session.subscriptions != this) {
                return;
            }
            waiting.add(notification);
            waitingBytes += size(notification);
            deliver();
            if (waitingBytes > MAX_WAITING_BYTES) {
                session.close(ErrorResponse.fatal(
                        SqlState.PROGRAM_LIMIT_EXCEEDED,
                        "more than %d MB of notifications are waiting for this client"
                                .formatted(MAX_WAITING_BYTES >> 20)));
            }
        });
    }

    /** Called on the listener's loop. The client would miss notifications, so it ends as on a connection of its own. */
    void lose(ErrorResponse fatal) {
        session.link.execute(() -> {
            // Its first channels may still be on their way here.
            lost = fatal;
            if (session.subscriptions == this && !channels.isEmpty()) {
                session.close(fatal);
            }
        });
    }

    void deliver() {
        if (session.isAtRest() && session.link.isWritable()) {
            deliverNow();
        }
    }

    void deliverNow() {
        for (Notification next = waiting.poll(); next != null; next = waiting.poll()) {
            waitingBytes -= size(next);
            if (channels.contains(next.channel())) {
                next.write(session.link.out());
            }
        }
    }

    private static int size(Notification notification) {
        return BYTES_PER_NOTIFICATION + notification.payload().length();
    }
}
