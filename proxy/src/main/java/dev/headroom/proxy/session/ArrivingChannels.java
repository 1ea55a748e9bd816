package dev.headroom.proxy.session;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.Refusal;
import dev.headroom.proxy.config.PoolMode;
import dev.headroom.proxy.io.Loop;
import dev.headroom.proxy.pool.BackendWait;
import dev.headroom.proxy.pool.Destination;
import dev.headroom.proxy.pool.PooledConnection;
import dev.headroom.proxy.pool.ServerPool;
import dev.headroom.wire.ErrorResponse;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Listens for a client that is still an older process's. Notifications before the marker are that process's to deliver.
 * Those after it are kept until the client's session is here, so none is lost or doubled.
 */
final class ArrivingChannels implements Subscriber, BackendWait.Listener {
    private final Destination destination;
    private final Loop loop;
    private final Set<String> channels;
    private final String marker;

    /** Completes, on any thread, with whether the marker can be sent. */
    final CompletableFuture<Boolean> listening = new CompletableFuture<>();

    /** Completes, on any thread, with whether the marker has come. */
    final CompletableFuture<Boolean> marked = new CompletableFuture<>();

    // These belong to the client's loop.
    private @Nullable BackendWait wait;
    private @Nullable SharedListener listener;

    // These belong to the listener's loop.
    private final List<Subscriptions.Shared> kept = new ArrayList<>();
    private @Nullable ErrorResponse lost;

    ArrivingChannels(Destination destination, Loop loop, Set<String> channels, String marker) {
        this.destination = destination;
        this.loop = loop;
        this.channels = channels;
        this.marker = marker;
    }

    void start() {
        ServerPool server = destination.server();
        SharedListener running = TenantState.of(server.tenant).listener.get();
        if (running != null) {
            join(running);
        } else if (server.pool().limits().size() > 1 && destination.route().mode() != PoolMode.SESSION) {
            wait = BackendWait.start(
                    destination, Lane.WRITE, loop, destination.deadline(System.nanoTime()), null, this);
        } else {
            listening.complete(false);
        }
    }

    @Override
    public void acquired(PooledConnection pooled) {
        wait = null;
        Backend backend = (Backend) pooled;
        SharedListener own = new SharedListener(backend);
        SharedListener running = backend.shared.listener.compareAndExchange(null, own);
        if (running == null) {
            own.start();
        } else {
            backend.release();
        }
        join(requireNonNullElse(running, own));
    }

    @Override
    public void refused(Refusal.Kind kind, ErrorResponse error) {
        wait = null;
        listening.complete(false);
    }

    private void join(SharedListener running) {
        listener = running;
        Set<String> all = new HashSet<>(channels);
        all.add(marker);
        running.listenAtOnce(this, all, "", listening::complete);
    }

    @Override
    public void offer(Subscriptions.Shared notification) {
        if (notification.notification().channel().equals(marker)) {
            marked.complete(true);
        } else if (marked.isDone()) {
            kept.add(notification);
        }
    }

    @Override
    public void lose(ErrorResponse fatal) {
        lost = fatal;
        marked.complete(false);
    }

    /** Called once the marker has come. */
    void passTo(Session session) {
        SharedListener running = requireNonNull(listener);
        Subscriptions subscriptions = Subscriptions.of(session, running);
        subscriptions.add(channels);
        running.replace(this, subscriptions, channels, () -> {
            kept.forEach(subscriptions::offer);
            if (lost != null) {
                subscriptions.lose(lost);
            }
        });
    }

    /** The client is not coming. */
    void stop() {
        if (wait != null) {
            wait.withdraw();
        }
        if (listener != null) {
            listener.retain(this, Set.of());
        }
    }
}
