package dev.headroom.proxy.config;

import static dev.headroom.proxy.config.SettingGroup.COUNT;

import dev.headroom.core.settings.PoolSettings;
import dev.headroom.core.settings.Problems;
import dev.headroom.core.settings.Setting;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.ValueType;
import dev.headroom.core.settings.ValueTypes;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The proxy's pools and their backends. */
final class PoolingSettings {
    static final SettingGroup KEYS = new SettingGroup();

    private static final ValueType<Integer> SIZE = ValueTypes.integer(0, PoolSettings.MOST_CONNECTIONS);
    private static final ValueType<Integer> CACHE_SIZE = ValueTypes.integer(1, 1_000_000);
    private static final ValueType<String> SQL = ValueTypes.textOrEmpty("SQL, or nothing");
    private static final List<String> ALWAYS_TRACKED = List.of(
            "client_encoding",
            "datestyle",
            "timezone",
            "standard_conforming_strings",
            "application_name",
            "intervalstyle",
            "search_path",
            "default_transaction_read_only",
            "scram_iterations",
            "session_authorization");
    private static final String EMPTY_QUERY = "<empty>";

    static final Setting<PoolMode> MODE = KEYS.add(SettingGroup.key(
                    "pool_mode",
                    ValueTypes.oneOf(PoolMode.class, '_'),
                    "transaction",
                    "How long a client keeps a backend: until it disconnects, until its transaction ends, or for one"
                            + " statement.")
            .inIni("pool_mode", "session"));
    static final Setting<Boolean> PER_USER = KEYS.add(Setting.of(
                    "proxy.pool_per_user",
                    ValueTypes.bool(),
                    "false",
                    "Gives each role its own pool in each database. A role with a pool size, a mode or a cap on its"
                            + " connections has its own pools either way.")
            .inIni(null, "true"));
    static final Setting<Integer> MIN_SIZE = KEYS.add(
            "min_pool_size",
            SIZE,
            "0",
            "How many connections a pool keeps open while it has a client, or always if its database has a `user`.");
    static final Setting<Integer> RESERVE_SIZE = KEYS.add(
            "reserve_pool_size",
            SIZE,
            "0",
            "How many connections a pool may open beyond its size, for requests that have waited too long.");
    static final Setting<Duration> RESERVE_TIMEOUT = KEYS.time(
            "reserve_pool_timeout",
            5,
            "How long a request waits before a connection from `reserve_pool_size` is opened for it. 0 opens none.");
    static final Setting<Integer> DATABASE_CAP = KEYS.add(
            "max_db_connections",
            COUNT,
            "0",
            "The cap on the connections of all pools of one database. 0 is no limit.");
    static final Setting<Integer> USER_CAP = KEYS.add(
            "max_user_connections", COUNT, "0", "The cap on the connections of all pools of one role. 0 is no limit.");
    static final Setting<Boolean> ROUND_ROBIN =
            KEYS.flag("server_round_robin", false, "Uses idle backends in turn, and not the one that was used last.");
    static final Setting<Integer> MAX_PREPARED_STATEMENTS = KEYS.add(SettingGroup.key(
                    "max_prepared_statements",
                    CACHE_SIZE,
                    "200",
                    "How many prepared statements each backend keeps. Clients may prepare more: one that was dropped"
                            + " is prepared again when it is needed. PgBouncer stops tracking statements at 0;"
                            + " Headroom always tracks them.")
            .inIni("max_prepared_statements", "200", CACHE_SIZE.or("0", 1, "the smallest cache")));
    private static final Setting<Boolean> SHARE_PLANS = KEYS.add(
            Setting.of(
                    "proxy.share_plans",
                    ValueTypes.bool(),
                    "true",
                    "Runs frequent inserts, and frequent statements that choose rows by a unique key, as prepared statements, so that the"
                            + " server plans them once. The server's log and `pg_stat_activity` then show `$1` in place of their constants."));

    private static final Setting<Boolean> DEFER_TRANSACTIONS = KEYS.add(Setting.of(
            "proxy.defer_transactions",
            ValueTypes.bool(),
            "false",
            "Lets a READ COMMITTED transaction go without a backend for as long as it has only read. It then holds no table locks"
                    + " between those reads."));

    static final Setting<String> CONNECT_QUERY = KEYS.add(Setting.of(
            "proxy.connect_query",
            ValueTypes.text("SQL"),
            null,
            "Runs on each new connection. An error in it is logged, and the connection is used unless the query changes a"
                    + " setting or the role."));
    private static final Setting<String> RESET_QUERY = KEYS.add(
            "server_reset_query",
            SQL,
            "DISCARD ALL",
            "Runs on a backend when its client in session mode has left. The proxy discards the session's state"
                    + " afterwards, whatever this says.");
    private static final Setting<Boolean> RESET_ALWAYS = KEYS.flag(
            "server_reset_query_always",
            false,
            "Runs `server_reset_query` after each transaction in transaction and statement mode too.");
    private static final Setting<List<String>> TRACKED = KEYS.add(SettingGroup.key(
                    "track_extra_parameters",
                    SettingGroup.NAMES,
                    "IntervalStyle",
                    "The parameters that a client keeps in spite of `proxy.server_reset_query_always`, besides those that"
                            + " PostgreSQL 18 reports to clients, such as `search_path` and `TimeZone`. Without that setting it keeps all.")
            .fixed());
    private static final Setting<String> CHECK_QUERY = KEYS.add(
            "server_check_query",
            SQL,
            EMPTY_QUERY,
            "Tests a backend that has been idle. `<empty>` sends an empty query, and nothing at all switches the"
                    + " test off.");
    private static final Setting<Duration> CHECK_DELAY = KEYS.add(SettingGroup.key(
                    "server_check_delay",
                    SettingGroup.TIME,
                    "1s",
                    "How long a backend may be idle and still be used untested, while nothing is amiss with the others.")
            .inIni("server_check_delay", "30", SettingGroup.SECONDS));
    private static final Setting<Boolean> FAST_CLOSE = KEYS.flag(
            "server_fast_close",
            false,
            "In session mode, closes an outdated backend and its client as soon as no transaction is open.");
    private static final Setting<Duration> LOGIN_RETRY = KEYS.add(SettingGroup.key(
                    "server_login_retry",
                    SettingGroup.TIME,
                    "0",
                    "The pause after PostgreSQL has rejected a login. A server that is down, starting or full is tried again"
                            + " within half a second.")
            .inIni("server_login_retry", "15", SettingGroup.SECONDS));

    private PoolingSettings() {}

    static void validate(Settings settings, Problems problems) {
        settings.written(RESET_QUERY)
                .filter(query -> !query.value().matches("(?is).*\\bdiscard\\s+all\\b.*"))
                .ifPresent(query -> problems.notice(
                        query.origin(),
                        query.spelling() + " keeps no state for the next client: Headroom always discards it."));
    }

    static BackendRules backends(Settings settings) {
        String check = settings.get(CHECK_QUERY);
        return new BackendRules(
                settings.get(RESET_QUERY),
                settings.get(RESET_ALWAYS),
                Stream.concat(ALWAYS_TRACKED.stream(), settings.get(TRACKED).stream())
                        .map(name -> name.toLowerCase(Locale.ROOT))
                        .collect(Collectors.toUnmodifiableSet()),
                check.isEmpty() ? null : check.equals(EMPTY_QUERY) ? "" : check,
                settings.get(CHECK_DELAY),
                settings.get(FAST_CLOSE),
                settings.get(LOGIN_RETRY),
                settings.get(SHARE_PLANS),
                settings.get(DEFER_TRANSACTIONS));
    }
}
