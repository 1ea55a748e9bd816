package dev.headroom.sql;

import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A set of {@link Effect}s, and the settings that they concern. Immutable. */
public final class Effects {
    public static final Effects NONE = new Effects(0, SettingNames.NONE);

    /** In place of the name of a setting that may be any. */
    public static final String ANY_SETTING = "*";

    /** Goes with the custom settings, since a backend that has had one cannot be rid of it either. */
    public static final String TEMPORARY_SCHEMA = "(temporary schema)";

    /** The settings that decide in which schemas a name is sought. */
    public static final Set<String> PATH_SETTINGS = Set.of("search_path", "role", "session_authorization");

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

    private final long bits;
    private final SettingNames names;

    private Effects(long bits, SettingNames names) {
        this.bits = bits;
        this.names = names;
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

    /** Whether it is a name such as app.tenant, which exists in a session only once something has set it there. */
    public static boolean isCustom(String name) {
        return name.indexOf('.') >= 0;
    }

    /** The effects of changing a setting. */
    public static Effects ofSetting(String raw, boolean local) {
        String name = settingName(raw);
        if (IMMOVABLE_SETTINGS.contains(name)) {
            return of(Effect.UNKNOWN).with(name.equals("seed") ? NONE : ofReading(TEMPORARY_SCHEMA));
        }
        if (!canBeAskedAbout(name)) {
            return ofUnnamedSetting(local);
        }
        long bits = (PARSING_SETTINGS.contains(name) ? Effect.CHANGES_PARSING.bit() : 0)
                | (LEXING_SETTINGS.contains(name) ? Effect.CHANGES_LEXING.bit() : 0)
                | (PATH_SETTINGS.contains(name) ? Effect.CHANGES_PATH.bit() : 0);
        Set<String> changed = local || TRANSACTION_SETTINGS.contains(name) ? Set.of() : Set.of(name);
        Set<String> defined = isCustom(name) ? Set.of(name) : Set.of();
        Effects named = new Effects(bits, SettingNames.of(changed, defined, Set.of(), Set.of()));
        return name.equals("session_authorization") ? named.with(ofSetting("role", local)) : named;
    }

    /** A name outside ASCII is in the client's encoding, which the pooler's own statements cannot rely on. */
    private static boolean canBeAskedAbout(String name) {
        return name.length() <= MAX_SETTING_NAME && Sql.isAscii(name);
    }

    /** The effects of changing a setting whose name is not known. */
    public static Effects ofUnnamedSetting(boolean local) {
        Effects effects = new Effects(0, SettingNames.of(Set.of(), Set.of(ANY_SETTING), Set.of(), Set.of()))
                .with(of(Effect.CHANGES_PARSING, Effect.CHANGES_LEXING, Effect.CHANGES_PATH, Effect.COMPUTES_PATH));
        return local ? effects : effects.with(Effect.UNKNOWN);
    }

    /** Of something that may reset a setting in a body or by a call of set_config. Null stands for all. */
    public static Effects ofReset(@Nullable String raw) {
        String name = raw == null || !canBeAskedAbout(raw) ? ANY_SETTING : settingName(raw);
        return new Effects(0, SettingNames.of(Set.of(), Set.of(), Set.of(), Set.of(name)));
    }

    /**
     * The effects of reading a setting.
     *
     * @param raw null if the name is not known
     * @param emptyIsUnset the reader takes an empty value and none for the same
     */
    public static Effects ofReading(@Nullable String raw, boolean emptyIsUnset) {
        String name = raw == null || !canBeAskedAbout(raw) ? ANY_SETTING : settingName(raw);
        boolean any = name.equals(ANY_SETTING);
        boolean needsLibrary = ExtensionSettings.loaderOf(name) != null;
        Effects read = needsLibrary || ((any || isCustom(name)) && !emptyIsUnset) ? ofReading(name) : NONE;
        if (!isCustom(name) && !PATH_SETTINGS.contains(name) && !PARSING_SETTINGS.contains(name)) {
            // Each server has its own configuration.
            read = read.with(Effect.NEEDS_PRIMARY);
        }
        // A batch is read-only, and loads no library.
        return any || needsLibrary || name.endsWith("transaction_read_only") ? read.with(Effect.VOLATILE) : read;
    }

    static Effects ofReading(String name) {
        return new Effects(0, SettingNames.of(Set.of(), Set.of(), Set.of(name), Set.of()));
    }

    /** The same, where the values that are set cannot be told from the client's text. */
    public Effects withComputedValue() {
        return has(Effect.CHANGES_PATH) ? with(Effect.COMPUTES_PATH) : this;
    }

    public boolean has(Effect effect) {
        return (bits & effect.bit()) != 0;
    }

    public boolean hasAny(Effects others) {
        return (bits & others.bits) != 0;
    }

    /** Whether it has no {@link Effect} but these, wherever it has to run. */
    public boolean isWithin(Effects others) {
        return (bits & ~others.bits & ~Effect.NEEDS_PRIMARY.bit()) == 0;
    }

    /** Reading a setting, the transaction's time, or what only the primary has, is no effect. */
    public boolean isEmpty() {
        return (bits & ~Effect.READS_TRANSACTION.bit() & ~Effect.NEEDS_PRIMARY.bit()) == 0
                && settings().isEmpty()
                && definedSettings().isEmpty();
    }

    /** Those that may have been changed for the session. Lower-case names, in the order in which they were met. */
    public Set<String> settings() {
        return names.changed();
    }

    /** The custom settings that may have come to exist, though they were set only for a transaction, or reset. */
    public Set<String> definedSettings() {
        return names.defined();
    }

    /** The custom settings that it may read, in a way that shows whether they exist. */
    public Set<String> readSettings() {
        return names.read();
    }

    /** See {@link #ofReset}. */
    public Set<String> resetSettings() {
        return names.reset();
    }

    /** How many names of settings it holds. */
    public int countOfNames() {
        return names.count();
    }

    public Effects with(Effect effect) {
        return has(effect) ? this : new Effects(bits | effect.bit(), names);
    }

    public Effects without(Effect effect) {
        return has(effect) ? new Effects(bits & ~effect.bit(), names) : this;
    }

    /** Keeps the settings. */
    public Effects without(Effects others) {
        return hasAny(others) ? new Effects(bits & ~others.bits, names) : this;
    }

    /** Returns this very object if the others add nothing. */
    @SuppressWarnings("ReferenceEquality") // A union that adds nothing is the same object.
    public Effects with(Effects others) {
        long allBits = bits | others.bits;
        SettingNames allNames = names;
        if (!names.containsAll(others.names)) {
            if (settings().size() < MAX_SETTINGS && names.count() < 3 * MAX_SETTINGS) {
                allNames = names.with(others.names);
            } else {
                allBits |= Effect.UNKNOWN.bit();
            }
        }
        if (allBits == bits && allNames == names) {
            return this;
        }
        return allBits == others.bits && allNames == others.names ? others : new Effects(allBits, allNames);
    }

    /** Whether each has all that the other has. */
    public boolean isSameAs(Effects others) {
        return bits == others.bits && names.equals(others.names);
    }
}
