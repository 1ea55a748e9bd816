package dev.headroom.proxy.config;

import dev.headroom.core.settings.Problems;
import dev.headroom.core.settings.Setting;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.Settings.Value;
import dev.headroom.core.settings.SettingsException;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The files that settings name. */
final class FilePaths {
    private FilePaths() {}

    static @Nullable Path of(Settings settings, Setting<String> setting) {
        return settings.written(setting)
                .map(path -> path.origin().resolve(path.value()))
                .orElse(null);
    }

    /** A file that cannot be read becomes a problem at the setting that names it. */
    static void read(Value<String> setting, FileStamps files, Problems problems, Consumer<Path> reader) {
        try {
            reader.accept(files.note(setting.origin().resolve(setting.value())));
        } catch (SettingsException e) {
            problems.add(setting.origin(), setting.spelling() + ": " + e.getMessage());
        }
    }
}
