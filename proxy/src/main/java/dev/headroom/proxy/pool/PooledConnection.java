package dev.headroom.proxy.pool;

import static dev.headroom.wire.BackendMessages.IDLE;

import dev.headroom.core.admission.CloseReason;
import dev.headroom.core.admission.Slot;
import dev.headroom.fleet.locator.ServerAssignment.Eviction;
import dev.headroom.proxy.io.Link;
import dev.headroom.proxy.server.Canceller;
import dev.headroom.proxy.server.ReportedParameters;
import dev.headroom.proxy.server.ServerConnection;
import dev.headroom.proxy.server.ServerLogin;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.ProtocolException;
import dev.headroom.wire.ReplyQueue;
import dev.headroom.wire.SqlState;
import io.netty.buffer.ByteBuf;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A connection to PostgreSQL in its pool: who holds it, the replies that it owes, and its end. What its session holds is for a
 * subclass to know.
 *
 * <p>It is idle (no holder), held, or closed. It is released only when it is outside a transaction, owes nothing and has no
 * cancel on its way. Anything unexpected closes it.
 */
public abstract class PooledConnection implements Link.Reader {
    public static final ErrorResponse LOST =
            ErrorResponse.fatal(SqlState.CONNECTION_FAILURE, "the connection to the server was lost");

    public static final ErrorResponse SHUTTING_DOWN =
            ErrorResponse.fatal(SqlState.ADMIN_SHUTDOWN, "terminating connection due to administrator command");
    private static final ErrorResponse SUPERSEDED =
            ErrorResponse.fatal(SqlState.CONNECTION_FAILURE, "another server of the cluster has become a primary");

    /** A server that has been left may never hang up, and its places are needed at the next. */
    private static final long PARTING = TimeUnit.MILLISECONDS.toNanos(300);

    private static final Logger LOG = LoggerFactory.getLogger(PooledConnection.class);

    public final Tenant tenant;
    public final ServerPool server;
    public final Slot<PooledConnection> slot;
    public final Link link;
    public final ReplyQueue replies = new ReplyQueue();
    public final Requests requests;
    public final Canceller canceller;

    /** The server's number for its process. */
    public final int pid;

    /** What it reported before any client had changed a setting. */
    public final ReportedParameters defaults;

    private final ReplyRouter router;
    private @Nullable BackendHolder holder;
    private @Nullable ErrorResponse fatal;
    private boolean closed;
    private long usedAt = System.nanoTime();
    private boolean everReleased;
    private boolean serverLeft;
    private volatile boolean outdated;

    protected PooledConnection(Slot<PooledConnection> slot, ServerConnection connection) {
        server = ServerPool.of(slot.pool());
        this.slot = slot;

        tenant = server.tenant;
        link = connection.link();
        pid = connection.pid();
        canceller = connection.canceller();

        defaults = ReportedParameters.NONE.after(connection.reported());
        router = new ReplyRouter(this, defaults);
        requests = new Requests(link, replies, privateName());
    }

    /** Its holder is done with it. Returns what stands for its settings, by which a request that has the same prefers it. */
    protected abstract Object released();

    /** It is about to run SQL that is no client's and that names objects. */
    protected abstract void forgetNames();

    /**
     * Rids it of what clients have set, since their search_path or role could choose the pooler's answers. Runs {@code then} on its
     * loop, unless the holder is told that it is lost.
     */
    public abstract void restoreBaseline(BackendHolder holder, Runnable then);

    /** What it was opened with. */
    public ServerLogin login() {
        return (ServerLogin) slot.key();
    }

    /** The number that the console shows, or 0 once it is gone. */
    public long id() {
        ServerPool.BackendId known = server.ids.get(slot);
        return known == null ? 0 : known.id();
    }

    /** A name that no client uses, for the pooler's own statements and channel. */
    public String privateName() {
        return tenant.tenants.privateName;
    }

    public ReportedParameters reported() {
        return router.reported;
    }

    /** As of the last ReadyForQuery. */
    public byte status() {
        return router.status;
    }

    public boolean isUsable() {
        return !closed && fatal == null && link.isOpen();
    }

    /** Whether the client has had only part of a message, so that nothing else can be sent to it. */
    public boolean isInMessage() {
        return router.isInMessageToClient();
    }

    /** Whether what is being forwarded is the rest of a message, and so does not start with a type. */
    public boolean isContinuingMessage() {
        return router.isContinuingMessage();
    }

    public void hold(BackendHolder next) {
        holder = next;
        usedAt = link.loop().now();
    }

    public @Nullable BackendHolder currentHolder() {
        return holder;
    }

    /** When it was last taken or released. */
    public long usedAt() {
        return usedAt;
    }

    /** A new one has just proved that it works. */
    boolean hasBeenIdle(Duration time) {
        return everReleased && Math.max(0, link.loop().now() - usedAt) >= time.toNanos();
    }

    /** Whether its holder has been waiting on it since before this time. From another loop it is only a guess. */
    boolean owesSince(long time) {
        return !closed && !replies.isDrained() && usedAt - time < 0;
    }

    /** Whether a reconnect or a change of its target has come since it opened. Any thread may ask. */
    public boolean isOutdated() {
        return outdated;
    }

    /** Whether somebody is waiting for it to close. */
    public boolean isUnwanted() {
        return outdated || slot.pool().isPaused();
    }

    /** Called on any thread, once its slot is retired. */
    void outdate() {
        outdated = true;
        recall();
    }

    /** New backends go to another server. Called on any thread, once its slot is retired. */
    void leaveServer(Eviction eviction) {
        outdate();
        link.execute(() -> {
            serverLeft = true;
            if (eviction == Eviction.AT_ONCE) {
                fatal = fatal == null ? SUPERSEDED : fatal;
                link.abort();
            } else if (closed) {
                link.loop().schedule(link::abort, PARTING);
            }
        });
    }

    /** Tells its holder if it is unwanted. Called on any thread. */
    public void recall() {
        link.execute(() -> {
            if (holder != null && isUnwanted()) {
                holder.recalled();
            }
        });
    }

    /** Closes it under its holder. */
    public void kill(ErrorResponse reason) {
        fatal = reason;
        lose();
    }

    public void release() {
        Object preference = released();
        if (endHold()) {
            MonitoringLease monitoring = server.monitoring;
            if (monitoring == null || !monitoring.takes(this)) {
                slot.release(preference, System.nanoTime());
            }
        }
    }

    /** As {@link #release}, for one that was taken for a check and so never leased. */
    void putBack() {
        if (endHold()) {
            slot.checked(System.nanoTime());
        }
    }

    /** Returns false, having discarded it, unless it is fit for another holder. */
    private boolean endHold() {
        holder = null;

        if (status() == IDLE && replies.isDrained() && !replies.isSkipping() && canceller.isQuiet() && isUsable()) {
            usedAt = link.loop().now();
            everReleased = true;
            return true;
        }
        discard(CloseReason.DIRTY);
        return false;
    }

    public void discard(CloseReason reason) {
        holder = null;
        close(reason);
        slot.discard(reason, System.nanoTime());
    }

    /** Ends the connection. Its place is free once the server has hung up. */
    void close(CloseReason reason) {
        if (!closed) {
            server.closing(this, reason);
            closed = true;
            canceller.hangUp(!replies.isEmpty());
            if (serverLeft) {
                link.loop().schedule(link::abort, PARTING);
            }
            link.loop().execute(replies::abandon);
            link.resume();
        }
    }

    @Override
    public void read(ByteBuf in) {
        router.read(in);
        if (closed) {
            in.skipBytes(in.readableBytes());
        } else {
            writable();
        }
    }

    /** What a server said before it hung up is read whether or not the client keeps up. */
    boolean takesReplies() {
        return !closed && (holder == null || holder.takesReplies() || !link.isOpen());
    }

    @Override
    public void writable() {
        if (holder != null) {
            holder.progressed();
        }
    }

    @Override
    public void failed(Throwable cause) {
        if (cause instanceof ProtocolException violation
                && violation.response().code().equals(SqlState.PROGRAM_LIMIT_EXCEEDED)) {
            fatal = violation.response();
        } else {
            LOG.warn("Closing a backend of {}", tenant, cause);
        }
        lose();
    }

    @Override
    public void closed() {
        lose();
        server.gone(slot);
    }

    private void lose() {
        if (!closed) {
            server.lostAt = System.nanoTime();
        }
        BackendHolder last = holder;
        discard(CloseReason.BROKEN);
        if (last != null) {
            last.lost(fatal != null ? fatal : LOST);
        }
    }
}
