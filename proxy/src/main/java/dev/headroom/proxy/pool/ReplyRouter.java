package dev.headroom.proxy.pool;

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

import dev.headroom.proxy.io.MemoryUse.Part;
import dev.headroom.proxy.server.ReportedParameters;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.Frame;
import dev.headroom.wire.Frames;
import dev.headroom.wire.ProtocolException;
import dev.headroom.wire.Recipient;
import dev.headroom.wire.ReplyObserver;
import dev.headroom.wire.ReplyQueue;
import dev.headroom.wire.ReplyQueue.Owed;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Frames what a backend sends, and gives each message to whoever its {@link ReplyQueue} says it is for. Rows and other
 * large messages stream to the client without being decoded or held whole.
 */
final class ReplyRouter {
    private static final int ERROR_PREFIX = 16 * 1024;
    private static final int BYTES_PER_KEPT_ROW = 200;

    private final PooledConnection backend;
    private final ReplyQueue replies;
    private final Map<String, String> newlyReported = new HashMap<>();
    ReportedParameters reported;
    byte status = IDLE;
    private @Nullable ErrorResponse largeError;
    private int maxPacketBytes;
    private long keptBytes;
    private int bodyLeft;
    private boolean bodyIsClients;
    private boolean continuing;

    ReplyRouter(PooledConnection backend, ReportedParameters reported) {
        this.backend = backend;
        this.reported = reported;
        replies = backend.replies;
    }

    boolean isInMessageToClient() {
        return bodyLeft > 0 && bodyIsClients;
    }

    boolean isContinuingMessage() {
        return continuing;
    }

    /** Reads for as long as there is input and the backend takes it. */
    void read(ByteBuf in) {
        maxPacketBytes = backend.tenant.config().clients().maxPacketBytes();
        while (in.isReadable() && backend.takesReplies()) {
            if (bodyLeft > 0) {
                stream(in, bodyLeft, bodyIsClients);
            } else if (in.readableBytes() < Frames.HEADER || !readMessage(in)) {
                return;
            }
        }
    }

    private boolean readMessage(ByteBuf in) {
        int at = in.readerIndex();
        byte type = in.getByte(at);
        int size = sizeAt(in, at);
        Owed head = replies.head();
        boolean clients = head != null && head.recipient() == Recipient.CLIENT;
        if (type == NOTICE_RESPONSE) {
            ReplyObserver observer = head == null ? null : head.observer();
            stream(in, size, clients || head == null || (observer != null && observer.passesNotices()));
        } else if (clients && (type == DATA_ROW || type == COPY_DATA || type == FUNCTION_CALL_RESPONSE)) {
            stream(in, runLength(in, type, size), true);
        } else if (type == ERROR_RESPONSE && size > ERROR_PREFIX) {
            return startLargeError(in, size, head);
        } else if (in.readableBytes() < size) {
            backend.link.expect(size);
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
            throw Frame.overPacketSize(size, maxPacketBytes);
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
        continuing = bodyLeft > 0;
        bodyLeft = length - here;
        BackendHolder holder = backend.currentHolder();
        bodyIsClients = toClient && holder != null;
        if (toClient && holder != null) {
            holder.forward(in, in.readerIndex(), here);
        }
        continuing = false;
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
            newlyReported.put(Frames.readString(body), Frames.readString(body));
        } else if (type == ERROR_RESPONSE) {
            error(in, at, size, head);
        } else if (type == NOTIFICATION_RESPONSE) {
            holder().notified(in.slice(at, size));
        } else if (head == null || (type == READY_FOR_QUERY && !head.endsWith(type))) {
            throw new ProtocolException("the server sent message type " + type + " out of turn");
        } else if (type == READY_FOR_QUERY) {
            status = in.getByte(at + Frames.HEADER);
            ready(head.recipient() == Recipient.CLIENT);
        } else {
            reply(in, at, size, type, head);
        }
    }

    private void reply(ByteBuf in, int at, int size, byte type, Owed head) {
        if (type == DATA_ROW && head.recipient() == Recipient.POOLER) {
            keptBytes += BYTES_PER_KEPT_ROW + size;
            backend.link.memoryUse().set(Part.ANSWER, keptBytes);
        }
        ReplyObserver observer = head.observer();
        if ((observer == null || observer.reply(type, body(in, at, size))) && head.recipient() == Recipient.CLIENT) {
            holder().forward(in, at, size);
        }
        if (type == COPY_IN_RESPONSE) {
            holder().copyStarted();
        } else if (head.endsWith(type)) {
            replies.complete();
        }
    }

    private void ready(boolean clients) {
        if (!newlyReported.isEmpty()) {
            reported = reported.after(newlyReported);
            newlyReported.clear();
        }
        keptBytes = 0;
        backend.link.memoryUse().set(Part.ANSWER, 0);
        replies.complete();
        BackendHolder holder = backend.currentHolder();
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
            backend.kill(error.asFatal());
            return false;
        }
        if (tellsClient(head)) {
            holder().erred(error);
        }
        return true;
    }

    private static boolean tellsClient(@Nullable Owed failed) {
        return failed != null && failed.recipient() != Recipient.POOLER;
    }

    private static ByteBuf body(ByteBuf in, int at, int size) {
        return size == Frames.HEADER ? Unpooled.EMPTY_BUFFER : in.slice(at + Frames.HEADER, size - Frames.HEADER);
    }

    private BackendHolder holder() {
        BackendHolder holder = backend.currentHolder();
        if (holder == null) {
            throw new ProtocolException("the server sent a message while idle");
        }
        return holder;
    }
}
