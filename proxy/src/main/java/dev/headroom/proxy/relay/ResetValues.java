package dev.headroom.proxy.relay;

import dev.headroom.sql.Analysis;
import dev.headroom.sql.catalog.Catalog;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Those of a client's startup parameters that its backends have to be opened with.
 *
 * <p>Backends are opened with none, so that all clients can share them, and a client's RESET is followed by a SET.
 * Inside a function nothing can follow it, and only a startup packet decides what it returns to. So a client that may
 * reset a parameter there shares backends only with those that have the same value.
 */
final class ResetValues {
    /** The first only labels a session, and is often a process's own. The second would end an idle backend. */
    private static final Set<String> NEVER = Set.of(Greeting.APPLICATION_NAME, "idle_session_timeout");

    private final Session session;
    private Map<String, String> values = Map.of();
    private long catalogVersion;
    private boolean changed;

    ResetValues(Session session) {
        this.session = session;
    }

    /** Where a request goes that starts with this statement. */
    Destination route(Destination current, @Nullable Analysis first) {
        Catalog catalog = current.tenant().catalog().catalog();
        if (catalog.version() != catalogVersion) {
            catalogVersion = catalog.version();
            expect(catalog.resetByRoutines());
        }
        if (first != null) {
            expect(first.mayReset());
        }
        if (!changed) {
            return current;
        }
        changed = false;
        return current.withParameters(values);
    }

    /** The client may reset these from now on. */
    void expect(Set<String> names) {
        if (names.isEmpty()) {
            return;
        }
        session.ownStartup().values().forEach((name, value) -> {
            boolean meant = names.contains(name) || names.contains(Analysis.ALL_SETTINGS);
            if (meant && !NEVER.contains(name) && !values.containsKey(name)) {
                Map<String, String> more = new HashMap<>(values);
                more.put(name, value);
                values = Map.copyOf(more);
                changed = true;
            }
        });
    }
}
