package dev.headroom.proxy.state;

import dev.headroom.wire.sql.Effects;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The settings that a session has changed from the server's defaults: raw values, in the server's encoding, by
 * lower-case name. Immutable and interned.
 *
 * <p>Once a role is among them their order is kept, since a setting may need the privileges in force when it was made.
 */
public final class SessionSettings {
    static final List<String> IDENTITY = List.of("session_authorization", "role");

    public static final SessionSettings DEFAULTS = of(Map.of());

    private final Map<String, String> values;
    private final List<Map.Entry<String, String>> ordered;
    private final Object parsing;

    private SessionSettings(Map<String, String> values) {
        this.values = Collections.unmodifiableMap(values);
        ordered = new ArrayList<>(values.entrySet());
        Map<String, String> relevant = new TreeMap<>(values);
        // PostgreSQL itself reads a statement again under another path or role. Keeping them apart saves it the work.
        relevant.keySet().removeIf(name -> !Effects.PARSING_SETTINGS.contains(name) && !name.equals("search_path"));
        parsing = Interned.of(relevant);
    }

    public static SessionSettings of(Map<String, String> values) {
        return Interned.of(
                new SessionSettings(changesIdentity(values) ? new LinkedHashMap<>(values) : new TreeMap<>(values)));
    }

    static boolean changesIdentity(Map<String, String> values) {
        return IDENTITY.stream().anyMatch(values::containsKey);
    }

    /** Whether RESET ALL leaves this setting alone. */
    public static boolean survivesResetAll(String name) {
        return IDENTITY.contains(name);
    }

    public Map<String, String> values() {
        return values;
    }

    /** Identical for settings under which a statement's text means the same. */
    public Object parsing() {
        return parsing;
    }

    /** Whether a time limit is so short that it could stop one of the pooler's own statements. */
    public boolean hasTightTimeout() {
        return isUnderASecond("statement_timeout") || isUnderASecond("transaction_timeout");
    }

    private boolean isUnderASecond(String name) {
        String shown = values.getOrDefault(name, "");
        return shown.endsWith("ms") && shown.length() <= "999ms".length();
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof SessionSettings settings && ordered.equals(settings.ordered);
    }

    @Override
    public int hashCode() {
        return ordered.hashCode();
    }
}
