package dev.headroom.core.settings;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The one declaration of a setting.
 *
 * @param key dotted; a part that reads {@value #NAME} stands for any name, as in {@code users.NAME.lane}
 * @param fallback the default as a user would write it, or null if the setting may stay unset
 * @param needsRestart whether a running program keeps the value that it started with
 */
public record Setting<T>(
        String key,
        ValueType<T> type,
        @Nullable String fallback,
        String help,
        @Nullable IniForm<T> ini,
        boolean needsRestart) {
    static final String NAME = "NAME";

    /**
     * The setting as it is under a pgbouncer.ini.
     *
     * @param key null if PgBouncer has no such key, and only the default differs
     */
    public record IniForm<T>(
            @Nullable String key,
            ValueType<T> type,
            @Nullable String fallback) {}

    public static <T> Setting<T> of(String key, ValueType<T> type, @Nullable String fallback, String help) {
        return new Setting<>(key, type, fallback, help, null, false);
    }

    public Setting<T> fixed() {
        return new Setting<>(key, type, fallback, help, ini, true);
    }

    public Setting<T> inIni(@Nullable String iniKey, @Nullable String iniFallback) {
        return inIni(iniKey, iniFallback, type);
    }

    public Setting<T> inIni(@Nullable String iniKey, @Nullable String iniFallback, ValueType<T> iniType) {
        return new Setting<>(key, type, fallback, help, new IniForm<>(iniKey, iniType, iniFallback), needsRestart);
    }

    List<String> path() {
        return List.of(key.split("\\.", -1));
    }

    /** The variable that sets it. */
    public String variable() {
        return variableOf(key);
    }

    public static String variableOf(String key) {
        return Variables.nameOf(key);
    }

    /** The first part of the key. */
    public String table() {
        return path().get(0);
    }

    public boolean isPerName() {
        return key.contains("." + NAME + ".");
    }

    /** Settings are looked up often, and a key is declared once. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Setting<?> setting && key.equals(setting.key);
    }

    @Override
    public int hashCode() {
        return key.hashCode();
    }
}
