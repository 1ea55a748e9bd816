package dev.headroom.proxy.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;

import dev.headroom.proxy.config.Target;
import dev.headroom.proxy.io.Digest;
import dev.headroom.proxy.io.MemoryUse.Part;
import dev.headroom.proxy.pool.Destination;
import dev.headroom.proxy.server.Interned;
import dev.headroom.proxy.server.ReportedParameters;
import dev.headroom.sql.Analysis;
import dev.headroom.wire.ProtocolException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that a client's session holds between transactions, as plain values for another process. Texts are raw, but for the
 * reported parameters. State that is added to {@link SessionState} has to be added here, or to keep its client from moving.
 *
 * @param target stands for the server, the database, the role and the connect query that the rest was learned under
 * @param channels those that it listens to
 */
public record SessionSnapshot(
        String target,
        Settings startup,
        Settings inherited,
        Settings settings,
        Map<String, String> startupReported,
        Map<String, String> reported,
        List<Statement> statements,
        Set<String> channels,
        Requirements requirements,
        boolean readsSequences,
        boolean readsSequencesLater) {

    /** See {@link SessionSettings}. */
    public record Settings(Map<String, String> values, Set<String> customNames) {
        static Settings of(SessionSettings settings) {
            return new Settings(settings.values(), settings.customNames());
        }

        SessionSettings restore() {
            return SessionSettings.of(values).defining(customNames);
        }
    }

    /**
     * See {@link ClientStatement}.
     *
     * @param reading empty, or the values of {@link ParseSettings}
     * @param parameters null until it has been described
     */
    public record Statement(
            String name,
            String definition,
            int textLength,
            boolean fromSql,
            List<String> reading,
            @Nullable String parameters,
            @Nullable Digest columns) {
        public Statement {
            if (textLength < 0
                    || textLength > definition.length()
                    || !(reading.isEmpty() || reading.size() == ParseSettings.COUNT)) {
                throw new ProtocolException("a prepared statement is malformed");
            }
        }

        static Statement of(String name, ClientStatement statement) {
            ParseSettings reading = statement.reading();
            StatementDescription description = statement.description();
            String text = statement.text();
            return new Statement(
                    name,
                    statement.isFromSql() ? text : new String(statement.definition(), ISO_8859_1),
                    text.length(),
                    statement.isFromSql(),
                    reading == null ? List.of() : reading.values(),
                    description == null ? null : description.parameters(),
                    description == null ? null : description.columns());
        }

        /** Its text is analysed again, so two versions need not agree on how that is done. */
        ClientStatement restore(Session session) {
            byte[] bytes = definition.getBytes(ISO_8859_1);
            ParseSettings fixed = reading.isEmpty() ? null : Interned.of(new ParseSettings(reading));
            Analysis analysis = session.caches()
                    .shapes()
                    .analyze(bytes, textLength, fixed == null ? session.state.reported.dialect() : fixed.dialect());
            ClientStatement statement =
                    new ClientStatement(bytes, textLength, fromSql ? analysis.withoutCommands() : analysis, fromSql);
            if (fixed != null) {
                statement.fixReading(fixed);
            }
            if (parameters != null) {
                statement.described(Interned.of(new StatementDescription(parameters, columns)));
            }
            return statement;
        }
    }

    /**
     * See {@link BackendRequirements}.
     *
     * @param hasDefaults whether it has had a backend, whose {@link LoginDefaults} are the last two
     */
    public record Requirements(
            Map<String, String> startupValues,
            boolean metOthersSettings,
            Set<String> readUnset,
            boolean hasDefaults,
            Map<String, String> givenDefaults,
            Map<String, String> otherDefaults) {}

    static SessionSnapshot of(Session session) {
        SessionState state = session.state;
        List<Statement> statements = new ArrayList<>();
        for (String name :
                Stream.concat(state.statements.names().stream(), Stream.of("")).toList()) {
            ClientStatement statement = state.statements.get(name);
            if (statement != null) {
                statements.add(Statement.of(name, statement));
            }
        }
        BackendRequirements requirements = session.acquisition.requirements;
        TenantState tenant = session.destination().isLoaded()
                ? TenantState.of(session.destination().server().tenant)
                : new TenantState();
        return new SessionSnapshot(
                targetOf(requireNonNullElse(
                        requirements.defaultsOf(), session.destination().login().target())),
                Settings.of(state.startup),
                Settings.of(state.inherited()),
                Settings.of(state.settings),
                state.startupReported.values(),
                state.reported.values(),
                statements,
                state.subscriptions == null ? Set.of() : Set.copyOf(state.subscriptions.channels()),
                requirements.export(),
                tenant.readsSequences,
                tenant.readsSequencesLater);
    }

    private static String targetOf(Target target) {
        return String.join(
                "\0",
                target.servers().toString(),
                target.database(),
                target.role(),
                String.valueOf(target.connectQuery()));
    }

    /** Whether it was taken from a client that went to the same place. */
    public boolean leadsTo(Destination destination) {
        return target.equals(targetOf(destination.login().target()));
    }

    /** The same with no channels, and only a few statements. */
    public SessionSnapshot forRehearsal() {
        List<Statement> few = statements.stream()
                .filter(statement -> statement.textLength < 10_000)
                .limit(100)
                .toList();
        return new SessionSnapshot(
                target,
                startup,
                inherited,
                settings,
                startupReported,
                reported,
                few,
                Set.of(),
                requirements,
                readsSequences,
                readsSequencesLater);
    }

    /** Makes the session again, and sends its client nothing. */
    Session restore(ClientConnection connection, Destination destination) {
        ReportedParameters atLogin = ReportedParameters.of(startupReported);
        Session session = connection.newSession(
                destination, new CheckedLogins.Result(startup.restore(), inherited.restore(), atLogin, atLogin, 0));
        connection.handOver(session);
        session.state.settings = settings.restore();
        session.state.reported = ReportedParameters.of(reported);
        session.link.memoryUse().set(Part.SETTINGS, session.state.settings.bytes());
        statements.forEach(statement -> session.state.statements.put(statement.name, statement.restore(session)));
        session.acquisition.requirements.restore(
                requirements, leadsTo(destination) ? destination.login().target() : null);
        if (readsSequences) {
            TenantState tenant = TenantState.of(destination.server().tenant);
            tenant.readsSequences = true;
            if (readsSequencesLater) {
                tenant.readsSequencesLater = true;
            }
        }
        return session;
    }
}
