package dev.headroom.proxy.relay;

import static dev.headroom.wire.FrontendMessages.BIND;
import static dev.headroom.wire.FrontendMessages.DESCRIBE;
import static dev.headroom.wire.FrontendMessages.EXECUTE;
import static dev.headroom.wire.FrontendMessages.PARSE;
import static dev.headroom.wire.FrontendMessages.QUERY;
import static dev.headroom.wire.FrontendMessages.SYNC;

import dev.headroom.proxy.relay.BackendStatements.Prepared;
import dev.headroom.proxy.state.ClientStatement;
import dev.headroom.proxy.state.Shape;
import dev.headroom.proxy.state.TrackRecord;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.sql.Access;
import dev.headroom.wire.sql.Analysis;
import dev.headroom.wire.sql.Hint;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/**
 * A complete autocommit request that provably has no effect, so that running it twice, or for nobody, does no harm.
 *
 * <p>It is one Query, or an Execute of a whole portal with its Bind and its Sync, after a Parse of the unnamed statement
 * or of none. Its bytes stay in the client's input until it has been answered, ready to be sent again.
 */
final class PureRead implements Observer {
    private static final int MAX_BYTES = 8 * 1024;

    final Session session;
    final TrackRecord record;

    /** The batch that will answer it, until it leaves. */
    @Nullable
    Batch batch;

    /** What the batch reckoned with when it joined. */
    long cost;

    long sentAt;

    private final byte firstType;
    private final int length;
    private final @Nullable ClientStatement statement;
    private boolean parsed;

    private PureRead(Session session, Shape shape, byte firstType, int length, @Nullable ClientStatement statement) {
        this.session = session;
        this.firstType = firstType;
        this.length = length;
        this.statement = statement;
        record = shape.record();
    }

    /** Returns null unless the request that starts with this message is one. */
    static @Nullable PureRead of(Session session, Message first) {
        byte type = first.type();
        int length = type == QUERY ? first.size() : type == PARSE || type == BIND ? extendedLength(first) : 0;
        if (length == 0 || length > MAX_BYTES) {
            return null;
        }
        ClientStatement statement = type == BIND ? session.statements.get(first.statementName()) : null;
        if (type == BIND && (statement == null || statement.isFromSql() || statement.description() == null)) {
            return null;
        }
        Analysis analysis = statement == null ? session.analysis(first) : statement.analysis();
        if (!analysis.query() || analysis.access() != Access.READ || analysis.hint() == Hint.WRITE) {
            return null;
        }
        Shape shape = session.shape(analysis);
        if (!shape.isCovered() || !shape.effects().isEmpty()) {
            return null;
        }
        return new PureRead(session, shape, type, length, type == PARSE ? first.statement(analysis) : statement);
    }

    /** Returns 0 for any other run of messages. */
    private static int extendedLength(Message first) {
        boolean parses = first.type() == PARSE;
        int length = parses ? first.size() : 0;
        Message next = parses ? first.following(null) : first;
        if (next == null || next.type() != BIND || !next.isOfUnnamedPortal()) {
            return 0;
        }
        if (next.isOfUnnamedStatement() != parses || first.isOfUnnamedStatement() != parses) {
            return 0;
        }
        length += next.size();
        next = next.following(parses ? next : null);
        if (next != null && next.type() == DESCRIBE && !next.namesStatement() && next.isOfUnnamedPortal()) {
            length += next.size();
            next = next.following(next);
        }
        if (next == null || next.type() != EXECUTE || !next.isOfUnnamedPortal() || !next.fetchesAll()) {
            return 0;
        }
        length += next.size();
        next = next.following(next);
        return next != null && next.type() == SYNC ? length + next.size() : 0;
    }

    boolean isPreparedOn(Backend backend) {
        return firstType != BIND || preparedOn(backend) != null;
    }

    private @Nullable Prepared preparedOn(Backend backend) {
        Prepared prepared = statement == null ? null : backend.statements.get(statement.key(session.settings));
        return prepared != null && statement != null && StatementRelay.serves(prepared, statement) ? prepared : null;
    }

    /** Returns false, having sent nothing, if the backend lacks the statement. */
    boolean sendTo(Backend backend) {
        ByteBuf in = session.link.input();
        int sent = 0;
        if (firstType == BIND) {
            Prepared prepared = preparedOn(backend);
            if (prepared == null) {
                return false;
            }
            session.message.frame(in, in.readerIndex(), MAX_BYTES);
            sent = session.message.writeBindHead(backend.link.out(), prepared.name);
        } else if (firstType == PARSE) {
            backend.requests.changing("");
            backend.requests.expect(PARSE, Audience.CLIENT, this);
        }
        // Whatever fails, everything up to the ReadyForQuery is this client's.
        backend.requests.expect(firstType == QUERY ? QUERY : SYNC, Audience.CLIENT, null);
        backend.link.out().writeBytes(in, in.readerIndex() + sent, length - sent);
        return true;
    }

    @Override
    public void succeeded() {
        parsed = true;
    }

    @Override
    public void failed(@Nullable ErrorResponse error) {
        parsed = false;
    }

    /** Takes it out of the client's input, with the one trace that it leaves in the session. */
    void consume() {
        if (firstType != BIND) {
            session.statements.put("", parsed ? statement : null);
        }
        session.message.forget();
        session.link.consume(length);
    }
}
