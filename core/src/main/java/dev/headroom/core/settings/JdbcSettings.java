package dev.headroom.core.settings;

import static dev.headroom.core.settings.ValueTypes.bool;
import static dev.headroom.core.settings.ValueTypes.duration;
import static dev.headroom.core.settings.ValueTypes.text;
import static java.time.Duration.ZERO;

import dev.headroom.core.settings.Settings.Value;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The settings that only the JDBC pool acts on. The proxy accepts them, and says that they have no effect there. */
public final class JdbcSettings {
    private static final ValueType<Integer> SIZE = ValueTypes.integer(1, PoolSettings.MOST_CONNECTIONS);
    private static final ValueType<Integer> MINIMUM = ValueTypes.integer(0, PoolSettings.MOST_CONNECTIONS);

    public enum Isolation {
        READ_UNCOMMITTED,
        READ_COMMITTED,
        REPEATABLE_READ,
        SERIALIZABLE
    }

    /** Takes the place of {@link PoolSettings#URL} in {@link #DRIVER_SCHEMA}. */
    public static final Setting<DriverUrl> URL = Setting.of(
            PoolSettings.URL.key(),
            DriverUrl.TYPE,
            null,
            "The PostgreSQL server. The URL's database is the default tenant.");

    public static final Setting<Integer> PLATFORM_SIZE = Setting.of(
            "database.platform_max_connections",
            SIZE,
            "32",
            "The size of the platform pool, which serves the tenant registry and the schedule. It always connects"
                    + " straight to PostgreSQL.");

    public static final Setting<DriverUrl> POOLER_URL = Setting.of(
            "database.pooler.url",
            DriverUrl.SERVER_TYPE,
            null,
            "A pooler, such as Headroom's proxy or PgBouncer, for tenant pools to connect through. Each asks it for"
                    + " its own database, whichever this URL names. With no user here, they log in as `database.url` does.");

    public static final Setting<Integer> POOLER_TENANT_SIZE = Setting.of(
            "database.pooler.max_connections_per_tenant",
            SIZE,
            "2",
            "The size of each named tenant's pool behind `database.pooler.url`.");

    public static final Setting<Boolean> POOLER_KEEPS_SESSIONS = Setting.of(
            "database.pooler.keeps_sessions",
            bool(),
            "false",
            "Says that the pooler keeps each client's session to itself, as PgBouncer does in session mode. Otherwise"
                    + " statements that leave session state are refused there. Headroom's proxy is recognised without it.");

    public static final Setting<Integer> DEFAULT_TENANT_MINIMUM = Setting.of(
            "tenancy.default_tenant.min_connections",
            MINIMUM,
            "0",
            "How many connections the default tenant opens at start-up and keeps open however idle they are.");

    public static final Setting<Integer> NAMED_TENANT_MINIMUM = Setting.of(
            "tenancy.databases.min_connections",
            MINIMUM,
            "0",
            "How many connections each named tenant keeps open while it is loaded.");

    public static final Setting<Duration> REGISTRY_REFRESH = Setting.of(
            "jdbc.registry_refresh",
            duration(Duration.ofMillis(1)),
            "10s",
            "How often the registry's entries for the loaded tenants are read again.");

    public static final Setting<String> PASSWORD_FILE = Setting.of(
            "jdbc.password_file",
            text("a path"),
            null,
            "As `database.password_file`, for the JDBC pool alone. A relative path starts at the working directory.");

    public static final Setting<Boolean> AUTO_COMMIT =
            Setting.of("jdbc.auto_commit", bool(), "true", "Whether a borrowed connection is in autocommit.");

    public static final Setting<Boolean> READ_ONLY = Setting.of(
            "jdbc.read_only", bool(), "false", "Whether a borrowed connection is read-only, as by `setReadOnly`.");

    public static final Setting<Isolation> ISOLATION = Setting.of(
            "jdbc.transaction_isolation",
            ValueTypes.oneOf(Isolation.class, '_'),
            null,
            "The isolation level of a borrowed connection. Unset, it is the server's.");

    public static final Setting<String> SCHEMA_NAME = Setting.of(
            "jdbc.schema",
            text("a schema's name"),
            null,
            "The schema of a borrowed connection, as by `setSchema`. Unset, the server's search path applies.");

    public static final Setting<String> INIT_SQL = Setting.of(
            "jdbc.init_sql",
            text("SQL"),
            null,
            "Sets up each new session. It runs again whenever a borrower's state has had to be wiped from one.");

    public static final Setting<String> TEST_QUERY = Setting.of(
            "jdbc.test_query",
            text("SQL"),
            null,
            "What validation and keepalive run. A connection on which it fails is replaced. Unset, they send an empty"
                    + " statement.");

    public static final Setting<Duration> VALIDATE_AFTER = Setting.of(
            "jdbc.validate_after",
            duration(ZERO),
            "500ms",
            "A connection that has been quiet for this long is validated before it is lent. 0 validates every time.");

    public static final Setting<Duration> VALIDATION_TIMEOUT = Setting.of(
            "jdbc.validation_timeout",
            duration(Duration.ofMillis(1)),
            "2s",
            "How long validation and keepalive wait for the server before the connection is replaced.");

    public static final Setting<Duration> KEEPALIVE = Setting.of(
            "jdbc.keepalive",
            duration(ZERO),
            "2m",
            "How often an idle connection is validated, which also keeps firewalls from dropping it. 0 turns this off.");

    public static final Setting<Duration> LEAK_THRESHOLD = Setting.of(
            "jdbc.leak_threshold",
            duration(ZERO),
            "0",
            "A connection that is held for this long is logged, with the stack that borrowed it. 0 turns this off.");

    public static final Setting<Duration> CLOSE_TIMEOUT = Setting.of(
            "jdbc.close_timeout",
            duration(ZERO),
            "10s",
            "How long closing the pools waits for borrowed connections, before it cancels their statements and closes them.");

    public static final List<Setting<?>> OWN = Stream.concat(
                    Stream.<Setting<?>>of(
                            PLATFORM_SIZE,
                            POOLER_URL,
                            POOLER_TENANT_SIZE,
                            POOLER_KEEPS_SESSIONS,
                            DEFAULT_TENANT_MINIMUM,
                            NAMED_TENANT_MINIMUM,
                            REGISTRY_REFRESH,
                            PASSWORD_FILE,
                            AUTO_COMMIT,
                            READ_ONLY,
                            ISOLATION,
                            SCHEMA_NAME,
                            INIT_SQL,
                            TEST_QUERY,
                            VALIDATE_AFTER,
                            VALIDATION_TIMEOUT,
                            KEEPALIVE,
                            LEAK_THRESHOLD,
                            CLOSE_TIMEOUT),
                    ScheduleSettings.ALL.stream())
            .toList();

    /** These keys and the shared ones. */
    public static final Schema SCHEMA = PoolSettings.SCHEMA
            .plus(PasswordSettings.ALL.toArray(Setting<?>[]::new))
            .plus(OWN.toArray(Setting<?>[]::new));

    /** The same as the JDBC pool reads them, which is with any URL that its driver takes. */
    public static final Schema DRIVER_SCHEMA = new Schema(
            SCHEMA.settings().stream()
                    .<Setting<?>>map(setting -> setting.equals(PoolSettings.URL) ? URL : setting)
                    .toList(),
            SCHEMA.proxyTables());

    private JdbcSettings() {}

    /**
     * Reads a TOML file, under the environment, under overrides that each read {@code key=value}.
     *
     * @throws SettingsException with everything that is wrong
     */
    public static Settings load(
            @Nullable Path file, Map<String, String> environment, List<String> overrides, Problems problems) {
        Layers layers = new Layers(DRIVER_SCHEMA, problems);
        if (file != null) {
            layers.toml(file);
        }
        layers.environment(environment);
        layers.overrides(overrides);
        problems.throwIfProblems();
        Settings settings = layers.settings();
        validate(settings, problems);
        return settings;
    }

    /** Applies the rules that span settings, for settings read against {@link #DRIVER_SCHEMA}. */
    public static void validate(Settings settings, Problems problems) {
        if (settings.find(URL).isEmpty()) {
            throw new SettingsException("database.url is not set. Set it in the file, or with HEADROOM_DATABASE_URL.");
        }
        PoolSettings.validate(settings, problems);
        PasswordSettings.requireAtMostOne(
                settings, List.of(PasswordSettings.FILE, PasswordSettings.COMMAND, PASSWORD_FILE), problems);
        boolean pooled = settings.find(POOLER_URL).isPresent();
        requireWithin(settings, DEFAULT_TENANT_MINIMUM, PoolSettings.DEFAULT_TENANT_SIZE, problems);
        requireWithin(
                settings, NAMED_TENANT_MINIMUM, pooled ? POOLER_TENANT_SIZE : PoolSettings.NAMED_TENANT_SIZE, problems);
        Value<Integer> idle = settings.written(pooled ? PoolSettings.NAMED_TENANT_SIZE : POOLER_TENANT_SIZE)
                .orElseThrow();
        if (!idle.isDefault()) {
            problems.notice(
                    idle.origin(),
                    idle.spelling()
                            + (pooled
                                    ? " applies only to tenants with a URL of their own, since database.pooler.url is set."
                                    : " has no effect: database.pooler.url is not set."));
        }
        if (!pooled) {
            problems.noEffect(settings, POOLER_KEEPS_SESSIONS, ": database.pooler.url is not set");
        }
        if (settings.get(PoolSettings.TENANT_SOURCE) != PoolSettings.TenantSource.REGISTRY) {
            problems.noEffect(settings, REGISTRY_REFRESH, " unless tenancy.source is registry");
        }
        settings.written(URL)
                .ifPresent(url -> url.value().notices().forEach(notice -> problems.notice(url.origin(), notice)));
        problems.throwIfProblems();
    }

    private static void requireWithin(
            Settings settings, Setting<Integer> least, Setting<Integer> most, Problems problems) {
        Value<Integer> minimum = settings.written(least).orElseThrow();
        Value<Integer> size = settings.written(most).orElseThrow();
        if (minimum.value() > size.value()) {
            problems.add(
                    minimum.origin(),
                    minimum.spelling() + " = " + minimum.value() + " must not exceed " + size.spelling() + " = "
                            + size.value() + " (" + size.origin() + ").");
        }
    }
}
