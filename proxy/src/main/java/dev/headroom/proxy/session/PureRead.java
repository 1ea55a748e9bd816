package dev.headroom.proxy.session;

import static dev.headroom.wire.FrontendMessages.BIND;
import static dev.headroom.wire.FrontendMessages.EXECUTE;
import static dev.headroom.wire.FrontendMessages.PARSE;
import static dev.headroom.wire.FrontendMessages.QUERY;
import static java.util.Objects.requireNonNull;

import dev.headroom.proxy.session.BackendStatements.Prepared;
import dev.headroom.proxy.stats.Counter;
import dev.headroom.sql.Analysis;
import dev.headroom.sql.catalog.Assessment;
import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.Frames;
import dev.headroom.wire.FrontendMessages;
import dev.headroom.wire.Recipient;
import dev.headroom.wire.ReplyObserver;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/**
 * A complete autocommit request that is known to have no effect. A {@link Batch} makes sure of that as it runs.
 *
 * <p>It is one Query, or an Execute of a whole portal with its Bind and its Sync, after a Parse of the unnamed statement
 * or of none. Its bytes stay in the client's input until it has been answered, ready to be sent again.
 */
final class PureRead {
    private static final int MAX_BYTES = 8 * 1024;

    final Session session;

    ReadHistory history = new ReadHistory();

    /** The batch that will answer it, until it leaves. */
    @Nullable
    Batch batch;

    /** What the batch reckoned with when it joined. */
    long cost;

    long sentAt;
    /** The number of its transaction within the batch, and whether another read came before it there. */
    int transaction;

    boolean follows;

    /** No other read of its batch has run since the last check that left no doubt. */
    boolean firstSinceCheck;

    /** Its client believes that it is in a transaction. */
    boolean deferred;

    boolean erred;

    @Nullable
    Shape shape;

    /** As much of its reply as has come, until that may be sent on. */
    private @Nullable ByteBuf reply;

    private byte firstType;
    private int length;
    private @Nullable ClientStatement statement;
    private boolean parsed;

    private boolean describesWitness;

    /** The shared plan that it was sent as, until that is known to have been bound. */
    private SharedPlans.@Nullable Plan binding;

    /** For a Bind, the name of its statement on the backend that it was last found to run on. */
    private String preparedName = "";

    PureRead(Session session) {
        this.session = session;
    }

    /** Takes on the request that starts with this message. Returns false if that is not a pure read. */
    boolean recognize(ClientMessage first) {
        firstType = first.type();
        length = firstType == QUERY
                ? first.size()
                : firstType == PARSE || firstType == BIND ? first.lengthOfLoneRequest(true) : 0;
        if (length == 0 || length > MAX_BYTES || (firstType == QUERY && !first.canBeParsed())) {
            return false;
        }
        statement = firstType == QUERY ? null : knownStatement(first);
        if (firstType == BIND && statement == null) {
            return false;
        }
        Analysis analysis = statement == null ? session.analysis(first) : statement.analysis();
        Shape shape = shapeIfPure(session, analysis);
        deferred = session.local.deferredBegin() != null;
        if (shape == null
                || (deferred && (!DeferredTransaction.isIndifferent(shape) || first.mayNameTheMoment(length)))) {
            return false;
        }
        if (firstType == PARSE && statement == null) {
            statement = first.statement(analysis);
        }
        this.shape = shape;
        history = shape.history();
        return true;
    }

    /** Null unless the statement had no effect when its names were last looked up. */
    static @Nullable Shape shapeIfPure(Session session, Analysis analysis) {
        if (!Assessment.mayBePureRead(analysis)) {
            return null;
        }
        Shape shape = session.shape(analysis);
        return shape.isPureRead() ? shape : null;
    }

    /** A Bind's statement if it is fit to batch, or the unnamed one if a Parse only repeats it. */
    private @Nullable ClientStatement knownStatement(ClientMessage first) {
        ClientStatement known = session.state.statements.get(first.statementName());
        if (known == null || known.isFromSql()) {
            return null;
        }
        boolean described = known.description() != null;
        return (firstType == BIND
                        ? described
                        : !described && known.reading() == null && first.defines(known.definition()))
                ? known
                : null;
    }

    /** If not, it takes a lease to make the backend fit, or to find another. */
    boolean canRunOn(Backend backend) {
        Shape read = requireNonNull(shape);
        return (backend.catalog.names.lastLookupSucceeded()
                        || read.analysis().references().isEmpty())
                && session.acquisition.requirements.fits(backend)
                && (!deferred || backend.server.isReplica() || session.deferred.isReadCommittedOn(backend))
                && !backend.defined.showOthers(read.effects().readSettings(), session.state.settings)
                && (firstType != BIND || isPreparedOn(backend, requireNonNull(statement)));
    }

    private boolean isPreparedOn(Backend backend, ClientStatement bound) {
        Prepared prepared = backend.statements.get(bound.key(session.state.settings));
        preparedName = prepared == null ? "" : prepared.name;
        return prepared != null && StatementRelay.serves(prepared, bound);
    }

    /** Sends all but its Sync to a backend that it has just been found to {@linkplain #canRunOn run on}. */
    void sendTo(Backend backend, ReplyObserver observer) {
        // Whatever fails, everything up to the Execute's last reply is this client's.
        backend.requests.expect(EXECUTE, Recipient.CLIENT, observer);
        ByteBuf in = session.link.input();
        ByteBuf out = backend.link.out();
        ClientMessage first = session.message;
        first.frame(in, in.readerIndex(), MAX_BYTES);
        session.queries.batched(backend, requireNonNull(shape), first, statement);
        if (firstType != BIND) {
            backend.requests.changing("");
        }
        parsed = false;
        erred = false;
        PlanMatch match = session.caches().shapes().planMatch;
        binding = match.find(session, first, requireNonNull(shape), backend);
        if (binding != null) {
            match.writeBind(out, binding);
            describesWitness = binding.hasWitness;
            if (describesWitness) {
                FrontendMessages.naming(
                        out, FrontendMessages.DESCRIBE, FrontendMessages.STATEMENT, binding.witnessName);
            }
            match.writeRun(out, first);
        } else if (firstType == QUERY) {
            first.writeAsParse(out);
        } else {
            int sent = firstType == BIND ? first.writeBindHead(out, preparedName) : 0;
            out.writeBytes(in, in.readerIndex() + sent, length - sent - Frames.HEADER);
        }
    }

    /** Returns whether the client is to get this reply. */
    boolean takesReply(byte type, ByteBuf body) {
        if (binding != null) {
            takeBinding(type);
            return false;
        }
        parsed |= type == BackendMessages.PARSE_COMPLETE;
        return firstType != QUERY || ClientMessage.AS_FOR_QUERY.reply(type, body);
    }

    private void takeBinding(byte type) {
        if (type == (describesWitness ? BackendMessages.ROW_DESCRIPTION : BackendMessages.BIND_COMPLETE)) {
            binding = null;
            parsed = true;
            if (batch != null) {
                session.counters.add(Counter.SHARED_PLAN_RUNS, 1);
            }
            if (firstType != QUERY && batch != null) {
                Frames.write(reply(), BackendMessages.PARSE_COMPLETE);
                Frames.write(reply(), BackendMessages.BIND_COMPLETE);
            }
        }
    }

    /** Returns whether the error may be a shared plan's alone, so that the read has to be sent again as it came. */
    boolean failedToBind(Backend backend, ErrorResponse error) {
        return binding != null && SharedRun.failedToBind(backend, binding, error);
    }

    void keepReply(ByteBuf in, int index, int count) {
        reply().writeBytes(in, index, count);
    }

    private ByteBuf reply() {
        reply = reply != null ? reply : session.link.newOutput();
        return reply;
    }

    void sendReply() {
        if (reply != null) {
            session.link.send(reply);
            reply = null;
        }
    }

    /** It has been answered, or leaves its batch unanswered. */
    void leave() {
        if (batch != null) {
            batch = null;
            session.enter(ClientPhase.IDLE);
        }
        if (reply != null) {
            reply.release();
            reply = null;
        }
    }

    /** Takes it out of the client's input, with the one trace that it leaves in the session. */
    void consume() {
        if (firstType != BIND) {
            session.state.statements.put("", parsed ? statement : null);
        }
        session.message.forget();
        session.link.consume(length);
    }
}
