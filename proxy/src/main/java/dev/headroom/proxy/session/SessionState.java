package dev.headroom.proxy.session;

import dev.headroom.proxy.io.MemoryUse;
import dev.headroom.proxy.server.ReportedParameters;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** All that follows a client from one backend to the next: what its session would hold on a connection of its own. */
final class SessionState {
    final ClientStatements statements;
    /** What the client was told at its login. */
    final ReportedParameters startupReported;
    /** What it has been told since. */
    ReportedParameters reported = ReportedParameters.NONE;
    /** What RESET returns to. */
    SessionSettings startup;

    SessionSettings settings;

    @Nullable
    Subscriptions subscriptions;
    /** Marks the one backend whose sequence values are this client's latest. */
    Object sequenceMark = this;
    /** The part of {@link #startup} that is not the client's own, but comes from connect_query or the role's defaults. */
    private SessionSettings inherited;

    SessionState(CheckedLogins.Result login, MemoryUse memoryUse) {
        statements = new ClientStatements(memoryUse);
        startupReported = login.reported();
        startup = login.settings();
        settings = startup;
        inherited = login.inherited();
    }

    /** After a reload, what another connect_query has set takes the place of what the client logged in under. */
    void inherit(SessionSettings baseline) {
        SessionSettings own = ownStartup();
        SessionSettings next = baseline.without(own.values().keySet());
        startup = own.rebased(SessionSettings.DEFAULTS, next);
        settings = settings.rebased(inherited, next);
        inherited = next;
    }

    SessionSettings inherited() {
        return inherited;
    }

    /** The idle_session_timeout that the client has set itself, or zero. A default is meant for the server's connections. */
    Duration idleTimeout() {
        return settings.idleTimeout().equals(inherited.idleTimeout()) ? Duration.ZERO : settings.idleTimeout();
    }

    /** What its startup packet set. */
    SessionSettings ownStartup() {
        return startup.without(inherited.values().keySet());
    }
}
