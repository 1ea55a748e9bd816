package dev.headroom.proxy.admin;

import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.io.Loops;
import dev.headroom.proxy.login.Logins;
import dev.headroom.proxy.pool.Tenants;
import dev.headroom.proxy.session.Clients;
import dev.headroom.proxy.session.Shutdown;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes the proxy through a {@link Shutdown}. A less patient one can overtake it at any time. Thread-safe. */
public final class ShutdownSequence {

    /** What a hand-over adds to a shutdown. */
    public interface Participant {
        /** The first shutdown has begun. */
        void stopping();

        /** Whether the event loops have work left, though the pools are closed. */
        boolean keepsLoopsBusy();
    }

    private static final Logger LOG = LoggerFactory.getLogger(ShutdownSequence.class);
    private static final Duration DRAIN_DEADLINE = Duration.ofSeconds(10);
    private static final Duration HANG_UP_DEADLINE = Duration.ofSeconds(2);
    private static final Duration POLL = Duration.ofMillis(4);

    private final Supplier<ProxyConfig> config;
    private final Loops loops;
    private final Tenants tenants;
    private final Clients clients;
    private final Logins logins;
    private final Controls controls;
    private final Housekeeping housekeeping;

    private final Lifecycle lifecycle;
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private volatile boolean begun;
    private volatile @Nullable Participant participant;
    private volatile @Nullable Shutdown form;
    private volatile long formSince;

    ShutdownSequence(
            Supplier<ProxyConfig> config,
            Loops loops,
            Tenants tenants,
            Clients clients,
            Logins logins,
            Controls controls,
            Housekeeping housekeeping,
            Lifecycle lifecycle) {
        this.config = config;
        this.loops = loops;
        this.tenants = tenants;
        this.clients = clients;
        this.logins = logins;
        this.controls = controls;
        this.housekeeping = housekeeping;

        this.lifecycle = lifecycle;
    }

    /** Returns once no new client can come. */
    public synchronized void begin(Shutdown next) {
        Shutdown before = form;
        if ((before != null && before.compareTo(next) >= 0) || ended.isDone()) {
            return;
        }
        if (before == null) {
            begun = true;
            lifecycle.stopping();
            // First, or a client that is sent away could reconnect to this process and not to its successor.
            loops.listeners.stop();
            if (participant != null) {
                participant.stopping();
            }
        }
        formSince = System.nanoTime();
        form = next;
        if (next == Shutdown.WAIT_FOR_SERVERS) {
            controls.pause(Scope.ALL);
        }
        clients.shutDown(next);
        if (before == null) {
            new Thread(this::finish, "headroom-exit").start();
        }
    }

    public void include(Participant handOver) {
        participant = handOver;
    }

    public boolean hasBegun() {
        return begun;
    }

    /** Completes when every socket is closed and the event loops have stopped. */
    public CompletableFuture<Void> ended() {
        return ended.copy();
    }

    private void finish() {
        await(this::isTime);
        // A shutdown that begins from now on must not reach for loops that are stopping.
        synchronized (this) {
            form = Shutdown.IMMEDIATE;
        }
        try {
            clients.closeAll();
            tenants.close();
            housekeeping.stop();
            long since = System.nanoTime();
            // Stopping a loop closes its sockets, before their clients have been told why.
            await(() -> (tenants.admission.connections() == 0 && clients.all().isEmpty())
                    || hasPassed(HANG_UP_DEADLINE, since));
            if (tenants.fleet != null) {
                tenants.fleet.close();
            }
            await(() -> participant == null || !participant.keepsLoopsBusy());
            loops.close();
        } catch (RuntimeException e) {
            LOG.error("Could not stop cleanly", e);
        } finally {
            ended.complete(null);
        }
    }

    private boolean isTime() {
        if (form == Shutdown.WAIT_FOR_SERVERS) {
            return tenants.admission.connections() == 0;
        }
        return form == Shutdown.IMMEDIATE
                || logins.haveAllLeft(formSince, System.nanoTime())
                || (form == Shutdown.DRAIN && hasPassed(drainDeadline(), formSince));
    }

    /** How long a drain waits for transactions. */
    public Duration drainDeadline() {
        Duration configured = config.get().process().shutdownTimeout();
        return configured.isZero() ? DRAIN_DEADLINE : configured;
    }

    private static boolean hasPassed(Duration patience, long since) {
        return System.nanoTime() - since >= patience.toNanos();
    }

    private static void await(BooleanSupplier done) {
        while (!done.getAsBoolean()) {
            LockSupport.parkNanos(POLL.toNanos());
        }
    }
}
