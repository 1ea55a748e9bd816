package dev.headroom.proxy.session;

import static dev.headroom.wire.FrontendMessages.BIND;
import static dev.headroom.wire.FrontendMessages.PARSE;
import static dev.headroom.wire.FrontendMessages.QUERY;
import static java.util.Objects.requireNonNullElse;

import dev.headroom.core.admission.Lane;
import dev.headroom.proxy.config.PoolMode;
import dev.headroom.sql.Access;
import dev.headroom.sql.Analysis;
import dev.headroom.sql.Hint;
import org.jspecify.annotations.Nullable;

/** Which lane a request takes, judged from as much of it as has arrived. */
enum LaneChoice {
    WRITE,
    /** It has only read so far. It stops counting as a read if it goes on to write. */
    READ,
    /** A hint or a setting says that it is a read, whatever it does. */
    DECLARED_READ;

    private static final int MAX_LOOKAHEAD = 64;

    Lane lane() {
        return this == WRITE ? Lane.WRITE : Lane.READ;
    }

    static LaneChoice of(Session session, ClientMessage first) {
        if (session.mode == PoolMode.SESSION) {
            return WRITE;
        }
        Lane configured = session.destination().user().lane();
        if (configured != null) {
            return configured == Lane.READ ? DECLARED_READ : WRITE;
        }
        Analysis begin = session.local.deferredBegin();
        Hint hint = begin == null ? Hint.NONE : begin.hint();
        Access start = begin == null ? Access.NONE : begin.access();
        Access prepared = start;
        Access run = start;
        boolean runs = false;
        Analysis lastParsed = null;
        ClientMessage message = first;
        for (int i = 0; i < MAX_LOOKAHEAD && message != null; i++) {
            Analysis analysis = analysis(session, message, lastParsed);
            if (analysis != null) {
                hint = hint == Hint.NONE ? analysis.hint() : hint;
                Shape shape = session.shape(analysis);
                if (message.type() == PARSE) {
                    lastParsed = analysis;
                    prepared = then(session, prepared, shape);
                } else {
                    run = then(session, run, shape);
                    runs = true;
                }
            }
            message = message.endsRequest() ? null : message.next();
        }
        if (hint == Hint.READ || (hint == Hint.NONE && session.state.reported.isReadOnly())) {
            return DECLARED_READ;
        }
        return hint == Hint.NONE && (runs ? run : prepared).isRead() ? READ : WRITE;
    }

    /** A transaction that opens with a read that is known to be slow counts as a read, as it would without its BEGIN. */
    static Access then(Session session, Access before, Shape next) {
        boolean opensWithSlowRead = before == Access.BEGIN
                && next.record.isSurelySlow()
                && next.access() == Access.READ
                && session.destination().server().pool().running().limit().isEnabled();
        return opensWithSlowRead ? Access.READ : before.then(next.access());
    }

    /** The statement that decides which backends fit a request: its first, or the one that has come along with its BEGIN. */
    static @Nullable Shape opening(Session session, ClientMessage message) {
        Shape first = session.shapeOf(message);
        return first != null && first.analysis().control().isLoneBegin()
                ? requireNonNullElse(firstRun(session, message), first)
                : first;
    }

    /** The first statement that a request runs, a BEGIN aside. Null if none has arrived. */
    static @Nullable Shape firstRun(Session session, ClientMessage first) {
        Analysis lastParsed = null;
        ClientMessage message = first;
        for (int i = 0; i < MAX_LOOKAHEAD && message != null; i++) {
            Analysis analysis = analysis(session, message, lastParsed);
            if (message.type() == PARSE) {
                lastParsed = analysis;
            } else if (analysis != null && !analysis.control().isLoneBegin()) {
                return session.shape(analysis);
            }
            message = message.endsRequest() ? null : message.next();
        }
        return null;
    }

    /** A Bind that follows a Parse is taken to be of that statement, unless it names one that the client has. */
    static @Nullable Analysis analysis(Session session, ClientMessage message, @Nullable Analysis lastParsed) {
        if (message.type() == QUERY || message.type() == PARSE) {
            return session.analysis(message);
        }
        if (message.type() != BIND) {
            return null;
        }
        String name = message.statementName();
        ClientStatement statement = name.isEmpty() && lastParsed != null ? null : session.state.statements.get(name);
        return statement == null ? lastParsed : statement.analysis();
    }
}
