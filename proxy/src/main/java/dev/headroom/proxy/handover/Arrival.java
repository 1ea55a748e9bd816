package dev.headroom.proxy.handover;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.config.Route;
import dev.headroom.proxy.config.User;
import dev.headroom.proxy.handover.Message.Carrier;
import dev.headroom.proxy.handover.Message.Client;
import dev.headroom.proxy.handover.Message.Dismiss;
import dev.headroom.proxy.handover.Message.Go;
import dev.headroom.proxy.handover.Message.Signal;
import dev.headroom.proxy.io.Link;
import dev.headroom.proxy.io.LocalSockets;
import dev.headroom.proxy.pool.Destination;
import dev.headroom.proxy.session.ArrivingSession;
import dev.headroom.proxy.session.ClientConnection;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.ProtocolException;
import dev.headroom.wire.SqlState;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One client's move, as the newer process sees it. It belongs to the first loop. See {@link Departure}. */
final class Arrival {

    private final ProxyParts parts;
    private final Conversation offer;
    private final Client client;
    private int descriptor;
    private @Nullable ArrivingSession session;

    /** Completes once the client is here, or is not coming. */
    final CompletableFuture<Void> over = new CompletableFuture<>();

    Arrival(ProxyParts parts, Conversation offer, Client client, int descriptor) {
        this.parts = parts;
        this.offer = offer;
        this.client = client;
        this.descriptor = descriptor;
    }

    /** As after a reload, the client goes where this process's configuration sends it. */
    @SuppressWarnings("FutureReturnValueIgnored") // Both outcomes are dealt with.
    void start() {
        offer.on(this::received, this::giveUp);
        ProxyConfig config = parts.config().get();
        guarded(() -> {
            User user = client.vouching().userUnder(config.directory(), client.database());
            Route listed = parts.logins().routes.find(config.directory(), client.database(), user);
            if (listed != null) {
                prepare(config, user, listed);
                return;
            }
            parts.tenants()
                    .registry
                    .find(config.directory(), client.database(), user)
                    .whenComplete((route, problem) -> parts.loop()
                            .execute(
                                    problem != null
                                            ? this::giveUp
                                            : () -> guarded(() -> prepare(config, user, route))));
        });
    }

    private void guarded(Runnable step) {
        try {
            if (!over.isDone()) {
                step.run();
            }
        } catch (ProtocolException e) {
            offer.send(new Dismiss(e.response().code(), e.response().message()));
            giveUp();
        } catch (RuntimeException e) {
            giveUp();
            throw e;
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It cannot fail.
    private void prepare(ProxyConfig config, User user, @Nullable Route route) {
        if (route == null || config.directory().servesConsole(client.database())) {
            throw Destination.noSuchDatabase(client.database());
        }
        if (!parts.clients().expect(client.database(), client.user(), route)) {
            giveUp();
            return;
        }
        over.thenRun(parts.clients()::expectOneFewer);
        Destination destination = new Destination(
                parts.tenants(),
                config,
                client.database(),
                user,
                route,
                client.vouching().unproved());
        parts.dialer().keyring.adopt(destination.login(), client.secrets(), !route.forcedUser());
        session = new ArrivingSession(destination, client.session(), parts.loop(), client.marker());
        session.prepare()
                .thenAccept(ready -> parts.loop().execute(ready ? () -> offer.send(Signal.YES) : this::giveUp));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // As above.
    private void received(Message message) {
        ArrivingSession prepared = session;
        if (!(message instanceof Go go) || prepared == null) {
            giveUp();
            return;
        }
        Link link;
        if (client.carrier() == Carrier.THIS_CONNECTION) {
            link = offer.detach();
        } else {
            offer.end();
            link = parts.sockets().adopt(parts.loop(), descriptor, client.carrier() == Carrier.UNIX_SOCKET);
            descriptor = -1;
        }
        // Until it has a reader, the link keeps what comes.
        link.setReader(null);
        if (!go.input().isEmpty()) {
            link.unread(go.input().getBytes(ISO_8859_1), go.input().length());
        }
        if (!go.output().isEmpty()) {
            link.out().writeCharSequence(go.output(), ISO_8859_1);
        }
        CompletableFuture<Boolean> complete = prepared.whenComplete();
        if (!complete.isDone()) {
            parts.loop().schedule(() -> complete.complete(false), Departure.MARKER_PATIENCE);
        }
        complete.thenAccept(whole -> parts.loop().execute(() -> serve(prepared, link, whole)));
    }

    private void serve(ArrivingSession prepared, Link link, boolean whole) {
        if (client.relayed() != null) {
            link.addresses.standFor(client.relayed());
        }
        ClientConnection connection = prepared.start(
                parts.clients(), link, client.database(), client.user(), client.applicationName(), client.cancelKey());
        if (!whole) {
            connection
                    .handler()
                    .close(ErrorResponse.fatal(
                            SqlState.CONNECTION_FAILURE,
                            "notifications may have been lost during the pooler's restart"));
        }
        finish();
    }

    private void giveUp() {
        offer.end();
        if (session != null && !over.isDone()) {
            session.abandon();
        }
        finish();
    }

    private void finish() {
        if (descriptor >= 0) {
            LocalSockets.close(descriptor);
            descriptor = -1;
        }
        over.complete(null);
    }
}
