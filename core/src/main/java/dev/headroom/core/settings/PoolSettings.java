package dev.headroom.core.settings;

import static dev.headroom.core.settings.ValueTypes.LONGEST;
import static dev.headroom.core.settings.ValueTypes.duration;
import static dev.headroom.core.settings.ValueTypes.integer;
import static dev.headroom.core.settings.ValueTypes.limit;
import static dev.headroom.core.settings.ValueTypes.seconds;
import static java.time.Duration.ZERO;

import dev.headroom.core.admission.AdmissionLimits;
import dev.headroom.core.admission.PoolLimits;
import dev.headroom.core.settings.Settings.Value;
import java.time.Duration;
import java.util.List;
import java.util.Set;

/** The settings that every front end shares: the server, the pools and admission. */
public final class PoolSettings {
    /** The highest max_connections that PostgreSQL takes. */
    public static final int MOST_CONNECTIONS = 262_143;

    private static final Duration SHORTEST = Duration.ofMillis(1);

    /** A pool's size in a pgbouncer.ini. */
    public static final ValueType<Integer> INI_POOL_SIZE =
            integer(1, MOST_CONNECTIONS).or("0", MOST_CONNECTIONS, "the largest");

    public static final Setting<DatabaseUrl> URL = Setting.of(
            "database.url",
            DatabaseUrl.TYPE,
            null,
            "The PostgreSQL server. The URL's database is the default tenant, and any other database on that server"
                    + " is a named tenant. Required, unless a pgbouncer.ini lists the databases.");

    public static final Setting<Integer> MAX_CONNECTIONS = Setting.of(
            "database.max_connections",
            limit(1, MOST_CONNECTIONS),
            "none",
            "The cap on the connections of all tenants together. Tenants that compete for it get max-min fair shares.");

    public static final Setting<Integer> WRITE_RESERVE_PERCENT = Setting.of(
            "database.write_reserve_percent",
            integer(0, 99),
            "25",
            "The share of each pool that reads never hold, rounded down to whole connections. It divides the pool"
                    + " and does not enlarge it. A pool in session mode has no reserve.");

    public static final Setting<Boolean> LIMIT_RUNNING = Setting.of(
            "database.limit_running",
            ValueTypes.bool(),
            "true",
            "Holds back slow reads while they would crowd quick requests off the server's processors, and short writes while fewer"
                    + " at a time finish sooner. It also keeps slow reads and pinned clients from filling a pool. With false, the write"
                    + " reserve is the only rule.");

    public static final Setting<Duration> ACQUIRE_TIMEOUT = Setting.of(
                    "database.acquire_timeout",
                    duration(ZERO),
                    "5s",
                    "How long a request waits for a connection, queueing and connecting together, before it is"
                            + " refused. 0 waits for ever.")
            .inIni("query_wait_timeout", "120", seconds(ZERO));

    public static final Setting<Integer> MAX_WAITERS = Setting.of(
            "database.max_waiters",
            integer(1, 10_000_000),
            "10000",
            "How many requests may wait in each lane of each tenant. One more is refused at once.");

    public static final Setting<Duration> CONNECT_TIMEOUT = Setting.of(
                    "database.connect_timeout",
                    duration(SHORTEST),
                    "5s",
                    "How long connecting and logging in to PostgreSQL may take.")
            .inIni("server_connect_timeout", "15", seconds(SHORTEST).or("0", LONGEST, "the longest"));

    public static final Setting<Boolean> FOLLOW_LATER_TIMELINE = Setting.of(
            "database.follow_later_timeline",
            ValueTypes.bool(),
            "false",
            "What happens when a standby is promoted beside a primary that still takes writes. By default neither is used"
                    + " until one of them goes. If you always fence the old primary, set this to move to the promoted"
                    + " server at once.");

    public static final Setting<Boolean> READ_FROM_REPLICAS = Setting.of(
                    "database.read_from_replicas",
                    ValueTypes.bool(),
                    "false",
                    "Sends reads to the standbys among the hosts, each once a standby has every transaction that committed before it was sent.")
            .inIni("read_from_replicas", "false");

    public static final Setting<Duration> MAX_STALENESS = Setting.of(
                    "database.max_staleness",
                    duration(ZERO),
                    "0s",
                    "Under `read_from_replicas`, a read may miss the commits of this much time before it, and then waits for no replica."
                            + " A comment such as `/* headroom:stale=5s */` replaces it for one statement.")
            .inIni("max_staleness", "0", seconds(ZERO));

    public static final Setting<Duration> IDLE_TIMEOUT = Setting.of(
                    "database.idle_timeout",
                    duration(ZERO),
                    "10m",
                    "How long an unused connection to PostgreSQL stays open. 0 keeps it open.")
            .inIni("server_idle_timeout", "600", seconds(ZERO));

    public static final Setting<Duration> MAX_LIFETIME = Setting.of(
                    "database.max_lifetime",
                    duration(ZERO),
                    "1h",
                    "The age at which a connection to PostgreSQL is closed, once nobody is using it. 0 uses each"
                            + " connection once.")
            .inIni("server_lifetime", "3600", seconds(ZERO));

    public static final Setting<Integer> DEFAULT_TENANT_SIZE = Setting.of(
            "tenancy.default_tenant.max_connections",
            integer(1, MOST_CONNECTIONS),
            "32",
            "The size of the default tenant's pool.");

    public static final Setting<Integer> NAMED_TENANT_SIZE = Setting.of(
                    "tenancy.databases.max_connections",
                    integer(1, MOST_CONNECTIONS),
                    "4",
                    "The size of each named tenant's pool. Under a pgbouncer.ini, each pair of database and server"
                            + " role is a named tenant.")
            .inIni("default_pool_size", "20", INI_POOL_SIZE);

    public static final Setting<Integer> MAX_RESIDENT = Setting.of(
                    "tenancy.residency.max_resident",
                    limit(1, 1_000_000),
                    "16",
                    "How many named tenants are loaded at once. To make room, the idle one that was used longest ago"
                            + " is unloaded and its connections are closed. A busy tenant is never unloaded, so the"
                            + " count can pass this for a while.")
            .inIni(null, "none");

    public static final Setting<Duration> WOKEN_LIFETIME = Setting.of(
            "tenancy.residency.woken_lifetime",
            duration(ZERO),
            "1m",
            "How long a tenant that was loaded for due work is safe from unloading. The proxy loads tenants for"
                    + " clients only.");

    public static final Setting<Duration> REQUEST_TIMEOUT = Setting.of(
            "request_limits.timeout",
            duration(SHORTEST),
            null,
            "The deadline that your application gives its own requests. Headroom does not enforce it: it checks at"
                    + " start-up that this exceeds `database.acquire_timeout`, so that a full pool is reported as"
                    + " such before the request times out.");

    public static final Setting<Integer> METRICS_MAX_TENANTS = Setting.of(
                    "metrics.max_tenants",
                    ValueTypes.integer(0, 1000),
                    "50",
                    "How many named tenants have metrics under their own name, at about 110 series each. The rest are"
                            + " added up as `other`.")
            .fixed();

    /** Where named tenants come from. */
    public enum TenantSource {
        DATABASE,
        REGISTRY
    }

    public static final Setting<TenantSource> TENANT_SOURCE = Setting.of(
                    "tenancy.source",
                    ValueTypes.oneOf(TenantSource.class, '_'),
                    "database",
                    "Where named tenants come from: the database of that name on the default tenant's server, or the tenant"
                            + " registry in the platform database.")
            .fixed();

    /** Accepts the proxy's tables with a notice, so that one file can serve both front ends. */
    public static final Schema SCHEMA = new Schema(
            List.of(
                    URL,
                    MAX_CONNECTIONS,
                    WRITE_RESERVE_PERCENT,
                    LIMIT_RUNNING,
                    ACQUIRE_TIMEOUT,
                    MAX_WAITERS,
                    CONNECT_TIMEOUT,
                    FOLLOW_LATER_TIMELINE,
                    READ_FROM_REPLICAS,
                    MAX_STALENESS,
                    IDLE_TIMEOUT,
                    MAX_LIFETIME,
                    CatalogSettings.STATELESS_EXTENSIONS,
                    CatalogSettings.STATELESS_FUNCTIONS,
                    DEFAULT_TENANT_SIZE,
                    NAMED_TENANT_SIZE,
                    MAX_RESIDENT,
                    WOKEN_LIFETIME,
                    TENANT_SOURCE,
                    REQUEST_TIMEOUT,
                    METRICS_MAX_TENANTS,
                    QuerySettings.MAX_MEMORY,
                    QuerySettings.LONG_HOLD,
                    FleetSettings.BUDGET,
                    FleetSettings.NAME,
                    FleetSettings.URL),
            Set.of("proxy", "databases", "users", "peers", "http", "throttles"));

    private PoolSettings() {}

    /** Applies the rules that span settings. */
    public static void validate(Settings settings, Problems problems) {
        Value<Duration> acquire = settings.written(ACQUIRE_TIMEOUT).orElseThrow();
        settings.written(REQUEST_TIMEOUT)
                .filter(request -> acquire.value().isZero() || request.value().compareTo(acquire.value()) <= 0)
                .ifPresent(request -> problems.add(
                        request.origin(),
                        request.spelling() + " = " + print(request) + " must exceed " + acquire.spelling() + " = "
                                + print(acquire) + (acquire.value().isZero() ? ", which waits for ever" : "") + " ("
                                + acquire.origin() + ")."));
    }

    private static String print(Value<Duration> timeout) {
        return REQUEST_TIMEOUT.type().toToml(timeout.value());
    }

    public static AdmissionLimits admissionLimits(Settings settings) {
        return new AdmissionLimits(
                settings.get(MAX_CONNECTIONS), settings.get(MAX_RESIDENT), settings.get(WOKEN_LIFETIME));
    }

    /** The arguments after {@code settings} are those that can differ from pool to pool. */
    public static PoolLimits poolLimits(Settings settings, Value<Integer> size, int reservePercent, Duration lifetime) {
        return new PoolLimits(
                size.value(),
                size.spelling(),
                reservePercent,
                settings.get(MAX_WAITERS),
                settings.get(CONNECT_TIMEOUT),
                settings.get(IDLE_TIMEOUT),
                lifetime);
    }
}
