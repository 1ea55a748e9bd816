package dev.headroom.core.settings;

import dev.headroom.core.settings.Settings.Value;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** The settings for a server's password that comes from a file or a command. */
public final class PasswordSettings {
    public static final ValueType<String> FILE_TYPE = ValueTypes.text("the path of a file");
    public static final ValueType<String> COMMAND_TYPE = ValueTypes.secret("a command for the shell");

    public static final Setting<String> FILE = Setting.of(
            "database.password_file",
            FILE_TYPE,
            null,
            "A file with the password that the user of `database.url` logs in to PostgreSQL with. It is read every"
                    + " second, and when the server rejects the password.");

    public static final Setting<String> COMMAND = Setting.of(
            "database.password_command",
            COMMAND_TYPE,
            null,
            "A command that prints that password, such as a cloud provider's token. It runs every"
                    + " `database.password_refresh`, and when the server rejects the password.");

    public static final Setting<Duration> REFRESH = Setting.of(
            "database.password_refresh",
            ValueTypes.duration(Duration.ofSeconds(1)),
            "3m",
            "How often each password command runs. Keep it well under the lifetime of a token.");

    public static final Setting<Duration> TIMEOUT = Setting.of(
            "database.password_timeout",
            ValueTypes.duration(Duration.ofMillis(1)),
            "30s",
            "How long a password command may run before it is killed. The last password stays in use.");

    public static final List<Setting<?>> ALL = List.of(FILE, COMMAND, REFRESH, TIMEOUT);

    private PasswordSettings() {}

    /** Of the settings that could name one password's source, at most one may be set. */
    public static void requireAtMostOne(Settings settings, List<Setting<String>> keys, Problems problems) {
        requireAtMostOne(keys.stream().map(settings::written).toList(), problems);
    }

    public static void requireAtMostOne(List<Optional<Value<String>>> sources, Problems problems) {
        List<Value<String>> set = sources.stream().flatMap(Optional::stream).toList();
        if (set.size() > 1) {
            problems.add(
                    set.get(1).origin(),
                    set.get(1).spelling() + " cannot be combined with "
                            + set.get(0).spelling() + " (" + set.get(0).origin() + ").");
        }
    }
}
