package dev.headroom.proxy.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.headroom.sql.Sql;
import dev.headroom.wire.ErrorResponse;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A session that stands still between two transactions, while another process decides whether to take it. It is used on
 * its client's loop.
 */
public final class DepartingSession {
    /** A client with more than this stays, since copying it would hold up its loop. */
    private static final int MOST_STATEMENT_BYTES = 16 << 20;

    private static final int MOST_INPUT_BYTES = 1 << 20;

    private final Session session;

    private DepartingSession(Session session) {
        this.session = session;
    }

    /** A copy of a client's state as it is, whatever the client is doing. Null if it has no session. */
    public static @Nullable SessionSnapshot sample(ClientConnection connection) {
        return connection.handler() instanceof Session session && isSmallEnough(session)
                ? SessionSnapshot.of(session)
                : null;
    }

    /**
     * Returns null unless all of the client's state is in the pooler, and no part of a request has been dealt with.
     * Otherwise the caller has to give the connection another handler.
     *
     * @param evenIfWaiting takes a request out of its queue, to wait again in the other process
     */
    public static @Nullable DepartingSession hold(ClientConnection connection, boolean evenIfWaiting) {
        if (!connection.link.isHere() || !(connection.handler() instanceof Session session)) {
            return null;
        }
        boolean free = (session.phase() == ClientPhase.IDLE
                        || (evenIfWaiting && session.phase().isWaiting()))
                && session.lease() == null
                && session.isAtRest()
                && session.local.isIdle()
                && !session.message.isStreaming()
                && session.batching.repeated == null
                && session.cancels.heldBack() == 0
                && !connection.isDraining()
                && !connection.link.hasInputEnded()
                && isSmallEnough(session);
        Subscriptions subscriptions = session.state.subscriptions;
        if (!free || (subscriptions != null && !subscriptions.hold(true))) {
            return null;
        }
        if (session.phase().isWaiting()) {
            session.acquisition.stopWaiting();
        }
        return new DepartingSession(session);
    }

    private static boolean isSmallEnough(Session session) {
        return session.state.statements.bytes() <= MOST_STATEMENT_BYTES
                && session.link.input().readableBytes() <= MOST_INPUT_BYTES;
    }

    public SessionSnapshot snapshot() {
        return SessionSnapshot.of(session);
    }

    /**
     * Sends a marker, which both processes' listeners get at the same place among the notifications. Those before it are
     * this process's to deliver, and are given to {@code then}, raw. There is no way back once it has been called.
     */
    public void endNotifications(String marker, Consumer<String> then) {
        Subscriptions subscriptions = session.state.subscriptions;
        if (subscriptions == null) {
            then.accept("");
            return;
        }
        SharedListener listener = subscriptions.listener();
        Subscriber atMarker = new Subscriber() {
            @Override
            public void offer(Subscriptions.Shared notification) {
                subscriptions.stop();
                listener.retain(this, Set.of());
                session.link.execute(() -> {
                    ByteBuf held = Unpooled.buffer();
                    subscriptions.writeHeld(held);
                    then.accept(held.toString(ISO_8859_1));
                    held.release();
                });
            }

            @Override
            public void lose(ErrorResponse fatal) {
                // The client's own subscriptions close it.
            }
        };
        listener.listenAtOnce(atMarker, Set.of(marker), "NOTIFY " + Sql.identifier(marker), listening -> {});
    }

    /** The session goes on here. */
    public void resume() {
        session.connection.handOver(session);
        session.connection.lookAgainWithin(0);
        if (session.state.subscriptions != null) {
            session.state.subscriptions.hold(false);
        }
        session.writable();
        if (session.connection.isDraining()) {
            session.shuttingDown(Shutdown.DRAIN);
        }
    }

    /** The other process has it. The link is left open, and is the caller's. */
    public void leave() {
        session.connection.moveOut();
        session.close(null);
    }
}
