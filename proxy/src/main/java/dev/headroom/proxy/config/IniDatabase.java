package dev.headroom.proxy.config;

import static dev.headroom.core.settings.ValueTypes.seconds;
import static dev.headroom.core.settings.ValueTypes.text;

import dev.headroom.core.settings.Excerpt;
import dev.headroom.core.settings.Findings;
import dev.headroom.core.settings.Hosts;
import dev.headroom.core.settings.Layers;
import dev.headroom.core.settings.PoolSettings;
import dev.headroom.core.settings.Schema;
import dev.headroom.core.settings.Setting;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.Spelling;
import dev.headroom.core.settings.ValueType;
import dev.headroom.proxy.config.IniFile.Entry;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The connection string of a line in [databases]: its keys and its syntax. */
final class IniDatabase {
    static final Setting<String> HOST = key("host", Hosts.HOST, "The server. Required.");
    static final Setting<Integer> PORT = Setting.of("port", Hosts.PORT, "5432", "The server's port; 5432 if unset.");
    static final Setting<String> DBNAME =
            key("dbname", text("a name"), "The database on the server; if unset, the name that the client asks for.");
    static final Setting<String> USER =
            key("user", text("a name"), "The role of every backend, so that all clients share one pool.");
    static final Setting<String> PASSWORD = key(
            "password", ProxySettings.USER_PASSWORD.type(), "That role's secret; if unset, the one in `auth_file`.");
    static final Setting<Integer> POOL_SIZE =
            key("pool_size", PoolSettings.INI_POOL_SIZE, "Replaces `default_pool_size`.");
    static final Setting<PoolMode> POOL_MODE =
            key("pool_mode", ProxySettings.POOL_MODE.type(), "Replaces the general `pool_mode`.");
    static final Setting<Duration> LIFETIME =
            key("server_lifetime", seconds(Duration.ZERO), "Replaces the general `server_lifetime`, unless it is 0.");

    private static final List<Setting<String>> STARTUP = Stream.of(
                    "client_encoding", "datestyle", "timezone", "application_name")
            .map(name -> key(name, text("text"), "The value that clients start with, unless they send their own."))
            .toList();

    static final Schema SCHEMA = new Schema(List.of(HOST, PORT, DBNAME, USER, PASSWORD, POOL_SIZE, POOL_MODE, LIFETIME))
            .plus(STARTUP.toArray(Setting<?>[]::new));

    private static final Set<String> NOT_YET = Set.of(
            "auth_user",
            "auth_query",
            "auth_dbname",
            "min_pool_size",
            "reserve_pool",
            "reserve_pool_size",
            "connect_query",
            "load_balance_hosts",
            "max_db_connections",
            "max_db_client_connections");

    private static final Pattern PAIR =
            Pattern.compile("(\\w++)\\s*+=\\s*+(" + Quoted.pattern('\'') + "|[^'\\s]\\S*+)(?:\\s++|$)");

    private IniDatabase() {}

    private static <T> Setting<T> key(String name, ValueType<T> type, String help) {
        return Setting.of(name, type, null, help);
    }

    static Settings read(Entry entry, Findings findings) {
        String database = "database " + Excerpt.of(entry.key());
        Layers layers = new Layers(SCHEMA, findings);
        Set<String> seen = new HashSet<>();
        Matcher pair = PAIR.matcher(entry.value());
        for (int at = 0; at < entry.value().length(); at = pair.end()) {
            if (!pair.region(at, entry.value().length()).lookingAt()) {
                findings.problem(
                        entry.origin(),
                        database + " is not a list of key=value from character " + (at + 1) + " of its value."
                                + " Put a value with spaces in single quotes, and a comment on a line of its own."
                                + Excerpt.lookalikes(entry.value()));
                return layers.settings();
            }
            String key = pair.group(1).toLowerCase(Locale.ROOT);
            int index = SCHEMA.keys().indexOf(key);
            if (index >= 0) {
                layers.set(SCHEMA.settings().get(index), Quoted.unquote(pair.group(2), '\''), entry.origin());
            } else {
                findings.problem(entry.origin(), database + ": " + refusal(key, seen.contains(PASSWORD.key())));
            }
            seen.add(key);
        }
        if (!seen.contains(HOST.key())) {
            findings.problem(
                    entry.origin(),
                    database + " has no host, and Unix sockets are not supported yet. Add one, as in host=127.0.0.1.");
        }
        if (seen.contains(PASSWORD.key()) && !seen.contains(USER.key())) {
            findings.notice(entry.origin(), database + ": password has no effect without user.");
        }
        return layers.settings();
    }

    private static String refusal(String key, boolean afterPassword) {
        if (NOT_YET.contains(key)) {
            return key + " is not supported yet.";
        }
        Optional<String> meant = Spelling.nearest(key, SCHEMA.keys());
        // It may be the rest of a password with a space in it.
        return afterPassword && meant.isEmpty()
                ? "a key after password is unknown. Allowed: " + String.join(", ", SCHEMA.keys()) + "."
                : Spelling.unknown(key, meant);
    }

    static Map<String, String> startupParameters(Settings entry) {
        Map<String, String> parameters = new HashMap<>();
        STARTUP.forEach(setting -> entry.find(setting).ifPresent(value -> parameters.put(setting.key(), value)));
        return Map.copyOf(parameters);
    }
}
