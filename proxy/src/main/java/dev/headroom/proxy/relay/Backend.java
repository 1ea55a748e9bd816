package dev.headroom.proxy.relay;

import static dev.headroom.wire.BackendMessages.COPY_DATA;
import static dev.headroom.wire.BackendMessages.COPY_IN_RESPONSE;
import static dev.headroom.wire.BackendMessages.DATA_ROW;
import static dev.headroom.wire.BackendMessages.ERROR_RESPONSE;
import static dev.headroom.wire.BackendMessages.FUNCTION_CALL_RESPONSE;
import static dev.headroom.wire.BackendMessages.IDLE;
import static dev.headroom.wire.BackendMessages.NOTICE_RESPONSE;
import static dev.headroom.wire.BackendMessages.NOTIFICATION_RESPONSE;
import static dev.headroom.wire.BackendMessages.PARAMETER_STATUS;
import static dev.headroom.wire.BackendMessages.READY_FOR_QUERY;

import dev.headroom.core.admission.CloseReason;
import dev.headroom.core.admission.Slot;
import dev.headroom.proxy.io.Link;
import dev.headroom.proxy.relay.ReplyQueue.Owed;
import dev.headroom.proxy.state.ReportedParameters;
import dev.headroom.proxy.state.SessionSettings;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.Frames;
import dev.headroom.wire.ProtocolException;
import dev.headroom.wire.SqlState;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A connection to PostgreSQL: the state that it carries from one holder to the next, and the routing of its replies.
 *
 * <p>It is idle (no holder), held, or closed. It is released only when it is outside a transaction, owes nothing and has
 * no cancel on its way. Anything unexpected closes it.
 */
final class Backend implements Link.Reader {
    static final String LOST = "the connection to the server was lost";

    static final ErrorResponse PAUSED = ErrorResponse.fatal(SqlState.ADMIN_SHUTDOWN, "the database is being paused");

    private static final Logger LOG = LoggerFactory.getLogger(Backend.class);

    private static final int ERROR_PREFIX = 16 * 1024;

    final Tenant tenant;
    final Slot<Backend> slot;
    final Link link;
    final ReplyQueue replies = new ReplyQueue();
    final Requests requests;
    final BackendStatements statements;
    final Canceller canceller;
    final Lease lease;

    /** The server's number for its process. */
    final int pid;

    /** What it reported before any client had changed a setting. */
    final ReportedParameters defaults;

    /** What connect_query has set. */
    final SessionSettings baseline;

    SessionSettings settings;

    /** Stands for the client whose values currval and lastval would return, if any. */
    @Nullable
    Object sequenceOwner;

    /** The id of the replication client that has it, or 0. */
    long tunnelTo;

    private ReportedParameters reported;
    private byte status = IDLE;
    private @Nullable Holder holder;
    private @Nullable ErrorResponse fatal;
    private @Nullable ErrorResponse largeError;
    private int maxPacketBytes;
    private int bodyLeft;
    private boolean bodyIsClients;
    private boolean closed;
    private long usedAt = System.nanoTime();
    private boolean everReleased;
    private volatile boolean outdated;

    Backend(
            Tenant tenant,
            Slot<Backend> slot,
            Approach.Connection connection,
            byte[] cancelKey,
            ReportedParameters reported,
            SessionSettings baseline) {
        this.tenant = tenant;
        this.slot = slot;
        link = connection.link();
        this.baseline = baseline;
        settings = baseline;
        this.reported = reported;
        defaults = reported;
        pid = cancelKey.length < Integer.BYTES ? 0 : ByteBuffer.wrap(cancelKey).getInt();
        requests = new Requests(link, replies, tenant.relay.privateName());
        statements = new BackendStatements(requests, tenant.relay);
        canceller = new Canceller(tenant.relay, connection, cancelKey);
        lease = new Lease(this);
    }

    ReportedParameters reported() {
        return reported;
    }

    /** As of the last ReadyForQuery. */
    byte status() {
        return status;
    }

    boolean isUsable() {
        return !closed && fatal == null && link.isOpen();
    }

    /** Whether the client has had only part of a message, so that nothing else can be sent to it. */
    boolean isInMessage() {
        return bodyLeft > 0 && bodyIsClients;
    }

    void hold(Holder next) {
        holder = next;
        usedAt = link.loop().now();
    }

    @Nullable
    Holder currentHolder() {
        return holder;
    }

    /** When it was last taken or released. */
    long usedAt() {
        return usedAt;
    }

    /** A new one has just proved that it works. */
    boolean hasBeenIdle(Duration time) {
        return everReleased && Math.max(0, link.loop().now() - usedAt) >= time.toNanos();
    }

    /** Whether a reconnect or a change of its target has come since it opened. Any thread may ask. */
    boolean isOutdated() {
        return outdated;
    }

    /** Whether somebody is waiting for it to close. */
    boolean isUnwanted() {
        return outdated || slot.pool().isPaused();
    }

    /** Called on any thread, once its slot is retired. */
    void outdate() {
        outdated = true;
        recall();
    }

    /** Tells its holder if it is unwanted. Called on any thread. */
    void recall() {
        link.execute(() -> {
            if (holder != null && isUnwanted()) {
                holder.recalled();
            }
        });
    }

    /** Closes it under its holder. */
    void kill(ErrorResponse reason) {
        fatal = reason;
        lose();
    }

    void release() {
        holder = null;
        if (status == IDLE && replies.isEmpty() && !replies.isSkipping() && canceller.isQuiet() && isUsable()) {
            usedAt = link.loop().now();
            everReleased = true;
            slot.release(settings, System.nanoTime());
        } else {
            discard(CloseReason.DIRTY);
        }
    }

    void discard(CloseReason reason) {
        holder = null;
        close(reason);
        slot.discard(reason, System.nanoTime());
    }

    /** Ends the connection. Its place is free once the server has hung up. */
    void close(CloseReason reason) {
        if (!closed) {
            tenant.closing(this, reason);
            closed = true;
            canceller.hangUp(!replies.isEmpty());
            link.loop().execute(replies::abandon);
            link.resume();
        }
    }

    @Override
    public void read(ByteBuf in) {
        maxPacketBytes = tenant.relay.config().clients().maxPacketBytes();
        while (!closed && in.isReadable() && (holder == null || holder.takesReplies() || !link.isOpen())) {
            if (bodyLeft > 0) {
                stream(in, bodyLeft, bodyIsClients);
            } else if (in.readableBytes() < Frames.HEADER || !readMessage(in)) {
                break;
            }
        }
        if (closed) {
            in.skipBytes(in.readableBytes());
        } else {
            writable();
        }
    }

    private boolean readMessage(ByteBuf in) {
        int at = in.readerIndex();
        byte type = in.getByte(at);
        int size = sizeAt(in, at);
        Owed head = replies.head();
        boolean clients = head != null && head.audience() == Audience.CLIENT;
        if (type == NOTICE_RESPONSE) {
            stream(in, size, clients || head == null);
        } else if (clients && (type == DATA_ROW || type == COPY_DATA || type == FUNCTION_CALL_RESPONSE)) {
            stream(in, runLength(in, type, size), true);
        } else if (type == ERROR_RESPONSE && size > ERROR_PREFIX) {
            return startLargeError(in, size, head);
        } else if (in.readableBytes() < size) {
            link.expect(size);
            return false;
        } else {
            in.skipBytes(size);
            route(in, at, size, type, head);
        }
        return true;
    }

    private int sizeAt(ByteBuf in, int at) {
        int size = Frames.size(in, at);
        if (size > maxPacketBytes && tellsClient(replies.head())) {
            throw Message.overPacketSize(size, maxPacketBytes);
        }
        return size;
    }

    /** The length of the messages of one type in a row, of which the last may not be here in full. */
    private int runLength(ByteBuf in, byte type, int firstSize) {
        int start = in.readerIndex();
        int lastHeader = in.readableBytes() - Frames.HEADER;
        int length = firstSize;
        while (length <= lastHeader && in.getByte(start + length) == type) {
            length = Math.addExact(length, sizeAt(in, start + length));
        }
        return length;
    }

    private void stream(ByteBuf in, int length, boolean toClient) {
        int here = Math.min(length, in.readableBytes());
        bodyLeft = length - here;
        bodyIsClients = toClient && holder != null;
        if (toClient && holder != null) {
            holder.forward(in, in.readerIndex(), here);
        }
        in.skipBytes(here);
        if (bodyLeft == 0 && largeError != null) {
            ErrorResponse error = largeError;
            largeError = null;
            replies.fail(error);
        }
    }

    /** An error can quote a value of any size. Its severity and code come first, and the rest streams as a row does. */
    private boolean startLargeError(ByteBuf in, int size, @Nullable Owed head) {
        if (in.readableBytes() < ERROR_PREFIX) {
            return false;
        }
        byte[] fields = new byte[ERROR_PREFIX - Frames.HEADER + 2];
        in.getBytes(in.readerIndex() + Frames.HEADER, fields, 0, ERROR_PREFIX - Frames.HEADER);
        ErrorResponse error = ErrorResponse.read(Unpooled.wrappedBuffer(fields));
        if (survives(error, head)) {
            largeError = error;
            stream(in, size, tellsClient(head));
        }
        return true;
    }

    private void route(ByteBuf in, int at, int size, byte type, @Nullable Owed head) {
        if (type == PARAMETER_STATUS) {
            ByteBuf body = body(in, at, size);
            reported = reported.with(Frames.readString(body), Frames.readString(body));
        } else if (type == ERROR_RESPONSE) {
            error(in, at, size, head);
        } else if (type == NOTIFICATION_RESPONSE) {
            holder().notified(in.slice(at, size));
        } else if (head == null || (type == READY_FOR_QUERY && !head.endsWith(type))) {
            throw new ProtocolException("the server sent message type " + type + " out of turn");
        } else if (type == READY_FOR_QUERY) {
            status = in.getByte(at + Frames.HEADER);
            ready(head.audience() == Audience.CLIENT);
        } else {
            reply(in, at, size, type, head);
        }
    }

    private void reply(ByteBuf in, int at, int size, byte type, Owed head) {
        Observer observer = head.observer();
        if ((observer == null || observer.reply(type, body(in, at, size))) && head.audience() == Audience.CLIENT) {
            holder().forward(in, at, size);
        }
        if (type == COPY_IN_RESPONSE) {
            holder().copyStarted();
        } else if (head.endsWith(type)) {
            replies.complete();
        }
    }

    private void ready(boolean clients) {
        replies.complete();
        if (clients && holder != null) {
            holder.ready();
        }
    }

    private void error(ByteBuf in, int at, int size, @Nullable Owed head) {
        ErrorResponse error = ErrorResponse.read(body(in, at, size));
        if (survives(error, head)) {
            if (tellsClient(head)) {
                holder().forward(in, at, size);
            }
            replies.fail(error);
        }
    }

    private boolean survives(ErrorResponse error, @Nullable Owed head) {
        if (error.isFatal() || head == null) {
            fatal = error.asFatal();
            lose();
            return false;
        }
        if (tellsClient(head)) {
            holder().erred();
        }
        return true;
    }

    private static boolean tellsClient(@Nullable Owed failed) {
        return failed != null && failed.audience() != Audience.POOLER;
    }

    private static ByteBuf body(ByteBuf in, int at, int size) {
        return size == Frames.HEADER ? Unpooled.EMPTY_BUFFER : in.slice(at + Frames.HEADER, size - Frames.HEADER);
    }

    private Holder holder() {
        if (holder == null) {
            throw new ProtocolException("the server sent a message while idle");
        }
        return holder;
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
        tenant.gone(slot);
    }

    private void lose() {
        Holder last = holder;
        discard(CloseReason.BROKEN);
        if (last != null) {
            last.lost(fatal != null ? fatal : ErrorResponse.fatal(SqlState.CONNECTION_FAILURE, LOST));
        }
    }
}
