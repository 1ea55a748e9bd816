package dev.headroom.proxy.session;

import dev.headroom.core.admission.CloseReason;
import dev.headroom.core.admission.Slot;
import dev.headroom.proxy.pool.Answer;
import dev.headroom.proxy.pool.BackendHolder;
import dev.headroom.proxy.pool.PooledConnection;
import dev.headroom.proxy.server.ServerConnection;
import dev.headroom.sql.Cleanup;
import dev.headroom.sql.Effects;
import dev.headroom.sql.catalog.Call;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A pooled connection with what its session holds, which it carries from one client to the next. It belongs to its loop. */
final class Backend extends PooledConnection {
    static final ErrorResponse PAUSED = ErrorResponse.fatal(SqlState.ADMIN_SHUTDOWN, "the database is being paused");
    static final ErrorResponse OUTDATED =
            ErrorResponse.fatal(SqlState.ADMIN_SHUTDOWN, "database configuration changed");
    private static final String MESSAGE_LEVEL = "client_min_messages";

    final TenantState shared;
    final PoolerStatements poolerStatements;
    final BackendStatements statements;
    final CatalogCheck catalog;
    final InitialSettings initial;
    final DefinedSettings defined = new DefinedSettings();
    final SharedPlans plans = new SharedPlans(this);
    final BackendUpkeep upkeep = new BackendUpkeep(this);
    final Lease lease;
    /** What connect_query and login triggers have set. */
    SessionSettings baseline;

    SessionSettings settings;
    /** When the server's default isolation level was last seen to be READ COMMITTED. */
    long readCommittedAt = System.nanoTime() - Long.MAX_VALUE / 2;

    /** The id of the replication client that has it, or 0. */
    long tunnelTo;

    /** The reads of its batches have been charged for holding it until then. */
    long chargedUntil = System.nanoTime();

    Backend(Slot<PooledConnection> slot, ServerConnection connection, Map<String, String> connectSettings) {
        super(slot, connection);
        baseline = SessionSettings.of(connectSettings);
        settings = baseline;
        shared = TenantState.of(tenant);
        shared.checkedLogins.forgetOutdated(login(), defaults);
        poolerStatements = new PoolerStatements(requests, privateName());
        statements = new BackendStatements(this);
        catalog = new CatalogCheck(this);
        initial = new InitialSettings(this);
        lease = new Lease(this);
    }

    @Override
    protected Object released() {
        defined.addAll(settings.customNames());
        return settings;
    }

    @Override
    protected void forgetNames() {
        catalog.names.forget();
    }

    @Override
    public void restoreBaseline(BackendHolder holder, Runnable then) {
        // What follows may be the operator's own SQL.
        forgetNames();
        List<String> reset = SettingsSql.change(settings, baseline);
        if (reset.isEmpty()) {
            then.run();
            return;
        }
        ask(String.join(";", reset), answer -> {
            ErrorResponse error = answer.error();
            if (error == null) {
                settings = baseline;
                then.run();
            } else {
                discard(CloseReason.DIRTY);
                holder.lost(error);
            }
        });
    }

    /** Runs a Query of the pooler's own. {@code then} hears nothing if the backend is lost meanwhile. */
    void ask(String sql, Consumer<Answer> then) {
        requests.ask(sql, unlessLost(then));
    }

    /** The same for statements that are kept prepared. */
    void ask(List<Call> calls, Consumer<Answer> then) {
        poolerStatements.run(calls, unlessLost(then));
    }

    Consumer<Answer> unlessLost(Consumer<Answer> then) {
        return answer -> {
            if (isUsable()) {
                then.accept(answer);
            }
        };
    }

    /** The client whose reply comes next, if any. */
    @Nullable
    Session client() {
        return currentHolder() instanceof Batch batch ? batch.client() : lease.client();
    }

    /** The statements that give it these settings, which it counts as having from now on. */
    @SuppressWarnings("ReferenceEquality") // Settings are interned.
    List<String> changeSettings(SessionSettings wanted) {
        if (settings == wanted) {
            return List.of();
        }
        List<String> statements = new ArrayList<>(defined.define(wanted));
        statements.addAll(SettingsSql.change(settings, wanted));
        settings = wanted;
        return statements;
    }

    /** Wipes its session but for the prepared statements, and runs {@code then}. If that fails it is lost instead. */
    void reset(boolean channelsToo, Runnable then) {
        ask(Cleanup.RESET_SQL + (channelsToo ? ";" + Cleanup.UNLISTEN_SQL : ""), answer -> {
            ErrorResponse error = answer.error();
            if (error != null) {
                kill(error.asFatal());
            } else {
                settings = SessionSettings.DEFAULTS;
                then.run();
            }
        });
    }

    /** Whether a client with these settings is sent the server's log, which says in which protocol a statement came. */
    boolean showsLogTo(SessionSettings client) {
        String level = client.values().getOrDefault(MESSAGE_LEVEL, initial.unchanged(MESSAGE_LEVEL));
        return level.equals("log") || level.startsWith("debug");
    }

    /** How a client with these settings has its names read here. */
    List<String> pathsOf(SessionSettings... clients) {
        List<String> paths = new ArrayList<>();
        for (String name : Effects.PATH_SETTINGS) {
            paths.add(initial.unchanged(name));
            for (SessionSettings client : clients) {
                paths.add(client.values().getOrDefault(name, ""));
            }
        }
        return paths;
    }
}
