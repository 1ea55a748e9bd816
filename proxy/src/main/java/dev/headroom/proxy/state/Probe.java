package dev.headroom.proxy.state;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One Query that asks a backend what state it holds, and the answer. */
public final class Probe {
    private static final Map<Pin, String> HOLDS = Map.of(
            Pin.TEMPORARY_OBJECT,
            "pg_depend WHERE refclassid = 'pg_namespace'::regclass AND refobjid = pg_my_temp_schema()",
            Pin.ADVISORY_LOCK,
            "pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()",
            Pin.HELD_CURSOR,
            "pg_cursors WHERE is_holdable");

    private final List<String> settingNames;
    private final Set<Pin> suspected;
    private final boolean listening;

    private final Map<String, @Nullable String> settings = new LinkedHashMap<>();
    private final Set<Pin> found = EnumSet.noneOf(Pin.class);
    private final Set<String> channels = new HashSet<>();

    public Probe(List<String> settingNames, Set<Pin> suspected, boolean listening) {
        this.settingNames = settingNames;
        this.suspected = suspected;
        this.listening = listening;
    }

    public boolean asksNothing() {
        return settingNames.isEmpty() && suspected.isEmpty() && !listening;
    }

    public String sql() {
        StringBuilder sql = new StringBuilder(Sql.ISOLATED);
        if (!settingNames.isEmpty()) {
            sql.append(settingNames.stream()
                    .map(name -> Sql.hex("pg_catalog.current_setting(" + Sql.literal(name) + ", true)"))
                    .collect(joining(", ", "SELECT 's', ", ";")));
        }
        if (!suspected.isEmpty() || listening) {
            sql.append(Sql.PLAIN_SETTINGS);
        }
        for (Pin pin : suspected) {
            sql.append("SELECT 'p', '%s' FROM %s LIMIT 1;".formatted(pin, HOLDS.get(pin)));
        }
        if (listening) {
            sql.append("SELECT 'c', ").append(Sql.hex("pg_listening_channels()"));
        }
        return sql.toString();
    }

    public void read(List<List<@Nullable String>> rows) {
        for (List<@Nullable String> row : rows) {
            switch (requireNonNull(row.get(0))) {
                case "p" -> found.add(Pin.valueOf(requireNonNull(row.get(1))));
                case "c" -> channels.add(Sql.unhex(requireNonNull(row.get(1))));
                default -> {
                    for (int i = 0; i < settingNames.size(); i++) {
                        String value = row.get(i + 1);
                        settings.put(settingNames.get(i), value == null ? null : Sql.unhex(value));
                    }
                }
            }
        }
    }

    /** Puts the values that were found into a map of settings, leaving out those that every backend starts with. */
    public void applyTo(Map<String, String> values, ReportedParameters defaults) {
        settings.forEach((name, value) -> {
            if (value == null || defaults.is(name, value)) {
                values.remove(name);
            } else if (!value.equals(values.get(name)) || SessionSettings.IDENTITY.contains(name)) {
                values.remove(name);
                values.put(name, value);
            }
        });
    }

    /** Brings the pins that were asked about up to date. */
    public void applyTo(Set<Pin> pins) {
        pins.removeAll(suspected);
        pins.addAll(found);
    }

    public Set<String> channels() {
        return channels;
    }
}
