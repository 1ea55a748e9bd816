package dev.headroom.proxy.config;

import dev.headroom.core.credentials.PasswordSource;
import dev.headroom.core.settings.DatabaseUrl;
import dev.headroom.core.settings.PasswordSettings;
import dev.headroom.core.settings.PoolSettings;
import dev.headroom.core.settings.Problems;
import dev.headroom.core.settings.Setting;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.Settings.Value;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The files and commands that give backends their passwords, by role and by listed database. */
record ServerPasswords(Map<String, PasswordSource> byRole, Map<String, PasswordSource> byDatabase) {
    static ServerPasswords of(Settings settings, Problems problems) {
        Map<String, PasswordSource> byRole =
                sources(settings, UserSettings.SERVER_PASSWORD_FILE, UserSettings.SERVER_PASSWORD_COMMAND, problems);
        Map<String, PasswordSource> byDatabase =
                sources(settings, DatabaseSettings.PASSWORD_FILE, DatabaseSettings.PASSWORD_COMMAND, problems);
        settings.names(DatabaseSettings.TABLE).forEach((name, origin) -> {
            if (byDatabase.containsKey(name)
                    && settings.find(DatabaseSettings.USER, name).isEmpty()) {
                problems.add(origin, byDatabase.get(name) + " needs the database's user to be set.");
            }
        });
        PasswordSettings.requireAtMostOne(settings, List.of(PasswordSettings.FILE, PasswordSettings.COMMAND), problems);
        PasswordSource ofUrl = PasswordSource.ofUrl(settings);
        String role = settings.find(PoolSettings.URL).map(DatabaseUrl::user).orElse(null);
        if (ofUrl != null && (role == null || byRole.putIfAbsent(role, ofUrl) != null)) {
            problems.add(
                    settings.written(ofUrl.isCommand() ? PasswordSettings.COMMAND : PasswordSettings.FILE)
                            .orElseThrow()
                            .origin(),
                    ofUrl
                            + (role == null
                                    ? " is for the user in database.url, and there is none. For any other, set"
                                            + " server_password_file or server_password_command under [users]."
                                    : " cannot be combined with " + byRole.get(role) + "."));
        }
        ServerPasswords passwords = new ServerPasswords(Map.copyOf(byRole), Map.copyOf(byDatabase));
        if (passwords.all().stream().noneMatch(PasswordSource::isCommand)) {
            problems.noEffect(settings, PasswordSettings.REFRESH, " without a password command");
        }
        return passwords;
    }

    private static Map<String, PasswordSource> sources(
            Settings settings, Setting<String> file, Setting<String> command, Problems problems) {
        Map<String, PasswordSource> sources = new HashMap<>();
        for (String name : settings.names(file.table()).keySet()) {
            Optional<Value<String>> path = settings.written(file, name);
            Optional<Value<String>> line = settings.written(command, name);
            PasswordSettings.requireAtMostOne(List.of(path, line), problems);
            // A pgbouncer.ini spells the key alone.
            boolean bare = path.or(() -> line)
                    .filter(value -> !value.spelling().contains("."))
                    .isPresent();
            PasswordSource source =
                    PasswordSource.of(settings, path, line, bare ? file.table() + "." + name + "." : "");
            if (source != null) {
                sources.put(name, source);
            }
        }
        return sources;
    }

    Set<PasswordSource> all() {
        return Stream.concat(byRole.values().stream(), byDatabase.values().stream())
                .collect(Collectors.toUnmodifiableSet());
    }

    /** Whether all that it would run or read is run or read already. */
    boolean isWithin(ServerPasswords other) {
        Set<String> known = other.all().stream().map(ServerPasswords::action).collect(Collectors.toSet());
        return all().stream().map(ServerPasswords::action).allMatch(known::contains);
    }

    private static String action(PasswordSource source) {
        return (source.isCommand() ? "run " : "read ") + source.text();
    }
}
