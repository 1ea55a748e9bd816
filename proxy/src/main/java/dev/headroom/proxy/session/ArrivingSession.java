package dev.headroom.proxy.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.headroom.proxy.io.Link;
import dev.headroom.proxy.io.Loop;
import dev.headroom.proxy.pool.Destination;
import dev.headroom.wire.Frames;
import dev.headroom.wire.StartupPacket;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The session of an older process's client, from that process's offer until it goes on here. It is used on one loop. */
public final class ArrivingSession {
    private final Destination destination;
    private final SessionSnapshot snapshot;
    private final @Nullable ArrivingChannels channels;

    /** @param marker the channel of the notification from which this process delivers them */
    public ArrivingSession(Destination destination, SessionSnapshot snapshot, Loop loop, String marker) {
        this.destination = destination;
        this.snapshot = snapshot;
        channels = snapshot.channels().isEmpty()
                ? null
                : new ArrivingChannels(destination, loop, snapshot.channels(), marker);
    }

    /** Completes, on any thread, with whether the session can go on here exactly as it was. */
    public CompletableFuture<Boolean> prepare() {
        if (channels == null || !snapshot.leadsTo(destination)) {
            return CompletableFuture.completedFuture(channels == null);
        }
        channels.start();
        return channels.listening;
    }

    /** Completes, on any thread, with whether it can {@link #start}, once the older process has let go. */
    public CompletableFuture<Boolean> whenComplete() {
        return channels == null ? CompletableFuture.completedFuture(true) : channels.marked;
    }

    /** The cancel key is raw. */
    public ClientConnection start(
            Clients clients, Link link, String database, String user, String applicationName, String cancelKey) {
        StartupPacket packet = new StartupPacket(
                StartupPacket.PROTOCOL_3,
                user,
                database,
                StartupPacket.Replication.NONE,
                Map.of(ApplicationName.SETTING, Frames.toRaw(applicationName)),
                List.of());
        ClientConnection connection = clients.adopt(link, packet, destination, cancelKey.getBytes(ISO_8859_1));
        try {
            Session session = snapshot.restore(connection, destination);
            if (channels != null) {
                channels.passTo(session);
            }
            if (clients.shutdown != null) {
                session.shuttingDown(clients.shutdown);
            }
        } catch (RuntimeException e) {
            abandon();
            connection.handOver(connection.handler());
            connection.handler().close(ClientHandler.explain(e));
        }
        return connection;
    }

    public void abandon() {
        if (channels != null) {
            channels.stop();
        }
    }
}
