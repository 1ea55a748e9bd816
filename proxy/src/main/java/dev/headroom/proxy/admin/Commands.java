package dev.headroom.proxy.admin;

import dev.headroom.core.settings.SettingsException;
import dev.headroom.proxy.io.LogText;
import dev.headroom.proxy.session.Shutdown;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.SqlState;
import java.util.Locale;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out one user's commands. Errors have PgBouncer's texts where it has them, since scripts look for those. */
final class Commands {
    private static final Logger LOG = LoggerFactory.getLogger(Commands.class);

    private static final ErrorResponse TLS_HELD_BACK = ErrorResponse.notice(
            SqlState.SUCCESSFUL_COMPLETION,
            "the running certificate stays until both the key and the certificate are set");

    private final ProxyStatus status;
    private final Reloader reloader;
    private final ShutdownSequence shutdown;
    private final Controls controls;
    private final QueryControls queries;
    private final Shows shows;
    private final String user;
    private final boolean ownUser;

    Commands(Administration admin, String user, boolean ownUser) {
        status = admin.status;
        controls = admin.controls;
        queries = admin.queries;
        shows = admin.shows;
        reloader = admin.reloader;
        shutdown = admin.shutdown;
        this.user = user;
        this.ownUser = ownUser;
    }

    CommandResult run(String text) {
        if (access() == ConsoleAccess.NONE) {
            throw new CommandError(Console.notAllowed(user));
        }
        CommandLine request = CommandLine.parse(text);
        return switch (request.verb()) {
            case "" -> CommandResult.EMPTY;
            case "SHOW", "SELECT" -> shows.show(request);
            case "SET" -> set(request);
            case "RELOAD" -> asAdmin(request, () -> reload(request));
            case "PAUSE" -> asAdmin(request, () -> pause(scope(request)));
            case "RESUME" -> asAdmin(request, () -> resume(scope(request)));
            case "DISABLE", "ENABLE" -> asAdmin(request, () -> disable(request));
            case "RECONNECT" -> asAdmin(request, () -> reconnect(scope(request)));
            case "WAIT_CLOSE" -> asAdmin(request, () -> waitClose(scope(request)));
            case "KILL" -> asAdmin(request, () -> kill(scope(request)));
            case "KILL_CLIENT" -> asAdmin(request, () -> killClient(request));
            case "THROTTLE", "UNTHROTTLE", "CANCEL_CLIENTS", "KILL_CLIENTS" ->
                asAdmin(request, () -> new QueryCommands(queries).run(request));
            case "SHUTDOWN" -> asAdmin(request, () -> shutdown(request));
            case "SUSPEND" -> throw noOnlineRestart("SUSPEND");
            default -> throw request.invalid();
        };
    }

    static CommandError noOnlineRestart(String command) {
        return new CommandError(ErrorResponse.error(
                SqlState.FEATURE_NOT_SUPPORTED,
                command + " is not supported: to restart without downtime, use headroom serve --replace"));
    }

    private ConsoleAccess access() {
        return ConsoleAccess.of(status.config(), user, ownUser);
    }

    /** A SET's value stays out of the log, as it can be a secret. */
    private CommandResult asAdmin(CommandLine request, Supplier<CommandResult> command) {
        if (access() != ConsoleAccess.ADMIN) {
            throw new CommandError("admin access needed");
        }
        String argument = request.argument() == null ? "" : " '" + request.argument() + "'";
        String rest = request.rest().isEmpty() ? "" : " " + request.rest();
        LOG.info("{}", LogText.printable(request.verb() + argument + rest + " command issued by " + user));
        return command.get();
    }

    private Scope scope(CommandLine request) {
        String name = request.argument();
        if (name == null) {
            return Scope.ALL;
        }
        if (status.config().directory().servesConsole(name)) {
            throw new CommandError(
                    "cannot %s admin db: %s".formatted(request.verb().toLowerCase(Locale.ROOT), name));
        }
        if (status.config().directory().database(name) == null
                && !controls.singledOut().contains(name)
                && status.databases().stream().noneMatch(known -> known.name().equals(name))) {
            throw new CommandError("no such database: " + name);
        }
        return new Scope(name);
    }

    private CommandResult set(CommandLine request) {
        String key = request.argument();
        String value = request.value();
        if (key == null || value == null) {
            throw request.invalid();
        }
        if (DriverSettings.isOne(key)) {
            return CommandResult.done("SET")
                    .withNotice(ErrorResponse.notice(SqlState.SUCCESSFUL_COMPLETION, "SET ignored"));
        }
        return asAdmin(request, () -> {
            String obstacle;
            try {
                obstacle = reloader.set(key, value);
            } catch (SettingsException | IllegalArgumentException e) {
                throw new CommandError("SET failed: " + e.getMessage());
            }
            CommandResult done = CommandResult.done("SET");
            return obstacle == null ? withDateWarnings(done) : done.withNotice(TLS_HELD_BACK.detail(obstacle));
        });
    }

    private CommandResult reload(CommandLine request) {
        if (request.argument() != null) {
            throw request.invalid();
        }
        if (!reloader.reload()) {
            throw new CommandError(
                    ErrorResponse.error(SqlState.CONFIG_FILE_ERROR, "RELOAD failed, see logs for additional details"));
        }
        return withDateWarnings(CommandResult.done("RELOAD"));
    }

    private CommandResult withDateWarnings(CommandResult done) {
        CommandResult outcome = done;
        for (String warning : reloader.certificateWarnings()) {
            outcome = outcome.withNotice(ErrorResponse.notice(SqlState.WARNING, warning));
        }
        return outcome;
    }

    private CommandResult pause(Scope scope) {
        requireNotAllPaused();
        boolean changed = controls.pause(scope);
        return CommandResult.done("PAUSE").once(() -> hasTakenHold(scope), () -> {
            if (changed && !shutdown.hasBegun()) {
                controls.resume(scope);
            }
        });
    }

    private boolean hasTakenHold(Scope scope) {
        if (!controls.isPaused(scope)) {
            throw new CommandError("resumed before the pause was complete");
        }
        return controls.hasNoBackends(scope);
    }

    private void requireNotAllPaused() {
        if (controls.isPaused(Scope.ALL)) {
            throw new CommandError("already suspended/paused");
        }
    }

    private CommandResult resume(Scope scope) {
        if (scope.database() == null && shutdown.hasBegun()) {
            throw new CommandError("pooler is shutting down");
        }
        if (!controls.resume(scope)) {
            throw new CommandError(
                    scope.database() == null
                            ? "pooler is not paused/suspended"
                            : "database " + scope.database() + " is not paused");
        }
        return CommandResult.done("RESUME");
    }

    private CommandResult disable(CommandLine request) {
        String database = scope(request).database();
        if (database == null) {
            throw new CommandError("a database is required");
        }
        controls.setDisabled(database, request.verb().equals("DISABLE"));
        return CommandResult.done(request.verb());
    }

    private CommandResult reconnect(Scope scope) {
        controls.reconnect(scope);
        return CommandResult.done("RECONNECT");
    }

    private CommandResult waitClose(Scope scope) {
        return CommandResult.done("WAIT_CLOSE").once(() -> controls.hasNoOutdatedBackends(scope), () -> {});
    }

    private CommandResult kill(Scope scope) {
        controls.kill(scope);
        return CommandResult.done("KILL");
    }

    private CommandResult killClient(CommandLine request) {
        if (!request.keyword().matches("\\d{1,18}")) {
            throw new CommandError("invalid client pointer supplied: give an id from SHOW CLIENTS");
        }
        if (!controls.killClient(Long.parseLong(request.keyword()))) {
            throw new CommandError("client not found");
        }
        return CommandResult.done("KILL_CLIENT");
    }

    /** The immediate form has no reply: the connection's end tells a script that the proxy has let go. */
    private CommandResult shutdown(CommandLine request) {
        Shutdown form = switch (request.keyword()) {
            case "" -> Shutdown.IMMEDIATE;
            case "WAIT_FOR_SERVERS" -> Shutdown.WAIT_FOR_SERVERS;
            case "WAIT_FOR_CLIENTS" -> Shutdown.WAIT_FOR_CLIENTS;
            default -> throw request.invalid();
        };
        shutdown.begin(form);
        return CommandResult.done("SHUTDOWN").once(() -> form != Shutdown.IMMEDIATE, () -> {});
    }
}
