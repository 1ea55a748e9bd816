package dev.headroom.sql;

import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/** A set of {@link Effect}s, and the settings that may have been changed for the session. Immutable. */
public final class Effects {
    public static final Effects NONE = new Effects(0, Set.of());

    /** The settings under which the same text can mean something else. */
    public static final Set<String> PARSING_SETTINGS = Set.of(
            "array_nulls",
            "backslash_quote",
            "client_encoding",
            "datestyle",
            "intervalstyle",
            "lc_monetary",
            "standard_conforming_strings",
            "timezone",
            "timezone_abbreviations",
            "transform_null_equals",
            "xmloption");

    private static final Set<String> LEXING_SETTINGS = Set.of("client_encoding", "standard_conforming_strings");
    private static final Map<String, String> OLD_NAMES =
            Map.of("sort_mem", "work_mem", "vacuum_mem", "maintenance_work_mem");

    /** More would make every restore slow and every union long, and no application has them. */
    private static final int MAX_SETTINGS = 1000;

    /** Analyses are cached, so a name of any length would let one client fill the heap. */
    private static final int MAX_SETTING_NAME = 256;

    /** Each transaction starts them anew, whatever they were set to. */
    public static final Set<String> TRANSACTION_SETTINGS =
            Set.of("transaction_isolation", "transaction_read_only", "transaction_deferrable");

    /** The seed cannot be read back, and temp_buffers cannot be set on a backend that has used temporary tables. */
    private static final Set<String> IMMOVABLE_SETTINGS = Set.of("seed", "temp_buffers");

    private final int bits;
    private final Set<String> settings;

    private Effects(int bits, Set<String> settings) {
        this.bits = bits;
        this.settings = settings;
    }

    public static Effects of(Effect... effects) {
        Effects result = NONE;
        for (Effect effect : effects) {
            result = result.with(effect);
        }
        return result;
    }

    /** The one name by which a setting is known, given any of its spellings. */
    public static String settingName(String raw) {
        String name = Sql.fold(raw);
        return OLD_NAMES.getOrDefault(name, name);
    }

    /** The effects of changing a setting. */
    public static Effects ofSetting(String raw, boolean local) {
        String name = settingName(raw);
        Effects effects = PARSING_SETTINGS.contains(name) ? of(Effect.CHANGES_PARSING) : NONE;
        if (LEXING_SETTINGS.contains(name)) {
            effects = effects.with(Effect.CHANGES_LEXING);
        }
        // A name outside ASCII is in the client's encoding, in which it could not be asked about.
        if (IMMOVABLE_SETTINGS.contains(name) || (!local && name.chars().anyMatch(c -> c > 0x7f))) {
            return of(Effect.UNKNOWN);
        }
        if (local || TRANSACTION_SETTINGS.contains(name)) {
            return effects;
        }
        if (name.length() > MAX_SETTING_NAME) {
            return of(Effect.UNKNOWN);
        }
        Effects named = new Effects(effects.bits, Set.of(name));
        return name.equals("session_authorization") ? named.with(ofSetting("role", false)) : named;
    }

    /** The effects of changing a setting whose name is not known. */
    public static Effects ofUnnamedSetting(boolean local) {
        Effects effects = of(Effect.CHANGES_PARSING, Effect.CHANGES_LEXING);
        return local ? effects : effects.with(Effect.UNKNOWN);
    }

    public boolean has(Effect effect) {
        return (bits & effect.bit()) != 0;
    }

    public boolean hasAny(Effects others) {
        return (bits & others.bits) != 0;
    }

    public boolean isEmpty() {
        return bits == 0 && settings.isEmpty();
    }

    /** Lower-case names, in the order in which they were met. */
    public Set<String> settings() {
        return settings;
    }

    public Effects with(Effect effect) {
        return has(effect) ? this : new Effects(bits | effect.bit(), settings);
    }

    public Effects without(Effect effect) {
        return has(effect) ? new Effects(bits & ~effect.bit(), settings) : this;
    }

    /** Keeps the settings. */
    public Effects without(Effects others) {
        return hasAny(others) ? new Effects(bits & ~others.bits, settings) : this;
    }

    /** Returns this very object if the others add nothing. */
    public Effects with(Effects others) {
        if (isEmpty()) {
            return others.isEmpty() ? this : others;
        }
        if (others.settings.isEmpty() || settings.containsAll(others.settings)) {
            return (bits | others.bits) == bits ? this : new Effects(bits | others.bits, settings);
        }
        if (settings.size() >= MAX_SETTINGS) {
            return with(new Effects(others.bits | Effect.UNKNOWN.bit(), Set.of()));
        }
        Set<String> union = new LinkedHashSet<>(settings);
        union.addAll(others.settings);
        return new Effects(bits | others.bits, Collections.unmodifiableSet(union));
    }
}
