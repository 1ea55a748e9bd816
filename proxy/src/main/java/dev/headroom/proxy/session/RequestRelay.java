package dev.headroom.proxy.session;

import static dev.headroom.wire.FrontendMessages.BIND;
import static dev.headroom.wire.FrontendMessages.CLOSE;
import static dev.headroom.wire.FrontendMessages.DESCRIBE;
import static dev.headroom.wire.FrontendMessages.EXECUTE;
import static dev.headroom.wire.FrontendMessages.FUNCTION_CALL;
import static dev.headroom.wire.FrontendMessages.PARSE;
import static dev.headroom.wire.FrontendMessages.QUERY;

import dev.headroom.core.admission.Lane;
import dev.headroom.proxy.config.PoolMode;
import dev.headroom.proxy.io.MemoryUse.Part;
import dev.headroom.sql.Access;
import dev.headroom.sql.Analysis;
import dev.headroom.sql.Analysis.BoundSetting;
import dev.headroom.sql.Analyzer;
import dev.headroom.sql.Builtins;
import dev.headroom.sql.Command;
import dev.headroom.sql.Effect;
import dev.headroom.sql.Effects;
import dev.headroom.sql.ExtensionSettings;
import dev.headroom.sql.Splices;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.ProtocolException;
import dev.headroom.wire.Recipient;
import dev.headroom.wire.ReplyObserver;
import dev.headroom.wire.SqlState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Sends each kind of request to the backend, with whatever has to go ahead of it, and notes what it
 * may do. A method that returns false has left the message to be offered again once the backend owes nothing.
 */
final class RequestRelay {
    private static final Effects RELEASES = Effects.of(Effect.RELEASES);

    /** Stands among the changes for a statement that was parsed and not run, whose constants pass the checks of domains. */
    private static final Analysis ANY_CONSTANT = Analyzer.analyzeBody("SELECT ''");

    private static final ErrorResponse RESET_TOO_LATE = ErrorResponse.error(
                    SqlState.FEATURE_NOT_SUPPORTED,
                    "this statement cannot reset a startup parameter on the server connection that the client holds")
            .detail(
                    "A reset in a function or a DO block, or by set_config, would return to the server's default. Run the transaction"
                            + " again, or use a plain RESET.");

    private static final int MAX_SPLICED_PARAMETERS = 100;
    private static final int BYTES_PER_PORTAL = 200;

    final ClientStatementNames ownNames;

    private final Lease lease;
    private final Backend backend;
    private final StatementRelay statements;
    private final ParseSettingsRestore parseSettings;

    /** The portals whose statements hold commands. */
    private final Map<String, Analysis> portals = new HashMap<>();

    private long portalBytes;
    private LaneChoice laneChoice = LaneChoice.WRITE;
    private Access access = Access.NONE;
    private boolean provided;
    private boolean preparationFailed;

    RequestRelay(Lease lease) {
        this.lease = lease;
        backend = lease.backend;
        parseSettings = new ParseSettingsRestore(lease);
        ownNames = new ClientStatementNames(backend, parseSettings, this::preparationErred);
        statements = new StatementRelay(lease, ownNames, parseSettings);
    }

    void begin(LaneChoice first) {
        laneChoice = first;
        access = Access.NONE;
    }

    Lane lane() {
        return laneChoice.lane();
    }

    void settled() {
        portals.clear();
        portalBytes = 0;
        backend.link.memoryUse().set(Part.TRANSACTION, 0);
    }

    /** Whether a Query is waiting whose preparations may have failed, and which is owed a ReadyForQuery even then. */
    boolean owesReady() {
        return provided;
    }

    boolean relay(ClientMessage message, boolean batchOpen) {
        parseSettings.next(batchOpen);
        return switch (message.type()) {
            case QUERY -> query(message, batchOpen);
            case PARSE -> parse(message, batchOpen);
            case BIND -> use(message);
            case DESCRIBE -> message.namesStatement() ? use(message) : forward(message);
            case CLOSE -> message.namesStatement() ? close(message) : closePortal(message);
            case EXECUTE -> execute(message);
            case FUNCTION_CALL -> call(message, batchOpen);
            default -> sync(message);
        };
    }

    private boolean query(ClientMessage message, boolean batchOpen) {
        if ((batchOpen && !backend.replies.isEmpty()) || statements.isAnyInDoubt()) {
            return false;
        }
        Session session = lease.session();
        Analysis analysis = session.analysis(message);
        if (!provided) {
            preparationFailed = false;
            checkLexing(message, batchOpen);
            Shape shape = session.shape(analysis);
            session.queries.running(shape, message, null);
            session.running.sending(shape, backend);
            noteValues(shape, message, null);
            provided = running(analysis, shape, null);
            provided |= provideNames(analysis, shape) || backend.requests.hasRunWithin();
            if (provided) {
                endPreparations();
                return false;
            }
        }
        provided = false;
        session.state.statements.put("", null);
        if (preparationFailed) {
            message.skip();
            backend.requests.sync(Recipient.CLIENT, null);
            return true;
        }
        if (analysis.control().isLoneEnd()
                && !batchOpen
                && lease.implicit.isExpectedToEnd()
                && lease.names.isDue()
                && message.canBeParsed()
                && !backend.showsLogTo(session.state.settings)) {
            endWithCheck(message);
            return true;
        }
        if (lease.sharedRun.bind(message, session.shape(analysis), batchOpen)) {
            runShared(message);
            return true;
        }
        if (analysis.commands().isEmpty()) {
            return endRequest(message);
        }
        CommandRelay watch = new CommandRelay(lease, commands(analysis));
        watch.sendQuery(message);
        statements.synced();
        return follow(watch);
    }

    private boolean parse(ClientMessage message, boolean batchOpen) {
        String name = message.statementName();
        Session session = lease.session();
        Analysis analysis = session.analysis(message);
        Shape shape = session.shape(analysis);
        if ((!name.isEmpty() && statements.isInDoubt(name)) || waitsForNames(analysis, shape)) {
            return false;
        }
        checkLexing(message, batchOpen);
        noteParsing(shape);
        provideNames(analysis, shape);
        session.queries.parsing(shape, message);
        if (name.isEmpty() && lease.sharedRun.bind(message, shape, batchOpen)) {
            session.state.statements.put("", message.statement(analysis));
            message.skip();
        } else {
            statements.parse(message, name, shape);
        }
        return true;
    }

    /** The server reports a new encoding or reading of backslashes only at the Sync. Until then a text may be misread. */
    private void checkLexing(ClientMessage message, boolean batchOpen) {
        if (batchOpen
                && lease.changes.effects().has(Effect.CHANGES_LEXING)
                && message.text().contains("\\")) {
            lease.changes.add(Effects.of(Effect.UNKNOWN));
        }
    }

    private void noteParsing(Shape parsed) {
        lease.suspension.meets(parsed);
        if (!parsed.analysis().references().isEmpty()) {
            lease.changes.add(lease.session().shape(ANY_CONSTANT), backend.tenant.catalog());
        }
    }

    /** A statement's values may become SQL, where they may name a custom setting. */
    private void noteValues(Shape shape, ClientMessage message, @Nullable ClientStatement bound) {
        if (shape.isCovered() && !Splices.arePossible(shape.effects())) {
            return;
        }
        Effects named = Splices.effectsOf(bound == null ? message.text() : bound.text());
        for (int number = 1; bound != null && number <= MAX_SPLICED_PARAMETERS; number++) {
            String value = message.parameter(number);
            named = value == null ? named : named.with(Splices.effectsOf(value));
        }
        backend.tenant.catalog().noteSettings(named);
    }

    private boolean use(ClientMessage message) {
        String name = message.statementName();
        if (statements.isInDoubt(name)) {
            return false;
        }
        Session session = lease.session();
        ClientStatement statement = session.state.statements.get(name);
        if (statement == null) {
            return statements.use(message, name, null, false);
        }
        Analysis analysis = statement.analysis();
        Shape shape = session.shape(analysis);
        if (waitsForNames(analysis, shape)) {
            return false;
        }
        provideNames(analysis, shape);
        if (message.type() == BIND) {
            noteValues(shape, message, statement);
            running(analysis, shape, message);
            if (!analysis.commands().isEmpty()) {
                portalBytes += bytesOfPortal(analysis) - bytesOfPortal(portals.put(message.portalName(), analysis));
            } else if (!portals.isEmpty()) {
                portalBytes -= bytesOfPortal(portals.remove(message.portalName()));
            }
        } else {
            noteParsing(shape);
        }
        boolean sent = skipIfBound(message)
                || statements.use(message, name, statement, !name.isEmpty() && lists(analysis, shape));
        if (sent && message.type() == BIND) {
            session.queries.running(shape, message, statement);
            session.running.sending(shape, backend);
        }
        return sent;
    }

    private boolean skipIfBound(ClientMessage bind) {
        boolean bound = lease.sharedRun.takeBind();
        if (bound) {
            bind.skip();
        }
        return bound;
    }

    private void runShared(ClientMessage query) {
        query.skip();
        ReplyObserver ofSync = lease.sharedRun.sendRest();
        if (lease.names.isDue() && lease.implicit.isLoneRead() && !lease.consecutive.mayKeep()) {
            lease.names.sendAheadOfSync(false);
        }
        statements.synced();
        backend.requests.sync(Recipient.CLIENT, ofSync);
    }

    private static long bytesOfPortal(@Nullable Analysis analysis) {
        return analysis == null ? 0 : BYTES_PER_PORTAL + analysis.bytes();
    }

    private boolean closePortal(ClientMessage message) {
        lease.changes.add(RELEASES);
        return forward(message);
    }

    private boolean close(ClientMessage message) {
        String name = message.statementName();
        if (statements.isInDoubt(name)) {
            return false;
        }
        statements.close(message, name);
        return true;
    }

    private boolean execute(ClientMessage message) {
        Analysis analysis = portals.isEmpty() ? null : portals.get(message.portalName());
        if (analysis == null) {
            return forward(message);
        }
        if (statements.isAnyInDoubt()) {
            return false;
        }
        List<Command> commands = commands(analysis);
        ownNames.provide(commands, lease.session().state.statements);
        CommandRelay watch = new CommandRelay(lease, commands);
        watch.sendExecute(message);
        return follow(watch);
    }

    private boolean call(ClientMessage message, boolean batchOpen) {
        if (batchOpen && !backend.replies.isEmpty()) {
            return false;
        }
        Effects effects = Builtins.ofFunctionCall(message.functionOid());
        lease.changes.add(effects);
        if ((effects.has(Effect.UNKNOWN) && forgetSequences()) || backend.requests.hasRunWithin()) {
            endPreparations();
        }
        return endRequest(message);
    }

    private void preparationErred() {
        preparationFailed = true;
    }

    /** Keeps a request out of the implicit transaction of what was sent ahead of it, unless that is the client's own. */
    private void endPreparations() {
        if (!lease.implicit.isOpen()) {
            backend.requests.sync(Recipient.POOLER, null);
        }
    }

    /** The server would send its reply to a Query at once, and the check's in a second write. */
    private void endWithCheck(ClientMessage commit) {
        backend.requests.changing("");
        backend.requests.expect(EXECUTE, Recipient.CLIENT, ClientMessage.AS_FOR_QUERY);
        commit.writeAsParse(backend.link.out());
        commit.skip();
        lease.names.sendAheadOfSync(true);
        statements.synced();
        backend.requests.sync(Recipient.CLIENT, null);
    }

    private boolean sync(ClientMessage message) {
        boolean ended = lease.implicit.hasJustEnded();
        if (lease.names.isDue() && (ended || (lease.implicit.hasOnlyRead() && !lease.consecutive.mayKeep()))) {
            lease.names.sendAheadOfSync(ended);
        }
        return endRequest(message);
    }

    private boolean endRequest(ClientMessage message) {
        statements.synced();
        return forward(message);
    }

    private boolean forward(ClientMessage message) {
        message.sendTo(backend, null);
        return true;
    }

    private boolean follow(CommandRelay watch) {
        if (watch.blocks()) {
            lease.flow.drain();
        }
        return true;
    }

    private boolean waitsForNames(Analysis analysis, Shape shape) {
        return statements.isAnyInDoubt() && (!analysis.commands().isEmpty() || lists(analysis, shape));
    }

    /** Returns whether there was anything to send. */
    private boolean provideNames(Analysis analysis, Shape shape) {
        ClientStatements own = lease.session().state.statements;
        boolean sent = lists(analysis, shape) && ownNames.provideAll(own);
        return analysis.commands().isEmpty() ? sent : ownNames.provide(commands(analysis), own) || sent;
    }

    private boolean lists(Analysis analysis, Shape shape) {
        return shape.effects().has(Effect.LISTS_STATEMENTS)
                || (!analysis.commands().isEmpty()
                        && executed(analysis).stream()
                                .anyMatch(target ->
                                        lease.session().shape(target).effects().has(Effect.LISTS_STATEMENTS)));
    }

    /** The prepared statements that a text runs by EXECUTE. */
    private List<Analysis> executed(Analysis analysis) {
        return analysis.commands().stream()
                .map(this::target)
                .filter(Objects::nonNull)
                .toList();
    }

    private @Nullable Analysis target(Command command) {
        ClientStatement target = command instanceof Command.Execute run
                ? lease.session().state.statements.get(run.name())
                : null;
        return target == null ? null : target.analysis();
    }

    /** A text's commands, each EXECUTE followed by those of the statement that it runs. */
    private List<Command> commands(Analysis analysis) {
        List<Command> all = new ArrayList<>();
        for (Command command : analysis.commands()) {
            all.add(command);
            Analysis target = target(command);
            for (Command inner : target == null ? List.<Command>of() : target.commands()) {
                if (inner instanceof Command.Reset) {
                    lease.changes.add(Effects.of(Effect.RESETS_UNSEEN));
                } else {
                    all.add(inner);
                }
            }
            if (all.size() > Analysis.MAX_COMMANDS) {
                throw new ProtocolException(
                        SqlState.PROGRAM_LIMIT_EXCEEDED,
                        "one query may hold at most %d statements such as PREPARE, EXECUTE, DEALLOCATE, RESET and COPY"
                                .formatted(Analysis.MAX_COMMANDS));
            }
        }
        return all;
    }

    /** Notes that a statement is about to run. Returns whether something had to be sent ahead of it. */
    private boolean running(Analysis analysis, Shape shape, @Nullable ClientMessage bind) {
        if (shape.effects().has(Effect.READS_SEQUENCE)) {
            lease.sequences.reading(lease.changes.effects());
        }
        boolean mayRead = shape.mayReadSequence(lease.changes.effects().has(Effect.OPENS_TRANSACTION));
        note(shape);
        lease.suspension.meets(shape);
        noteBoundSettings(analysis, bind);
        analysis.paths().forEach(path -> lease.changes.addPath(valueOf(path, bind)));
        parseSettings.running();
        if (analysis.effects().has(Effect.CREATES_TEMPORARY)) {
            backend.statements.evictUsing(analysis.objectNames());
        }
        boolean sent = mayRead && forgetSequences();
        sent |= loadLibraries(shape.effects().readSettings());
        sent |= refuseLateReset(shape) || refuse(lease.session().running.refusalOf(shape, backend));
        if (!analysis.commands().isEmpty()) {
            for (Analysis target : executed(analysis)) {

                sent |= running(target.withoutCommands(), lease.session().shape(target), null);
            }
        }
        return sent;
    }

    /** Returns whether anything was sent. */
    private boolean loadLibraries(Set<String> readSettings) {
        boolean sent = false;
        for (String setting : readSettings) {
            String loader = ExtensionSettings.loaderOf(setting);
            if (loader != null) {
                backend.requests.runWithin(loader, ReplyObserver.onError(this::preparationErred));
                sent = true;
            }
        }
        return sent;
    }

    /**
     * Fails a statement that may reset a startup parameter to the wrong value, if the next try would have another backend.
     * Returns whether it did.
     */
    private boolean refuseLateReset(Shape shape) {
        BackendRequirements values = lease.session().acquisition.requirements;
        Effects effects = shape.effects();
        values.expect(effects.resetSettings());
        if (!effects.has(Effect.RESETS_UNSEEN)
                || !lease.pins().isEmpty()
                || lease.session().mode == PoolMode.SESSION
                || !values.lacksAny(backend, effects.resetSettings())) {
            return false;
        }
        return refuse(RESET_TOO_LATE);
    }

    /** Fails the statement that is about to run, unless there is no error. Returns whether it did. */
    private boolean refuse(@Nullable ErrorResponse error) {
        if (error != null) {
            preparationFailed = true;
            statements.failWith(error);
        }
        return error != null;
    }

    private boolean forgetSequences() {
        return lease.sequences.forgetAnothers(lease.session().state.sequenceMark, this::preparationErred);
    }

    void note(Shape shape) {
        lease.changes.add(shape, backend.tenant.catalog());
        lease.implicit.running(shape);
        if (shape.effects().has(Effect.DEFINES)) {
            // A routine's first call may come as soon as it exists, from a client that already holds a backend.
            backend.tenant.catalog().noteResets(shape.effects());
        }
        backend.link.memoryUse().set(Part.TRANSACTION, portalBytes + lease.changes.bytes());
        if (laneChoice == LaneChoice.READ) {
            access = LaneChoice.then(lease.session(), access, shape);
            if (!access.isRead() && access != Access.BEGIN && access != Access.NONE) {
                laneChoice = LaneChoice.WRITE;
                backend.slot.promote(System.nanoTime());
                lease.session().running.writes();
            }
        }
    }

    private void noteBoundSettings(Analysis analysis, @Nullable ClientMessage bind) {
        for (BoundSetting setting : analysis.boundSettings()) {
            String name = bind == null ? null : bind.parameter(setting.parameter());
            Effects effects = setting.effects(name);
            lease.session().acquisition.requirements.expect(effects.resetSettings());
            lease.changes.add(effects);
            if (effects.has(Effect.CHANGES_PATH)) {
                lease.changes.addPath(valueOf(setting.value(), bind));
            }
        }
    }

    /** Null if it cannot be seen. */
    private static @Nullable String valueOf(Analysis.Value value, @Nullable ClientMessage bind) {
        return value.parameter() == 0 ? value.text() : bind == null ? null : bind.parameter(value.parameter());
    }
}
