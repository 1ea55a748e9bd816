package dev.headroom.proxy.config;

import dev.headroom.core.queries.QueryFilter;
import dev.headroom.core.queries.Tags;
import dev.headroom.core.queries.Throttle;
import dev.headroom.core.settings.Excerpt;
import dev.headroom.core.settings.InvalidValue;
import dev.headroom.core.settings.PoolSettings;
import dev.headroom.core.settings.Problems;
import dev.headroom.core.settings.Setting;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.SettingsException;
import dev.headroom.core.settings.ValueType;
import dev.headroom.core.settings.ValueTypes;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The throttles of the configuration. The console takes the same keys and values. */
public final class ThrottleSettings {
    static final SettingGroup KEYS = new SettingGroup();

    private static final String TABLE = "throttles";
    private static final Pattern PAIR = Pattern.compile("([\\w.-]+)[=:]('?)(.*)\\2");

    private static final Setting<List<String>> TAG = declare(
            "tag",
            new ValueType<>(
                    ValueType.Form.LIST,
                    "a tag such as action=export, or a list of them",
                    ThrottleSettings::tags,
                    tags -> String.join(",", tags)),
            "The [throttle](queries.md#throttles) is for statements that have all of these tags. A throttle needs at"
                    + " least one of `tag`, `query`, `application_name`, `user` and `database`, and all that it has"
                    + " must match.");

    private static final Setting<String> QUERY = declare(
            "query",
            ValueTypes.matching("[0-9a-fA-F]{16}", "a query_id from SHOW QUERIES, which is 16 hexadecimal digits"),
            "It is for the statements of this shape. Put the id in quotes.");

    private static final Setting<String> APPLICATION =
            declare("application_name", SettingGroup.NAME, "It is for the clients that have this name at the time.");

    private static final Setting<String> USER =
            declare("user", SettingGroup.NAME, "It is for the clients that logged in as this user.");

    private static final Setting<String> DATABASE = declare(
            "database",
            SettingGroup.NAME,
            "It is for the clients that asked for this database. If unset, all databases share its places.");

    private static final Setting<Integer> MAX_CONNECTIONS = declare(
            "max_connections",
            ValueTypes.integer(0, PoolSettings.MOST_CONNECTIONS),
            "How many connections its requests may hold at once. 0 refuses them. Required.");

    private static final Setting<Boolean> DRY_RUN = declare(
            "dry_run",
            ValueTypes.bool(),
            "Only counts the requests that it would have made to wait or have refused. If unset, false.");

    private static final List<Setting<?>> FILTERS = List.of(TAG, QUERY, APPLICATION, USER, DATABASE);

    /** The values of one throttle, wherever they were written. */
    private interface Values {
        <T> Optional<T> find(Setting<T> setting);
    }

    private ThrottleSettings() {}

    private static <T> Setting<T> declare(String key, ValueType<T> type, String help) {
        return KEYS.add(Setting.of(TABLE + ".NAME." + key, type, null, help));
    }

    private static String keyOf(Setting<?> setting) {
        return setting.key().substring(setting.key().lastIndexOf('.') + 1);
    }

    /** A tag may also be written as a comment has it. */
    private static List<String> tags(String text) {
        List<String> tags = new ArrayList<>();
        for (String written : Tags.split(text)) {
            Matcher pair = PAIR.matcher(written);
            if (!pair.matches()) {
                throw new InvalidValue();
            }
            tags.add(pair.group(1) + "=" + pair.group(3));
        }
        if (tags.isEmpty()) {
            throw new InvalidValue();
        }
        return List.copyOf(tags);
    }

    static void validate(Settings settings, Problems problems) {
        settings.names(TABLE).forEach((name, origin) -> {
            try {
                throttle(name, valuesOf(settings, name), null);
            } catch (SettingsException e) {
                problems.add(origin, String.valueOf(e.getMessage()));
            }
        });
    }

    /** Those of a configuration, by name. */
    public static Map<String, Throttle> throttles(Settings settings) {
        return settings.names(TABLE).keySet().stream()
                .collect(Collectors.toMap(name -> name, name -> throttle(name, valuesOf(settings, name), null)));
    }

    private static Values valuesOf(Settings settings, String name) {
        return new Values() {
            @Override
            public <T> Optional<T> find(Setting<T> setting) {
                return settings.find(setting, name);
            }
        };
    }

    /**
     * From a command's values, by key.
     *
     * @param before the throttle that it changes, whose filter stays unless another is given
     * @throws SettingsException if a key or a value is wrong or missing
     */
    public static Throttle throttle(String name, Map<String, String> typed, @Nullable Throttle before) {
        return throttle(name, valuesOf(typed, KEYS.all()), before);
    }

    /** The same for a command that takes only a filter. */
    public static QueryFilter filter(Map<String, String> typed) {
        QueryFilter filter = filter(valuesOf(typed, FILTERS));
        if (filter.isEmpty()) {
            throw new SettingsException("Say which clients, with at least one of " + keysOf(FILTERS) + ".");
        }
        return filter;
    }

    private static Values valuesOf(Map<String, String> typed, List<Setting<?>> allowed) {
        for (String key : typed.keySet()) {
            if (allowed.stream().map(ThrottleSettings::keyOf).noneMatch(key::equals)) {
                throw new SettingsException(
                        "\"" + Excerpt.ofKey(key) + "\" is not a known key. Allowed: " + keysOf(allowed) + ".");
            }
        }
        return new Values() {
            @Override
            public <T> Optional<T> find(Setting<T> setting) {
                return Optional.ofNullable(typed.get(keyOf(setting)))
                        .map(text -> setting.type().require(keyOf(setting) + " = \"" + Excerpt.of(text) + "\"", text));
            }
        };
    }

    private static String keysOf(List<Setting<?>> settings) {
        return settings.stream().map(ThrottleSettings::keyOf).collect(Collectors.joining(", "));
    }

    private static Throttle throttle(String name, Values values, @Nullable Throttle before) {
        String subject = "throttle \"" + Excerpt.ofKey(name) + "\"";
        if (!name.matches("[\\w-]{1," + Throttle.LONGEST_NAME + "}")) {
            throw new SettingsException(subject + " needs another name. Allowed: up to " + Throttle.LONGEST_NAME
                    + " ASCII letters, digits, _ and -.");
        }
        Optional<Throttle> old = Optional.ofNullable(before);
        QueryFilter filter = Optional.of(filter(values))
                .filter(given -> !given.isEmpty())
                .or(() -> old.map(Throttle::filter))
                .orElseThrow(() -> new SettingsException(subject + " needs at least one of " + keysOf(FILTERS) + "."));
        int maxConnections = values.find(MAX_CONNECTIONS)
                .or(() -> old.map(Throttle::maxConnections))
                .orElseThrow(() -> new SettingsException(subject + " has no max_connections."));
        // A whole definition is taken as it is written, so that a line from the dashboard is never a dry run.
        boolean staysDry = before != null && before.dryRun() && filter(values).isEmpty();
        return new Throttle(name, filter, maxConnections, values.find(DRY_RUN).orElse(staysDry));
    }

    private static QueryFilter filter(Values values) {
        return new QueryFilter(
                values.find(TAG).orElse(List.of()),
                values.find(QUERY).map(HexFormat::fromHexDigitsToLong).orElse(null),
                values.find(APPLICATION).orElse(null),
                values.find(USER).orElse(null),
                values.find(DATABASE).orElse(null));
    }
}
