package dev.headroom.proxy.relay.client;

import dev.headroom.proxy.relay.tenant.Destination;
import dev.headroom.proxy.state.ApplicationName;
import dev.headroom.sql.Analysis;
import dev.headroom.sql.Effect;
import dev.headroom.sql.Sql;
import dev.headroom.sql.catalog.Catalog;
import dev.headroom.wire.FrontendMessages;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * Those of a client's startup parameters that its backends have to be opened with.
 *
 * <p>Backends are opened with none, so that all clients can share them, and a client's RESET is followed by a SET.
 * Inside a function nothing can follow it, and only a startup packet decides what it returns to. So a client that may
 * reset a parameter there shares backends only with those that have the same value.
 */
public final class ResetValues {
    /** The first only labels a session, and is often a process's own. The second would end an idle backend. */
    private static final Set<String> NEVER = Set.of(ApplicationName.SETTING, "idle_session_timeout");

    /** It cannot be changed on a backend that has ever used a temporary table. */
    private static final String TEMP_BUFFERS = "temp_buffers";

    /** Setting these later would fail, or load nothing. */
    private static final Set<String> ALWAYS =
            Set.of(TEMP_BUFFERS, "session_preload_libraries", "local_preload_libraries");

    private final Session session;
    private Map<String, String> values = Map.of();
    private long catalogVersion;
    private boolean changed;

    ResetValues(Session session) {
        this.session = session;
    }

    /** Where a login with these settings is checked. */
    public static Destination routeLogin(Destination plain, Map<String, String> settings) {
        Map<String, String> needed = new HashMap<>(settings);
        needed.keySet().retainAll(ALWAYS);
        return needed.isEmpty() ? plain : plain.withParameters(Map.copyOf(needed));
    }

    /** Where a request goes that starts with this message. */
    Destination route(Destination current, Message message) {
        Analysis first = Intent.analysis(session, message, null);
        Catalog catalog = current.tenant().catalog().catalog();
        if (catalog.version() != catalogVersion) {
            catalogVersion = catalog.version();
            expect(catalog.resetByRoutines());
            expect(ALWAYS);
        }
        if (first != null) {
            expect(first.mayReset());
        }
        if (first != null && first.effects().has(Effect.UNKNOWN) && mentionsTempBuffers(message)) {
            // No other client has this parameter, so the backend is a new one. It is closed afterwards in any case.
            Map<String, String> own = new HashMap<>(values);
            own.put("headroom.client", String.valueOf(session.seat.id));
            changed = true;
            return current.withParameters(Map.copyOf(own));
        }
        if (!changed) {
            return current;
        }
        changed = false;
        return current.withParameters(values);
    }

    private static boolean mentionsTempBuffers(Message message) {
        return message.type() != FrontendMessages.BIND
                && Sql.fold(message.text()).contains(TEMP_BUFFERS);
    }

    /** The client may reset these from now on. */
    public void expect(Set<String> names) {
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
