package dev.headroom.proxy.session;

import static dev.headroom.wire.BackendMessages.FAILED;
import static dev.headroom.wire.BackendMessages.IDLE;
import static dev.headroom.wire.BackendMessages.IN_TRANSACTION;
import static dev.headroom.wire.FrontendMessages.BIND;
import static dev.headroom.wire.FrontendMessages.CLOSE;
import static dev.headroom.wire.FrontendMessages.DESCRIBE;
import static dev.headroom.wire.FrontendMessages.EXECUTE;
import static dev.headroom.wire.FrontendMessages.FLUSH;
import static dev.headroom.wire.FrontendMessages.PARSE;
import static dev.headroom.wire.FrontendMessages.QUERY;
import static dev.headroom.wire.FrontendMessages.SYNC;
import static java.util.Objects.requireNonNull;

import dev.headroom.proxy.config.PoolMode;
import dev.headroom.sql.Analysis;
import dev.headroom.sql.Control;
import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.Frames;
import dev.headroom.wire.SqlState;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for PostgreSQL while a client has no backend. It answers a lone BEGIN, which then goes out with the first
 * statement, and it plays out a refusal: one error, everything skipped up to the Sync, and a transaction that stays
 * failed until the client ends it. Pings are never answered here, since that would call a dead server healthy.
 */
final class LocalReplies {
    private static final ErrorResponse ABORTED = ErrorResponse.error(
            SqlState.IN_FAILED_TRANSACTION,
            "current transaction is aborted, commands ignored until end of transaction block");

    /** What has become of the messages since the last Sync. */
    private enum Request {
        NONE,
        /** Everything since the last Sync was answered here. */
        ANSWERED,
        /** It is a lone BEGIN, or the lone end of a transaction that has no backend. */
        CONTROLLING,
        /** Its Parses are accepted unchecked. */
        ACCEPTING,
        /** An error has been sent, and this is the request that it was for. */
        REFUSED,
        SKIPPING
    }

    private final Session session;
    private Request request = Request.NONE;
    private byte status = IDLE;
    private @Nullable Analysis begin;
    private String beginSql = "";
    private @Nullable Analysis lastParsed;
    private @Nullable String exitPortal;
    private @Nullable ClientStatement bound;

    LocalReplies(Session session) {
        this.session = session;
    }

    /** The BEGIN that the client believes has run. */
    @Nullable
    Analysis deferredBegin() {
        return begin;
    }

    String deferredSql() {
        return beginSql;
    }

    /** Roughly the memory that it keeps between messages. */
    long bytes() {
        return beginSql.length() + (lastParsed == null ? 0 : lastParsed.bytes());
    }

    /** Whether nothing of the client's current request or transaction has been answered here. */
    boolean isIdle() {
        return status == IDLE && isBetweenRequests();
    }

    boolean isBetweenRequests() {
        return request == Request.NONE;
    }

    /** Returns the status of the client's transaction, which a read in a batch leaves deferred. */
    byte afterBatchedRead(boolean erred) {
        if (status != IDLE) {
            session.deferred.read();
            status = erred ? FAILED : status;
        }
        return status;
    }

    boolean hasFailedTransaction() {
        return status == FAILED;
    }

    /** A backend has taken over the transaction, if there was one. */
    void handedOver() {
        request = Request.NONE;
        endTransaction();
    }

    /** The backend has gone with nothing of the transaction that the client would miss, so its BEGIN, if any, is deferred again. */
    void resume(@Nullable Analysis deferred, String sql) {
        status = deferred == null ? IDLE : IN_TRANSACTION;
        begin = deferred;
        beginSql = sql;
    }

    /** Answers the waiting request with an error. It never runs. */
    void refuse(ErrorResponse error) {
        error.write(session.link.out());
        request = Request.REFUSED;
        lastParsed = null;
    }

    /** Whether the request consists of Parses alone, which cannot clash with a statement that the client has. */
    boolean canAcceptParses(ClientMessage first) {
        ClientMessage message = first;
        while (message != null && message.type() == PARSE && isFreeName(message)) {
            message = message.next();
        }
        return first.type() == PARSE && message != null && message.type() == SYNC;
    }

    void acceptParses() {
        request = Request.ACCEPTING;
    }

    /** Returns false, having done nothing, if the message needs a backend. */
    boolean answer(ClientMessage message) {
        if (request == Request.NONE && (mayDefer() || status == IN_TRANSACTION) && isLoneControl(message)) {
            request = Request.CONTROLLING;
        }
        boolean answered = switch (request) {
            case CONTROLLING -> control(message);
            case REFUSED, SKIPPING -> skip(message);
            case NONE, ANSWERED, ACCEPTING -> reply(message);
        };
        if (answered) {
            message.skip();
        }
        return answered;
    }

    private boolean reply(ClientMessage message) {
        return switch (message.type()) {
            case QUERY -> query(message);
            case CLOSE -> close(message);
            case SYNC -> (request != Request.NONE || status == FAILED) && ready();
            case FLUSH -> true;
            case PARSE -> (request == Request.ACCEPTING && isFreeName(message)) ? accept(message) : inFailure(message);
            default -> message.isCopy() || inFailure(message);
        };
    }

    private boolean query(ClientMessage message) {
        Analysis analysis = session.analysis(message);
        Control control = analysis.control();
        if (control.isLoneBegin() && mayDefer()) {
            defer(analysis, message.text());
        } else if (status != IDLE && control.isLoneEnd()) {
            end(control);
        } else {
            return inFailure(message);
        }
        session.state.statements.put("", null);
        return ready();
    }

    /** A listener's transaction needs a backend, by which notifications are timed. */
    private boolean mayDefer() {
        return status == IDLE && session.mode == PoolMode.TRANSACTION && session.state.subscriptions == null;
    }

    /** Whether a whole request is here that only begins or ends a transaction: a Parse or none, a Bind, a Describe or none, an Execute. */
    private boolean isLoneControl(ClientMessage first) {
        boolean parses = first.type() == PARSE;
        Analysis analysis = parses || first.type() == BIND ? LaneChoice.analysis(session, first, null) : null;
        if (analysis == null
                || !(status == IDLE
                        ? analysis.control().isLoneBegin()
                        : analysis.control().isLoneEnd())) {
            return false;
        }
        String name = first.statementName();
        ClientStatement statement = parses ? first.statement(analysis) : session.state.statements.get(name);
        if (statement == null || !statement.declaresNoParameters() || (parses && !isFreeName(first))) {
            return false;
        }
        ClientMessage next = parses ? first.next() : first;
        if (next == null || next.type() != BIND || !next.statementName().equals(name) || !next.bindsNothing()) {
            return false;
        }
        return next.lengthOfLoneRun(false) > 0;
    }

    private boolean control(ClientMessage message) {
        return switch (message.type()) {
            case PARSE -> accept(message);
            case BIND -> {
                bound = session.state.statements.get(message.statementName());
                yield send(BackendMessages.BIND_COMPLETE);
            }
            case DESCRIBE -> send(BackendMessages.NO_DATA);
            case EXECUTE -> {
                if (status == IDLE) {
                    defer(requireNonNull(bound).analysis(), bound.text());
                } else {
                    end(requireNonNull(bound).analysis().control());
                }
                bound = null;
                yield true;
            }
            default -> ready();
        };
    }

    private void defer(Analysis analysis, String sql) {
        status = IN_TRANSACTION;
        begin = analysis;
        beginSql = sql;
        complete(analysis.control() == Control.LONE_BEGIN ? "BEGIN" : "START TRANSACTION");
    }

    private void end(Control control) {
        complete(status == IN_TRANSACTION && control == Control.LONE_COMMIT ? "COMMIT" : "ROLLBACK");
        endTransaction();
    }

    private boolean close(ClientMessage message) {
        if (message.namesStatement()) {
            session.state.statements.put(message.statementName(), null);
        }
        return send(BackendMessages.CLOSE_COMPLETE);
    }

    private boolean accept(ClientMessage message) {
        session.state.statements.put(message.statementName(), message.statement(session.analysis(message)));
        return send(BackendMessages.PARSE_COMPLETE);
    }

    /** In a failed transaction a plain COMMIT or ROLLBACK works here, a fancier one needs a backend, and all else fails. */
    private boolean inFailure(ClientMessage message) {
        if (status != FAILED) {
            return false;
        }
        Analysis analysis = LaneChoice.analysis(session, message, null);
        Control control = analysis == null ? Control.NONE : analysis.control();
        if (control == Control.EXITS_FIRST || control == Control.EMPTY) {
            return false;
        }
        if (control.isLoneEnd() && message.type() == PARSE) {
            return isFreeName(message) && accept(message);
        }
        if (control.isLoneEnd() && message.type() == BIND) {
            exitPortal = message.portalName();
            return send(BackendMessages.BIND_COMPLETE);
        }
        if (message.type() == DESCRIBE && message.namesStatement()) {
            return false;
        }
        boolean exits = (message.type() == DESCRIBE || message.type() == EXECUTE)
                && message.portalName().equals(exitPortal);
        if (exits && message.type() == DESCRIBE) {
            return send(BackendMessages.NO_DATA);
        }
        if (exits) {
            complete("ROLLBACK");
            endTransaction();
            return true;
        }
        refuse(ABORTED);
        return skip(message);
    }

    /** Drops a refused request, and works out whether its client now believes that it is in a transaction. */
    private boolean skip(ClientMessage message) {
        boolean first = request == Request.REFUSED;
        request = Request.SKIPPING;
        Analysis analysis = LaneChoice.analysis(session, message, lastParsed);
        if (status == IN_TRANSACTION) {
            status = FAILED;
        }
        if (message.type() == PARSE) {
            lastParsed = analysis;
        } else if (analysis != null && analysis.leavesTransactionOpen()) {
            status = FAILED;
        }
        if (message.type() == QUERY
                || (message.type() == PARSE && message.statementName().isEmpty())) {
            session.state.statements.put("", null);
        }
        boolean ends = message.type() == SYNC || (first && message.endsRequest());
        return !ends || ready();
    }

    private boolean isFreeName(ClientMessage parse) {
        String name = parse.statementName();
        return name.isEmpty() || session.state.statements.get(name) == null;
    }

    private void endTransaction() {
        status = IDLE;
        begin = null;
        beginSql = "";
        exitPortal = null;
    }

    private void complete(String tag) {
        BackendMessages.commandComplete(session.link.out(), tag);
    }

    private boolean send(byte type) {
        Frames.write(session.link.out(), type);
        if (request == Request.NONE) {
            request = Request.ANSWERED;
        }
        return true;
    }

    private boolean ready() {
        request = Request.NONE;
        lastParsed = null;
        session.ready(status);
        session.link.loop().execute(() -> session.rested(false));
        return true;
    }
}
