package dev.headroom.proxy.config;

import static dev.headroom.core.settings.PoolSettings.URL;
import static dev.headroom.proxy.config.ProxySettings.AUTH_FILE;
import static dev.headroom.proxy.config.ProxySettings.AUTH_TYPE;
import static dev.headroom.proxy.config.ProxySettings.USER_LANE;
import static dev.headroom.proxy.config.ProxySettings.USER_PASSWORD;

import dev.headroom.core.settings.Excerpt;
import dev.headroom.core.settings.Findings;
import dev.headroom.core.settings.Origin;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.Settings.Value;
import dev.headroom.core.settings.SettingsException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The users of the auth file, the URL and the [users] tables together. A later secret replaces an earlier one. */
final class Users {
    private static final Pattern MD5_HASH = Pattern.compile("md5[0-9a-f]{32}");

    private record Listed(User user, Origin origin) {}

    private final Map<String, Listed> listed = new TreeMap<>();
    private final AuthType authType;
    private final Findings findings;

    /** @param toml whether a path in the configuration file starts at that file's directory */
    Users(Settings settings, boolean toml, Findings findings) {
        this.authType = settings.get(AUTH_TYPE);
        this.findings = findings;
        settings.written(AUTH_FILE).ifPresent(file -> readAuthFile(file, toml));
        settings.written(URL).ifPresent(url -> {
            if (url.value().user() != null) {
                add(new User(url.value().user(), url.value().password(), null), url.origin());
            }
        });
        settings.byName(USER_PASSWORD)
                .forEach((name, secret) -> add(new User(name, secret.value(), null), secret.origin()));
        settings.byName(USER_LANE).forEach((name, lane) -> add(new User(name, null, lane.value()), lane.origin()));
    }

    private void readAuthFile(Value<String> setting, boolean toml) {
        Path within = setting.origin().file();
        try {
            Path file = toml && within != null ? within.resolveSibling(setting.value()) : Path.of(setting.value());
            AuthFile.read(file.toAbsolutePath().normalize(), this::add);
        } catch (SettingsException | InvalidPathException e) {
            findings.problem(setting.origin(), setting.spelling() + ": " + e.getMessage());
        }
    }

    private void add(User user, Origin origin) {
        Listed earlier = listed.get(user.name());
        listed.put(
                user.name(),
                earlier != null && user.secret() == null
                        ? new Listed(new User(user.name(), earlier.user().secret(), user.lane()), earlier.origin())
                        : new Listed(user, origin));
    }

    @Nullable
    String secretOf(String name) {
        Listed entry = listed.get(name);
        return entry == null ? null : entry.user().secret();
    }

    /** Returns those who can log in, and gives notice of each who cannot. */
    Map<String, User> admitted() {
        Map<String, User> admitted = new HashMap<>();
        listed.forEach((name, entry) -> {
            String obstacle = obstacle(entry.user().secret());
            if (obstacle == null) {
                admitted.put(name, entry.user());
            } else {
                findings.notice(entry.origin(), "user \"" + Excerpt.of(name) + "\" cannot log in: " + obstacle + ".");
            }
        });
        return Map.copyOf(admitted);
    }

    private @Nullable String obstacle(@Nullable String secret) {
        if (secret == null) {
            return authType == AuthType.TRUST ? null : "it has no password";
        }
        return authType == AuthType.SCRAM_SHA_256 && MD5_HASH.matcher(secret).matches()
                ? "scram-sha-256 cannot check an MD5 hash"
                : null;
    }
}
