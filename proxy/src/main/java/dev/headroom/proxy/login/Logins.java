package dev.headroom.proxy.login;

import static java.util.Objects.requireNonNull;

import dev.headroom.proxy.io.Acceptor;
import dev.headroom.proxy.io.Link;
import dev.headroom.proxy.io.LiveConfig;
import dev.headroom.proxy.io.Loops;
import dev.headroom.proxy.io.Workers;
import dev.headroom.proxy.pool.RegisteredTenants;
import dev.headroom.proxy.pool.Tenants;
import dev.headroom.proxy.server.Dialer;
import dev.headroom.proxy.server.Keyring;
import dev.headroom.proxy.session.ClientConnection;
import dev.headroom.proxy.session.Clients;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Takes new connections, and holds what their logins share. It belongs to the first loop, except as noted. */
public final class Logins implements Acceptor {
    /** Room for connections that have not said who they are, however few clients are allowed. */
    private static final int MIN_UNIDENTIFIED = 1024;

    /** Takes over a client that has asked for the console and proved who it is. */
    public interface ConsoleOpener {
        /** {@code ownUser} says that it is the user pgbouncer, from a process of the proxy's own user on this machine */
        void open(ClientConnection connection, boolean ownUser);
    }

    /** Finds the client that a cancel request is for, in this process or in one that it has replaced. */
    public interface Cancels {
        /** Runs {@code done}, on any thread, once the request can have no further effect. */
        void cancel(byte[] key, Runnable done);
    }

    /** Clients that could not prove who they are. Any thread may read it. */
    public final LongAdder failures = new LongAdder();

    final LiveConfig config;
    final Workers workers;
    final Keyring keyring;

    final RegisteredTenants registry;
    final Clients clients;
    public final KnownRoutes routes = new KnownRoutes();
    final AuthQueries authQueries;
    /** Under md5 a user with a verifier is asked for SCRAM. Once there are such, so is a user who does not exist. */
    boolean hasSeenVerifier;

    final Tenants tenants;
    private final Set<Handshake> unidentified = new LinkedHashSet<>();
    private volatile boolean hasUnidentified;
    private volatile @Nullable ConsoleOpener console;
    private volatile @Nullable Cancels cancels;

    public Logins(LiveConfig config, Loops loops, Dialer dialer, Tenants tenants, Clients clients) {
        this.config = config;
        this.tenants = tenants;
        this.clients = clients;
        workers = loops.workers();
        keyring = dialer.keyring;

        registry = tenants.registry;
        authQueries = new AuthQueries(config, loops.get(0), tenants, clients);
    }

    /** Call it before listening. */
    public void setConsole(ConsoleOpener opener) {
        console = opener;
    }

    /** Call it before listening. */
    public void setCancels(Cancels routing) {
        cancels = routing;
    }

    Cancels cancels() {
        return requireNonNull(cancels);
    }

    ConsoleOpener console() {
        return requireNonNull(console);
    }

    /** Silent connections could use up the descriptors that backends need, so the oldest makes way. */
    @Override
    public void accept(Link link) {
        Handshake handshake = new Handshake(this, link);
        unidentified.add(handshake);
        hasUnidentified = true;
        link.setReader(handshake);
        if (unidentified.size() > Math.max(MIN_UNIDENTIFIED, config.get().maxClients())
                || unidentified.size() + clients.all().size() > clients.descriptors.sockets()) {
            unidentified.iterator().next().makeWay();
        }
    }

    /** The process has fewer descriptors than that limit assumes. The younger half may yet be honest clients. */
    @Override
    public void makeRoom() {
        unidentified.stream().limit(unidentified.size() / 2).toList().forEach(Handshake::makeWay);
    }

    void identified(Handshake handshake) {
        unidentified.remove(handshake);
        hasUnidentified = !unidentified.isEmpty();
    }

    /**
     * Whether there is no client outside the console, and none is on its way in. Any thread may ask.
     *
     * @param since when the process stopped accepting. A connection has {@link Clients#GRACE} from then to say who it is.
     */
    public boolean haveAllLeft(long since, long now) {
        // In this order, since a client is counted before it stops being unidentified.
        boolean arriving = hasUnidentified && now - since < Clients.GRACE.toNanos();
        return !arriving && clients.countOutsideConsole() == 0;
    }
}
