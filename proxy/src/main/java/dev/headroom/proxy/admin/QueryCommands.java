package dev.headroom.proxy.admin;

import dev.headroom.core.queries.QueryFilter;
import dev.headroom.core.settings.SettingsException;
import dev.headroom.proxy.config.ThrottleSettings;
import dev.headroom.proxy.session.ClientMatch;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.SqlState;
import java.util.Collections;
import java.util.List;

/** THROTTLE, UNTHROTTLE, CANCEL_CLIENTS and KILL_CLIENTS. */
final class QueryCommands {
    private final QueryControls queries;

    QueryCommands(QueryControls queries) {
        this.queries = queries;
    }

    CommandResult run(CommandLine request) {
        try {
            return switch (request.verb()) {
                case "THROTTLE" -> throttle(request);
                case "UNTHROTTLE" -> unthrottle(request);
                case "CANCEL_CLIENTS" -> cancel(filter(request));
                default ->
                    CommandResult.done(
                            "KILL_CLIENTS " + queries.kill(filter(request)).size());
            };
        } catch (SettingsException e) {
            throw new CommandError(request.verb() + " failed: " + e.getMessage());
        }
    }

    private CommandResult throttle(CommandLine request) {
        String name = request.argument();
        if (name == null) {
            throw new CommandError(
                    "give the throttle a name, as in THROTTLE exports tag='action=export' max_connections=2");
        }
        queries.put(ThrottleSettings.throttle(name, request.pairs(), queries.throttles.get(name)));
        return CommandResult.done("THROTTLE");
    }

    private CommandResult unthrottle(CommandLine request) {
        String name = request.argument();
        if (name == null || !queries.throttles.remove(name)) {
            throw new CommandError("no such throttle: give a name from SHOW THROTTLES");
        }
        return CommandResult.done("UNTHROTTLE");
    }

    private static QueryFilter filter(CommandLine request) {
        if (request.argument() != null) {
            throw new CommandError("give a filter, as in " + request.verb() + " tag='action=export'");
        }
        return ThrottleSettings.filter(request.pairs());
    }

    private CommandResult cancel(QueryFilter filter) {
        List<ClientMatch> matches = queries.cancel(filter);
        CommandResult done = CommandResult.done("CANCEL_CLIENTS " + Collections.frequency(matches, ClientMatch.BUSY));
        int idle = Collections.frequency(matches, ClientMatch.IDLE_IN_TRANSACTION);
        return idle == 0
                ? done
                : done.withNotice(ErrorResponse.notice(
                        SqlState.SUCCESSFUL_COMPLETION,
                        "matching clients that are idle in a transaction have nothing to cancel, and keep their"
                                + " connections (" + idle + "); KILL_CLIENTS ends them"));
    }
}
