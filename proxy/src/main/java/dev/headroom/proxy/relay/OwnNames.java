package dev.headroom.proxy.relay;

import dev.headroom.proxy.state.ClientStatement;
import dev.headroom.proxy.state.ClientStatements;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.sql.Analysis;
import dev.headroom.wire.sql.Command;
import dev.headroom.wire.sql.Effect;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Puts a client's statements on the backend under the client's own names, when SQL refers to them: EXECUTE, DEALLOCATE,
 * a PREPARE that clashes, or pg_prepared_statements. The SQL then goes out unchanged and PostgreSQL gives its own
 * answers. The names are closed before the backend serves anybody else.
 */
final class OwnNames {
    /** An empty statement with no parameters. It can be prepared even in a failed transaction. */
    private static final byte[] PLACEHOLDER = new byte[1 + Short.BYTES];

    private final Backend backend;

    /** Every name that may be in use on the backend. */
    private final Set<String> used = new HashSet<>();

    /** The names known to be in use. A placeholder maps to null. */
    private final Map<String, @Nullable ClientStatement> confirmed = new HashMap<>();

    /** For each name, what follows the latest attempt to prepare it, unless a Close has been sent since. */
    private final Map<String, Observer> pending = new HashMap<>();

    private boolean failed;

    OwnNames(Backend backend) {
        this.backend = backend;
    }

    /** Sends what a statement's SQL needs to find. Returns whether there was anything to send. */
    boolean provide(Analysis analysis, ClientStatements statements) {
        boolean sent = false;
        if (analysis.effects().has(Effect.LISTS_STATEMENTS)) {
            sent = backend.statements.closeAll();
            for (String name : statements.names()) {
                sent |= materialize(name, statements.get(name));
            }
        }
        Set<String> seen = new HashSet<>();
        for (Command command : analysis.commands()) {
            String name = nameIn(command);
            if (name != null && seen.add(name) && statements.get(name) != null) {
                sent |= command instanceof Command.Execute ? materialize(name, statements.get(name)) : occupy(name);
            }
        }
        return sent;
    }

    private static @Nullable String nameIn(Command command) {
        if (command instanceof Command.Execute execute) {
            return execute.name();
        }
        if (command instanceof Command.Prepare prepare) {
            return prepare.name();
        }
        return command instanceof Command.Deallocate deallocate ? deallocate.name() : null;
    }

    /** Makes the name taken, by whatever. */
    boolean occupy(String name) {
        return !confirmed.containsKey(name) && materialize(name, null);
    }

    /** A null statement stands for a placeholder. Returns whether anything was sent. */
    boolean materialize(String name, @Nullable ClientStatement statement) {
        if (statement != null && confirmed.get(name) == statement) {
            return false;
        }
        used.add(name);
        closing(name);
        backend.requests.close(name, null);
        Observer outcome = new Observer() {
            private int repliesLeft = statement != null && statement.isFromSql() ? Requests.REPLIES_PER_RUN : 1;

            @Override
            public void succeeded() {
                if (--repliesLeft == 0 && pending.remove(name, this)) {
                    confirmed.put(name, statement);
                }
            }

            @Override
            public void failed(@Nullable ErrorResponse error) {
                failed |= error != null;
            }
        };
        pending.put(name, outcome);
        if (statement != null && statement.isFromSql()) {
            backend.requests.runWithin(statement.text(), outcome);
        } else {
            backend.requests.parse(
                    name, statement == null ? PLACEHOLDER : statement.definition(), Audience.CLIENT_ON_ERROR, outcome);
        }
        return true;
    }

    /** Returns, once, whether a statement could not be prepared. The client has had the error. */
    boolean takeFailure() {
        boolean result = failed;
        failed = false;
        return result;
    }

    /** The client's own PREPARE has succeeded. */
    void prepared(String name, ClientStatement statement) {
        used.add(name);
        confirmed.put(name, statement);
    }

    /** A Close or a DEALLOCATE of the name is on its way, or done. */
    void closing(String name) {
        confirmed.remove(name);
        pending.remove(name);
    }

    /** The server has dropped them all. */
    void clear() {
        used.clear();
        confirmed.clear();
        pending.clear();
    }

    /** Returns whether there was anything to close. */
    boolean closeAll() {
        if (used.isEmpty()) {
            return false;
        }
        used.forEach(name -> backend.requests.close(name, null));
        clear();
        return true;
    }
}
