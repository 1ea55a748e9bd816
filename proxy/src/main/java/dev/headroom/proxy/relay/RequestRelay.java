package dev.headroom.proxy.relay;

import static dev.headroom.wire.FrontendMessages.BIND;
import static dev.headroom.wire.FrontendMessages.CLOSE;
import static dev.headroom.wire.FrontendMessages.DESCRIBE;
import static dev.headroom.wire.FrontendMessages.EXECUTE;
import static dev.headroom.wire.FrontendMessages.FUNCTION_CALL;
import static dev.headroom.wire.FrontendMessages.PARSE;
import static dev.headroom.wire.FrontendMessages.QUERY;

import dev.headroom.proxy.state.ClientStatement;
import dev.headroom.proxy.state.Shape;
import dev.headroom.wire.StartupPacket;
import dev.headroom.wire.sql.Access;
import dev.headroom.wire.sql.Analysis;
import dev.headroom.wire.sql.Analysis.BoundSetting;
import dev.headroom.wire.sql.Builtins;
import dev.headroom.wire.sql.Command;
import dev.headroom.wire.sql.Effect;
import dev.headroom.wire.sql.Effects;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Sends each kind of request to the backend, with whatever has to go ahead of it, and notes in the footprint what it
 * may do. A method that returns false has left the message to be offered again once the backend owes nothing.
 */
final class RequestRelay {
    private final Lease lease;
    private final Backend backend;
    private final StatementRelay statements;

    /** The portals whose statements hold commands. */
    private final Map<String, Analysis> portals = new HashMap<>();

    private Intent intent = Intent.WRITE;
    private Access access = Access.NONE;
    private boolean provided;

    RequestRelay(Lease lease) {
        this.lease = lease;
        backend = lease.backend;
        statements = new StatementRelay(lease, lease.ownNames);
    }

    void begin(Intent first) {
        intent = first;
        access = Access.NONE;
    }

    void settled() {
        portals.clear();
    }

    /** Whether a Query is waiting whose preparations may have failed, and which is owed a ReadyForQuery even then. */
    boolean owesReady() {
        return provided;
    }

    boolean relay(Message message, boolean batchOpen) {
        return switch (message.type()) {
            case QUERY -> query(message, batchOpen);
            case PARSE -> parse(message);
            case BIND -> use(message);
            case DESCRIBE -> message.namesStatement() ? use(message) : forward(message);
            case CLOSE -> message.namesStatement() ? close(message) : forward(message);
            case EXECUTE -> execute(message);
            case FUNCTION_CALL -> call(message, batchOpen);
            default -> endRequest(message);
        };
    }

    private boolean query(Message message, boolean batchOpen) {
        if ((batchOpen && !backend.replies.isEmpty()) || statements.isAnyInDoubt()) {
            return false;
        }
        Session session = lease.session();
        Analysis analysis = session.analysis(message);
        if (needsNames(analysis) && !provided) {
            lease.ownNames.takeFailure();
            provided = lease.ownNames.provide(analysis, session.statements);
            if (provided) {
                if (!batchOpen) {
                    backend.requests.sync(Audience.POOLER, null);
                }
                return false;
            }
        }
        boolean failed = provided && lease.ownNames.takeFailure();
        provided = false;
        session.statements.put("", null);
        if (failed) {
            message.skip();
            backend.requests.sync(Audience.CLIENT, null);
            return true;
        }
        if (running(analysis, null)) {
            backend.requests.query(SequenceGuard.FORGET, Audience.POOLER, null);
        }
        if (analysis.commands().isEmpty()) {
            return endRequest(message);
        }
        CommandWatch watch = new CommandWatch(lease, analysis);
        watch.sendQuery(message);
        statements.synced();
        return follow(watch);
    }

    private boolean parse(Message message) {
        String name = message.statementName();
        Session session = lease.session();
        Analysis analysis = session.analysis(message);
        if ((!name.isEmpty() && statements.isInDoubt(name)) || !provideNames(analysis)) {
            return false;
        }
        statements.parse(message, name, session.shape(analysis));
        return true;
    }

    private boolean use(Message message) {
        String name = message.statementName();
        if (statements.isInDoubt(name)) {
            return false;
        }
        ClientStatement statement = lease.session().statements.get(name);
        if (statement == null || message.type() != BIND) {
            return (statement == null || provideNames(statement.analysis()))
                    && statements.use(message, name, statement);
        }
        Analysis analysis = statement.analysis();
        if (!provideNames(analysis)) {
            return false;
        }
        if (running(analysis, message)) {
            backend.requests.runWithin(SequenceGuard.FORGET, null);
        }
        if (!analysis.commands().isEmpty()) {
            portals.put(message.portalName(), analysis);
        } else if (!portals.isEmpty()) {
            portals.remove(message.portalName());
        }
        return statements.use(message, name, statement);
    }

    private boolean close(Message message) {
        String name = message.statementName();
        if (statements.isInDoubt(name)) {
            return false;
        }
        statements.close(message, name);
        return true;
    }

    private boolean execute(Message message) {
        Analysis analysis = portals.isEmpty() ? null : portals.get(message.portalName());
        if (analysis == null) {
            return forward(message);
        }
        if (!provideNames(analysis)) {
            return false;
        }
        CommandWatch watch = new CommandWatch(lease, analysis);
        watch.sendExecute(message);
        return follow(watch);
    }

    private boolean call(Message message, boolean batchOpen) {
        if (batchOpen && !backend.replies.isEmpty()) {
            return false;
        }
        lease.footprint.add(Builtins.ofFunctionCall(message.functionOid()));
        return endRequest(message);
    }

    private boolean endRequest(Message message) {
        statements.synced();
        return forward(message);
    }

    private boolean forward(Message message) {
        backend.requests.forward(message, null);
        return true;
    }

    private boolean follow(CommandWatch watch) {
        if (watch.blocks()) {
            lease.drain();
        }
        return true;
    }

    private static boolean needsNames(Analysis analysis) {
        return !analysis.commands().isEmpty() || analysis.effects().has(Effect.LISTS_STATEMENTS);
    }

    private boolean provideNames(Analysis analysis) {
        if (needsNames(analysis)) {
            if (statements.isAnyInDoubt()) {
                return false;
            }
            lease.ownNames.provide(analysis, lease.session().statements);
        }
        return true;
    }

    /** Notes that a statement is about to run. Returns whether the backend has to forget its sequence values first. */
    private boolean running(Analysis analysis, @Nullable Message bind) {
        Session session = lease.session();
        Effects before = lease.footprint.effects();
        boolean readsSequence = note(session.shape(analysis));
        noteBoundSettings(analysis, bind);
        for (Command command : analysis.commands()) {
            ClientStatement target = command instanceof Command.Execute run ? session.statements.get(run.name()) : null;
            if (target != null) {
                readsSequence |= note(session.shape(target.analysis()));
                noteBoundSettings(target.analysis(), null);
            }
        }
        boolean forget = readsSequence && lease.sequences.reading(session.sequenceMark, before);
        if (forget) {
            backend.sequenceOwner = null;
        }
        return forget;
    }

    /** Returns whether the statement asks for a sequence's value. */
    boolean note(Shape shape) {
        lease.footprint.add(shape);
        if (intent == Intent.READ) {
            access = access.then(shape.access());
            if (!access.isRead() && access != Access.BEGIN && access != Access.NONE) {
                intent = Intent.WRITE;
                backend.slot.promote(System.nanoTime());
            }
        }
        return shape.effects().has(Effect.READS_SEQUENCE);
    }

    private void noteBoundSettings(Analysis analysis, @Nullable Message bind) {
        for (BoundSetting setting : analysis.boundSettings()) {
            String name = bind == null ? null : bind.parameter(setting.parameter());
            lease.footprint.add(
                    name == null
                            ? Effects.ofUnnamedSetting(setting.local())
                            : Effects.ofSetting(StartupPacket.fold(name), setting.local()));
        }
    }
}
