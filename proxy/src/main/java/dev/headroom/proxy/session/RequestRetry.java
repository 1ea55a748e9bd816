package dev.headroom.proxy.session;

import static dev.headroom.wire.FrontendMessages.BIND;
import static dev.headroom.wire.FrontendMessages.FUNCTION_CALL;
import static dev.headroom.wire.FrontendMessages.PARSE;
import static dev.headroom.wire.FrontendMessages.QUERY;

import dev.headroom.core.failover.NetworkTimeouts;
import dev.headroom.sql.Analysis;
import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.SqlState;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A copy of the first request of a lease, which goes back into the client's input if the backend turns out to be dead.
 * That needs the client to have had none of the reply, and the request either to be made of {@link PureRead}s or
 * provably not to have run.
 *
 * <p>The only proof is PostgreSQL's own farewell, ahead of a reply that it owed from before the statement: it sends what
 * it has buffered first. A connection that merely ends proves nothing.
 */
final class RequestRetry {
    /** Statements that are sent again though they may have run, and the error that their client was spared. */
    record Repeat(List<Analysis> statements, ErrorResponse loss) {}

    private static final int MAX_BYTES = 8 * 1024;

    private final Backend backend;
    private byte[] bytes = {};
    private int length;
    private boolean possible;
    private boolean complete;
    private long clientBytes;
    private @Nullable Analysis begin;
    private String beginSql = "";

    RequestRetry(Backend backend) {
        this.backend = backend;
    }

    /** Whether a backend's end is the network's or the server's doing, and no verdict on what it was running. */
    static boolean isAccident(ErrorResponse fatal) {
        return !fatal.isRelayed() && fatal.code().equals(SqlState.CONNECTION_FAILURE);
    }

    void begin(Session client) {
        length = 0;
        complete = false;
        possible = client.state.subscriptions == null && !client.local.hasFailedTransaction();
        clientBytes = client.link.bytesSent();
        begin = client.local.deferredBegin();
        beginSql = client.local.deferredSql();
    }

    /** A message has been taken from this place in the client's input. */
    void relayed(ByteBuf in, int from, ClientMessage message) {
        if (!possible) {
            return;
        }
        int size = in.readerIndex() - from;
        possible = !complete && !message.isStreaming() && length + size <= MAX_BYTES;
        if (possible) {
            if (length + size > bytes.length) {
                bytes = Arrays.copyOf(bytes, Math.min(MAX_BYTES, 2 * (length + size)));
            }
            in.getBytes(from, bytes, length, size);
            length += size;
            complete = message.endsRequest();
        }
    }

    /** Bytes are about to go to the client. A notice, such as the warning of a crash, is no part of the reply. */
    void forwarding(Session client, ByteBuf in, int index, int count) {
        if (in.getByte(index) == BackendMessages.NOTICE_RESPONSE && client.link.bytesSent() == clientBytes) {
            clientBytes += count;
        }
    }

    void ruleOut() {
        possible = false;
    }

    /**
     * Returns whether the client is back where it was before the request.
     *
     * @param setupOwed whether the backend had yet to answer what went ahead of the request
     */
    boolean rewind(Session client, ErrorResponse fatal, boolean setupOwed) {
        if (!possible || client.isClosed() || client.link.bytesSent() != clientBytes || backend.isInMessage()) {
            return false;
        }
        boolean farewell = fatal.routine().equals("ProcessInterrupts")
                && !client.batching.hasStalled()
                && System.nanoTime() - backend.usedAt()
                        < NetworkTimeouts.ALREADY_IN_FLIGHT.toNanos() + backend.server.roundTrip();
        if (!farewell && !isAccident(fatal)) {
            return false;
        }
        boolean neverRan = length == 0 || (farewell && (setupOwed || bytes[0] == PARSE || bytes[0] == BIND));
        // Takes back what the request did to the client's statements.
        backend.replies.abandon();
        List<Analysis> statements = new ArrayList<>();
        if (!isRepeatable(client, neverRan, statements) || !client.acquisition.mayTryAgain()) {
            return false;
        }
        client.batching.repeated = neverRan ? null : new Repeat(statements, fatal);
        client.local.resume(begin, beginSql);
        putBack(client);
        return true;
    }

    /** Returns all that has been taken of the request to the client's input. A {@link PureRead} always fits. */
    void putBack(Session client) {
        client.message.forget();
        client.link.unread(bytes, length);
    }

    /** Commands change the client's state as they are sent, so they are never repeated. */
    private boolean isRepeatable(Session client, boolean neverRan, List<Analysis> statements) {
        ByteBuf request = Unpooled.wrappedBuffer(bytes, 0, length);
        Map<String, Analysis> parsed = new HashMap<>();
        ClientMessage message = new ClientMessage();
        for (int at = 0; at < length && message.frame(request, at, MAX_BYTES); at += message.size()) {
            message.forget();
            byte type = message.type();
            if (type == PARSE) {
                parsed.put(message.statementName(), client.analysis(message));
            } else if (type == QUERY || type == BIND || type == FUNCTION_CALL) {
                Analysis run = type == QUERY
                        ? client.analysis(message)
                        : type == BIND ? bound(client, message.statementName(), parsed) : null;
                if (run == null || !isRepeatable(client, run, neverRan)) {
                    return false;
                }
                statements.add(run);
            }
        }
        return true;
    }

    private static @Nullable Analysis bound(Session client, String name, Map<String, Analysis> parsed) {
        ClientStatement known = client.state.statements.get(name);
        return parsed.getOrDefault(name, known == null ? null : known.analysis());
    }

    private static boolean isRepeatable(Session client, Analysis statement, boolean neverRan) {
        return statement.control().isLoneBegin()
                || (statement.commands().isEmpty() && (neverRan || PureRead.shapeIfPure(client, statement) != null));
    }
}
