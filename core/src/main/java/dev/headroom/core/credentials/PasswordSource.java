package dev.headroom.core.credentials;

import dev.headroom.core.settings.PasswordSettings;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.Settings.Value;
import dev.headroom.core.settings.SettingsException;
import dev.headroom.core.tenancy.SecretReference;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A file or a command that gives a password.
 *
 * @param setting names it in messages and metrics, since a command may have secrets in it
 * @param text an absolute path, or a line for the shell
 * @param refresh how long a password is used before the next is fetched
 */
public record PasswordSource(String setting, boolean isCommand, String text, Duration refresh, Duration timeout) {
    private static final Duration FILE_REFRESH = Duration.ofSeconds(1);

    /** That of the user of database.url, if there is one. */
    public static @Nullable PasswordSource ofUrl(Settings settings) {
        return of(settings, settings.written(PasswordSettings.FILE), settings.written(PasswordSettings.COMMAND), "");
    }

    /**
     * From a pair of settings, or null if neither is set.
     *
     * @param owner goes before their names where those alone would not tell it from another
     */
    public static @Nullable PasswordSource of(
            Settings settings, Optional<Value<String>> file, Optional<Value<String>> command, String owner) {
        Duration timeout = settings.get(PasswordSettings.TIMEOUT);
        Duration refresh = settings.get(PasswordSettings.REFRESH);
        return command.map(line -> new PasswordSource(owner + line.spelling(), true, line.value(), refresh, timeout))
                .or(() -> file.map(path -> new PasswordSource(
                        owner + path.spelling(),
                        false,
                        path.origin().resolve(path.value()).toString(),
                        FILE_REFRESH,
                        timeout)))
                .orElse(null);
    }

    /** Blocks. The message of a failure never holds what was read. */
    String read() throws IOException {
        try {
            return isCommand
                    ? SecretReference.passwordIn(
                            PasswordCommand.run(text, timeout).lines().toList(), "its output")
                    : SecretReference.file(Path.of(text)).read();
        } catch (SettingsException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    @Override
    public String toString() {
        return setting;
    }
}
