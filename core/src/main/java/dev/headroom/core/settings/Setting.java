package dev.headroom.core.settings;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The one declaration of a setting.
 *
 * @param key dotted; a part that reads {@value #NAME} stands for any name, as in {@code users.NAME.lane}
 * @param fallback the default as a user would write it, or null if the setting may stay unset
 */
public record Setting<T>(
        String key,
        ValueType<T> type,
        @Nullable String fallback,
        String help,
        @Nullable IniForm<T> ini) {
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
        return new Setting<>(key, type, fallback, help, null);
    }

    public Setting<T> inIni(@Nullable String iniKey, @Nullable String iniFallback) {
        return inIni(iniKey, iniFallback, type);
    }

    public Setting<T> inIni(@Nullable String iniKey, @Nullable String iniFallback, ValueType<T> iniType) {
        return new Setting<>(key, type, fallback, help, new IniForm<>(iniKey, iniType, iniFallback));
    }

    List<String> path() {
        return List.of(key.split("\\.", -1));
    }

    boolean isPerName() {
        return path().contains(NAME);
    }
}
