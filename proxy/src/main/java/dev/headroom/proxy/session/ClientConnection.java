package dev.headroom.proxy.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.headroom.proxy.config.Directory;
import dev.headroom.proxy.config.LogOptions;
import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.io.Link;
import dev.headroom.proxy.io.LogText;
import dev.headroom.proxy.io.MemoryUse.Part;
import dev.headroom.proxy.io.SocketAddresses;
import dev.headroom.proxy.pool.Destination;
import dev.headroom.proxy.session.SocketStatus.State;
import dev.headroom.proxy.stats.DatabaseStats;
import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.Frames;
import dev.headroom.wire.ProtocolException;
import dev.headroom.wire.SqlState;
import dev.headroom.wire.StartupPacket;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A client's place under the limits on clients, from its startup packet until it leaves. Through it the console, the
 * clock and a shutdown reach the {@link ClientHandler}. It belongs to the client's loop, except as noted.
 */
public final class ClientConnection {
    /** A delay that never passes, and that can still be added to a time. */
    static final long NEVER = Long.MAX_VALUE / 4;

    private static final Logger LOG = LoggerFactory.getLogger(ClientConnection.class);

    public final Link link;
    public final long id;
    public final String database;
    public final String user;
    public final boolean console;
    /** What it takes for its backend's process id. Clients are numbered in order of arrival. */
    final int number;

    private final Clients clients;
    private final long connectedAt = System.nanoTime();
    private final int protocolVersion;
    private final String askedApplicationName;
    private ClientHandler handler = this::dismiss;
    private @Nullable DatabaseStats stats;
    private @Nullable String role;

    private boolean welcomed;
    private boolean left;
    private boolean moved;
    private boolean draining;
    private @Nullable Runnable whenAtRest;

    // Read by the clock's thread.
    private volatile @Nullable Destination destination;
    private volatile long dueAt = connectedAt + NEVER;

    ClientConnection(Clients clients, long id, Link link, StartupPacket packet) {
        this.clients = clients;
        this.link = link;
        this.id = id;
        number = clients.cancelKeys.nextNumber();
        database = packet.database();
        user = packet.user();
        protocolVersion = packet.version();
        askedApplicationName = packet.settings().getOrDefault(ApplicationName.SETTING, "");
        console = config().directory().servesConsole(database);
        link.memoryUse().set(Part.SETTINGS, SessionSettings.bytesOf(packet.settings()));
    }

    public ProxyConfig config() {
        return clients.config.get();
    }

    QueryTracking queryTracking() {
        return clients.queries;
    }

    boolean isShuttingDown(Shutdown form) {
        return clients.shutdown == form;
    }

    /** Whether it is to be closed between transactions. */
    boolean isDraining() {
        return draining || isShuttingDown(Shutdown.DRAIN);
    }

    /** Closes this client alone between transactions. */
    public void drain() {
        draining = true;
        handler.shuttingDown(Shutdown.DRAIN);
    }

    /** Has a task run after each of its requests, before the next is read. Null ends that. Returns whether there was one. */
    public boolean whenAtRest(@Nullable Runnable task) {
        boolean had = whenAtRest != null;
        whenAtRest = task;
        return had;
    }

    void mayBeAtRest() {
        if (whenAtRest != null) {
            link.loop().execute(whenAtRest);
        }
    }

    /** The next handler reads the client from now on. */
    public void handOver(ClientHandler next) {
        handler = next;
        link.setReader(next);
    }

    public ClientHandler handler() {
        return handler;
    }

    /**
     * The client has proved who it is. Runs {@code ended} once the rest of its login has succeeded or failed.
     *
     * @throws ProtocolException if the database is disabled, or it or the user has too many clients
     */
    public void enter(Destination to, StartupPacket packet, Runnable ended) {
        place(
                to,
                clients.enter(
                        this,
                        database,
                        to.route().maxDatabaseClients(),
                        to.route().maxUserClients()));
        Map<String, String> settings = StartupCheck.settingsOf(this, to.route(), packet);
        if (packet.replication() == StartupPacket.Replication.NONE) {
            new StartupCheck(this, to.openedWith(settings), settings, ended).start();
        } else {
            new Tunnel(this, to, ended).replicate(packet.replication(), settings);
        }
    }

    void place(Destination to, DatabaseStats entered) {
        stats = entered;
        role = to.route().target().role();
        destination = to;
        lookAgainWithin(0);
    }

    /** As {@link #enter}. A limit of zero is none. */
    public void enterConsole(int maxDatabaseClients, int maxUserClients) {
        stats = clients.enter(this, Directory.CONSOLE, maxDatabaseClients, maxUserClients);
        role = Directory.CONSOLE;
    }

    /** The login is complete. Returns where the client's traffic is counted. */
    public DatabaseStats welcome() {
        welcomed = true;
        DatabaseStats entered = requireNonNull(stats);
        Destination to = destination;
        if (to != null) {
            entered.routes.put(to.route().target().role(), to.route());
        }
        if (config().log().connections()) {
            LOG.info("{} logged in: tls={}", this, link.tlsInfo());
        }
        lookAgainWithin(0);
        return entered;
    }

    /** Its login has been checked, and its requests go to this destination. */
    void startSession(Destination to, CheckedLogins.Result login) {
        newSession(to, login).start();
    }

    Session newSession(Destination to, CheckedLogins.Result login) {
        return new Session(this, clients.loopCaches, to, number, login);
    }

    /** The body of its BackendKeyData, raw. */
    public String cancelKey() {
        return new String(clients.cancelKeys.keyOf(number), ISO_8859_1);
    }

    /** Another process serves it from now on. Its link is the caller's. */
    void moveOut() {
        moved = true;
        leave();
    }

    /** Sends the key by which the client's cancel requests reach its handler until it leaves. */
    public void issueKey() {
        Frames.write(link.out(), BackendMessages.BACKEND_KEY_DATA, clients.cancelKeys.add(this, protocolVersion));
    }

    public String askedApplicationName() {
        return Frames.fromRaw(askedApplicationName);
    }

    /** Where the latest configuration sends it, if anywhere. */
    public @Nullable Destination destination() {
        return destination;
    }

    /** Its destination, if that has a minimum size for the client to keep up. Any thread may ask. */
    @Nullable
    Destination keepsMinimum() {
        Destination to = destination;
        return to != null && to.route().limits().minimum() > 0 ? to : null;
    }

    public void reconfigured() {
        if (left) {
            return;
        }
        Destination before = destination;
        try {
            destination = before == null ? null : before.current();
        } catch (ProtocolException removed) {
            destination = null;
        }
        lookAgainWithin(0);
        handler.reconfigured();
    }

    /** Any thread may ask. */
    boolean isDue(long now) {
        return now - dueAt >= 0;
    }

    void lookAgainWithin(long nanos) {
        long at = link.loop().now() + nanos;
        if (at - dueAt < 0) {
            dueAt = at;
            clients.watch(this, true);
        }
    }

    void enforceTimeouts() {
        long now = link.loop().now();
        Destination to = destination;
        long next = NEVER;
        if (handler instanceof Session session) {
            next = TimeoutCheck.enforce(
                    session,
                    requireNonNullElse(to, session.destination()).route().timeouts(),
                    now);
        } else if (!welcomed && to != null) {
            next = TimeoutCheck.enforceAtLogin(handler, to.route().timeouts(), now - connectedAt);
        }
        dueAt = now + next;
        clients.watch(this, next < NEVER || keepsMinimum() != null);
    }

    public SocketView view() {
        long now = link.loop().now();
        SocketStatus status = handler.status(now);
        if (status == null) {
            status = stats == null
                    ? SocketStatus.alone(State.LOGIN, connectedAt, 0, "")
                    : SocketStatus.alone(State.WAITING, connectedAt, now - connectedAt, askedApplicationName());
        }
        String name = console ? Directory.CONSOLE : database;
        SocketView.Wire wire = SocketView.Wire.of(link, link.addresses.peerPid());
        return new SocketView(false, id, name, user, role, connectedAt, false, Set.of(), status, wire);
    }

    /** Closes the connection, telling the client why if there is a reason. */
    public void dismiss(@Nullable ErrorResponse reason) {
        dismiss(reason, true);
    }

    /** Closes the client. It cannot be told why if it has had only part of a message. */
    void dismiss(@Nullable ErrorResponse reason, boolean canTell) {
        if (moved) {
            return;
        }
        if (!left) {
            log(reason);
        }
        if (reason != null && canTell && link.isOpen()) {
            reason.write(link.out());
        }
        leave();
        if (welcomed && reason != null && reason.code().equals(SqlState.PROGRAM_LIMIT_EXCEEDED)) {
            link.closeGently();
        } else {
            link.close();
        }
    }

    private void log(@Nullable ErrorResponse reason) {
        LogOptions options = config().log();
        boolean fault = reason != null && !reason.isRelayed() && !reason.code().equals(SqlState.ADMIN_SHUTDOWN);
        if (fault && options.poolerErrors()) {
            LOG.warn("{} closing because: {}", this, explain(reason));
        } else if (options.disconnections()) {
            LOG.info("{} closing because: {}", this, explain(reason));
        }
    }

    /** The server's errors can quote a client's data, once the client has sent any. */
    private String explain(@Nullable ErrorResponse reason) {
        if (reason == null) {
            return "the client left";
        }
        return reason.isRelayed() && handler instanceof Session
                ? "the server said SQLSTATE " + reason.code()
                : LogText.printable(reason.explanation());
    }

    private void leave() {
        if (!left) {
            left = true;
            clients.cancelKeys.remove(number);
            clients.leave(this, stats);
        }
    }

    public boolean hasLeft() {
        return left;
    }

    @Override
    public String toString() {
        return LogText.printable("client " + id + " (" + database + "/" + user + "@"
                + SocketAddresses.withPort(link.addresses.remoteAddress()) + ")");
    }
}
