package dev.headroom.proxy.handover;

import dev.headroom.core.admission.CloseReason;
import dev.headroom.proxy.pool.ServerPool;
import dev.headroom.proxy.session.ClientConnection;
import dev.headroom.proxy.session.DepartingSession;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.SqlState;
import java.util.ArrayDeque;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Asks this process's clients to move, a few at a time, so that the newer process takes on the load while its code is
 * compiled and its pools grow. A client that has been asked moves when it is next between transactions. It belongs to the
 * first loop.
 */
final class Departures {
    static final long TICK = TimeUnit.MILLISECONDS.toNanos(10);

    /** All are asked within this time, and ever faster, since the first few make both JVMs compile their code again. */
    private static final long FIRST_ROUND = TimeUnit.SECONDS.toNanos(15);

    private static final long LONGEST_GAP = TimeUnit.MILLISECONDS.toNanos(40);

    private static final int MOST_UNDER_WAY = 4;
    private static final long ROUND_INTERVAL = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long PAUSE_AFTER_REFUSAL = TimeUnit.SECONDS.toNanos(1);

    private static final long UNUSED = TimeUnit.MILLISECONDS.toNanos(200);

    private final ProxyParts parts;
    private final Relays relays;
    private final ArrayDeque<ClientConnection> round = new ArrayDeque<>();
    private long startedAt;
    private long asked;
    private int mostClients = 1;
    private long roundBeganAt = System.nanoTime() - ROUND_INTERVAL;

    // Any loop uses these.
    private final AtomicInteger underWay = new AtomicInteger();
    private final AtomicInteger moved = new AtomicInteger();
    private final Set<ClientConnection> resting = ConcurrentHashMap.newKeySet();
    private volatile long movedAt = System.nanoTime();
    private volatile @Nullable String successor;

    Departures(ProxyParts parts, Relays relays) {
        this.parts = parts;
        this.relays = relays;
    }

    /** Null keeps them here. */
    void sendTo(@Nullable String name) {
        successor = name;
        asked = 0;
        round.clear();
    }

    int moved() {
        return moved.get();
    }

    /** Returns the time until the next. */
    long tick(long now) {
        if (round.isEmpty() && now - roundBeganAt >= ROUND_INTERVAL) {
            roundBeganAt = now;
            round.addAll(parts.clients().all());
            mostClients = Math.max(mostClients, round.size());
        }
        startedAt = asked == 0 ? now : startedAt;
        double progress = (double) (now - startedAt) / FIRST_ROUND;
        double due = 1 + (double) (now - startedAt) / LONGEST_GAP + mostClients * progress * progress;
        int most = 4 + mostClients / 200;
        for (int i = 0; i < most && asked < due && !round.isEmpty() && underWay.get() < MOST_UNDER_WAY; i++) {
            asked++;
            ClientConnection client = round.remove();
            client.link.execute(() -> ask(client));
        }
        if (now - movedAt < TimeUnit.SECONDS.toNanos(1)) {
            parts.tenants().pools().forEach(server -> closeUnused(server, now));
        }
        return round.isEmpty() ? ROUND_INTERVAL / 4 : TICK;
    }

    /** The pools shrink with the number of clients, since the newer process may need the room on the server. */
    private void closeUnused(ServerPool server, long now) {
        long share =
                (long) server.pool().limits().size() * parts.clients().all().size() / mostClients;
        if (server.ids.size() > share + 1) {
            server.pool().takeForCheck(UNUSED, 1, now).forEach(slot -> slot.discard(CloseReason.IDLE, now));
        }
    }

    private void ask(ClientConnection client) {
        if (client.hasLeft() || successor == null || resting.contains(client)) {
            return;
        }
        if (client.console) {
            closeConsole(client);
        } else {
            // A request that is still waiting a round later may find room in the other process.
            move(client, client.whenAtRest(() -> move(client, false)));
        }
    }

    /** A command there would miss the newer process. Called on the console's loop. */
    static void closeConsole(ClientConnection console) {
        if (!console.hasLeft()) {
            console.handler()
                    .close(ErrorResponse.fatal(
                            SqlState.ADMIN_SHUTDOWN, "another process has taken over: connect again"));
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It cannot fail.
    private void move(ClientConnection client, boolean evenIfWaiting) {
        String to = successor;
        if (to == null) {
            client.whenAtRest(null);
            return;
        }
        DepartingSession session = resting.contains(client) ? null : DepartingSession.hold(client, evenIfWaiting);
        if (session == null) {
            return;
        }
        underWay.incrementAndGet();
        Departure departure = new Departure(parts, client, session, relays);
        departure.outcome.thenAccept(gone -> {
            underWay.decrementAndGet();
            if (gone) {
                moved.incrementAndGet();
                movedAt = System.nanoTime();
            } else {
                resting.add(client);
                client.link.loop().schedule(() -> resting.remove(client), PAUSE_AFTER_REFUSAL);
            }
        });
        departure.start(to);
    }
}
