package dev.headroom.proxy.handover;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.headroom.proxy.handover.Message.Carrier;
import dev.headroom.proxy.handover.Message.Client;
import dev.headroom.proxy.handover.Message.Dismiss;
import dev.headroom.proxy.handover.Message.Go;
import dev.headroom.proxy.handover.Message.Signal;
import dev.headroom.proxy.io.Link;
import dev.headroom.proxy.io.SocketAddresses;
import dev.headroom.proxy.io.SocketAddresses.Relayed;
import dev.headroom.proxy.pool.Destination;
import dev.headroom.proxy.session.ClientConnection;
import dev.headroom.proxy.session.ClientHandler;
import dev.headroom.proxy.session.DepartingSession;
import dev.headroom.proxy.session.SessionSnapshot;
import dev.headroom.proxy.session.SocketStatus;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.SqlState;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One client's move, as the older process sees it. It stands in for the client's session meanwhile, on that client's loop.
 *
 * <p>The newer process has the socket from the start, but touches it only after {@link Go}, and this one never does once it
 * has sent that. So whichever of the two dies, no request runs twice, and until then the session can go on here.
 */
final class Departure implements ClientHandler {
    /** For the notification that divides those of the two processes. Giving up on it costs the client its connection. */
    static final long MARKER_PATIENCE = TimeUnit.SECONDS.toNanos(10);

    private static final long PATIENCE = TimeUnit.SECONDS.toNanos(1);

    private final ProxyParts parts;
    private final ClientConnection connection;
    private final Link link;
    private final DepartingSession session;
    private final Relays relays;

    /** Completes with whether the client has moved. */
    final CompletableFuture<Boolean> outcome = new CompletableFuture<>();

    private @Nullable Conversation offer;
    private @Nullable Future<?> deadline;
    private String marker = "";

    /** The session has lost notifications, unless the client moves. */
    private boolean committed;

    Departure(ProxyParts parts, ClientConnection connection, DepartingSession session, Relays relays) {
        this.parts = parts;
        this.connection = connection;
        this.session = session;
        this.relays = relays;
        link = connection.link;
    }

    /** Null if the configuration no longer has a place for it. */
    static @Nullable Client describe(ProxyParts parts, ClientConnection connection, SessionSnapshot snapshot) {
        Destination destination = connection.destination();
        if (destination == null) {
            return null;
        }
        SocketAddresses addresses = connection.link.addresses;
        Relayed relayed = addresses.relayed();
        Carrier carrier = relayed != null || addresses.isUnix() ? Carrier.UNIX_SOCKET : Carrier.TCP_SOCKET;
        if (connection.link.isEncrypted()) {
            carrier = Carrier.THIS_CONNECTION;
            relayed = new Relayed(
                    parts.name(),
                    (InetSocketAddress) addresses.remoteAddress(),
                    (InetSocketAddress) addresses.localAddress(),
                    connection.link.tlsInfo());
        }
        return new Client(
                connection.database,
                connection.user,
                connection.askedApplicationName(),
                connection.cancelKey(),
                destination.vouching(),
                parts.dialer().keyring.export(destination.login()),
                carrier,
                relayed,
                snapshot.channels().isEmpty() ? "" : "headroom_" + UUID.randomUUID(),
                snapshot);
    }

    void start(String successor) {
        connection.handOver(this);
        try {
            Client client = describe(parts, connection, session.snapshot());
            if (client == null) {
                stay();
                return;
            }
            marker = client.marker();
            offer = new Conversation(
                    parts.sockets().connect(link.loop(), successor, link.isEncrypted() ? -1 : link.descriptor()));
            offer.on(this::answered, this::stay).send(client);
            deadline = link.loop().scheduleCancellable(this::stay, PATIENCE);
        } catch (IOException e) {
            stay();
        } catch (RuntimeException e) {
            stay();
            throw e;
        }
    }

    private void answered(Message answer) {
        if (answer instanceof Dismiss dismiss) {
            close(ErrorResponse.fatal(dismiss.sqlState(), dismiss.message()));
        } else if (answer == Signal.YES
                && !committed
                && !link.hasInputEnded()
                && (link.isEncrypted() || link.canMove())) {
            committed = true;
            requireNonNull(deadline).cancel(false);
            deadline = link.loop().scheduleCancellable(this::stay, MARKER_PATIENCE);
            session.endNotifications(marker, this::go);
        } else {
            stay();
        }
    }

    private void go(String notifications) {
        if (outcome.isDone() || connection.hasLeft() || !link.isOpen()) {
            stay();
            return;
        }
        Conversation accepted = requireNonNull(offer);
        requireNonNull(deadline).cancel(false);
        if (link.isEncrypted()) {
            accepted.send(new Go("", notifications));
            relays.start(link, accepted.detach());
        } else {
            String input = link.input().toString(ISO_8859_1);

            link.abort();
            accepted.send(new Go(input, notifications));
            relays.finish(accepted.detach());
        }
        // Only now, since the process ends when it has neither clients nor anything to relay.
        session.leave();
        outcome.complete(true);
    }

    private void stay() {
        if (outcome.isDone()) {
            return;
        }
        if (offer != null) {
            offer.end();
        }
        if (deadline != null) {
            deadline.cancel(false);
        }
        session.resume();
        if (committed) {
            connection
                    .handler()
                    .close(ErrorResponse.fatal(SqlState.ADMIN_SHUTDOWN, "the pooler's restart was cut short"));
        }
        outcome.complete(false);
    }

    /** Its last request may be in the input, and has to run. */
    @Override
    public boolean outlastsInput() {
        return !outcome.isDone();
    }

    @Override
    public void close(@Nullable ErrorResponse reason) {
        if (!outcome.isDone()) {
            stay();
            connection.handler().close(reason);
        }
    }

    @Override
    public SocketStatus status(long now) {
        return SocketStatus.alone(SocketStatus.State.IDLE, now, 0, connection.askedApplicationName());
    }
}
