package dev.headroom.proxy.config;

import static dev.headroom.proxy.config.SettingGroup.NAME;

import dev.headroom.core.failover.TargetSessionAttrs;
import dev.headroom.core.settings.Hosts;
import dev.headroom.core.settings.PasswordSettings;
import dev.headroom.core.settings.PoolSettings;
import dev.headroom.core.settings.Setting;
import dev.headroom.core.settings.ValueTypes;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The keys of a listed database. */
final class DatabaseSettings {
    /** How a new connection picks one of several hosts. */
    enum Balance {
        ROUND_ROBIN,
        DISABLE
    }

    static final SettingGroup KEYS = new SettingGroup();
    static final String TABLE = "databases";

    static final Setting<List<ListedHost>> HOST = KEYS.entry(
            TABLE,
            "host",
            ValueTypes.listOf(ListedHost.TYPE, ListedHost.TYPE.allowed() + ", or a list of them"),
            "The server of the database that clients ask for as NAME. The name `*` serves all that are not listed."
                    + " If unset, the server in `database.url`, or else the socket in `proxy.unix_socket_dir`.");
    static final Setting<List<Integer>> PORT = KEYS.entry(
            TABLE,
            "port",
            ValueTypes.listOf(Hosts.PORT, Hosts.PORT.allowed() + ", or a list with one for each host"),
            "The port of each host that is written without one. If unset, 5432, or the URL's with the URL's host.");
    static final Setting<Balance> BALANCE = KEYS.entry(
            TABLE,
            "load_balance_hosts",
            ValueTypes.oneOf(Balance.class, '-'),
            "Unless this is `disable`, new connections take the hosts in turn. Otherwise they stay with one until"
                    + " it fails, which is the default for a URL's hosts and with `target_session_attrs`.");
    static final Setting<TargetSessionAttrs> WANTED = KEYS.entry(
            TABLE,
            TargetSessionAttrs.LIBPQ_PARAMETER,
            ValueTypes.oneOf(TargetSessionAttrs.class, '-'),
            "The kind of server to find among the hosts, and to follow through a failover. If unset, any, or with the"
                    + " URL's hosts what the URL wants. Under `read_from_replicas`, several hosts stand for their primary.");
    static final Setting<Boolean> READ_FROM_REPLICAS =
            KEYS.entry(TABLE, "read_from_replicas", PoolSettings.READ_FROM_REPLICAS);

    static final Setting<String> DBNAME = KEYS.entry(
            TABLE, "dbname", NAME, "The database on the server. If unset, the name that the client asks for.");
    static final Setting<String> USER =
            KEYS.entry(TABLE, "user", NAME, "The role of every backend, whoever the client is.");
    static final Setting<String> PASSWORD = KEYS.entry(
            TABLE,
            "password",
            UserSettings.PASSWORD.type(),
            "The secret of the database's `user`. If unset, the one that this user is listed with.");
    static final Setting<String> PASSWORD_FILE = KEYS.entry(
            TABLE,
            "password_file",
            PasswordSettings.FILE_TYPE,
            "As `database.password_file`, for the database's `user`.");

    static final Setting<String> PASSWORD_COMMAND = KEYS.entry(
            TABLE,
            "password_command",
            PasswordSettings.COMMAND_TYPE,
            "As `database.password_command`, for the database's `user`.");

    static final Setting<String> AUTH_USER = KEYS.entry(TABLE, "auth_user", AuthSettings.USER);
    static final Setting<String> AUTH_QUERY = KEYS.entry(TABLE, "auth_query", AuthSettings.QUERY);
    static final Setting<String> AUTH_DATABASE = KEYS.entry(TABLE, "auth_dbname", AuthSettings.DATABASE);
    static final Setting<Integer> POOL_SIZE = KEYS.entry(TABLE, "pool_size", PoolSettings.NAMED_TENANT_SIZE);
    static final Setting<Integer> MIN_SIZE = KEYS.entry(TABLE, "min_pool_size", PoolingSettings.MIN_SIZE);
    static final Setting<Integer> RESERVE_SIZE = KEYS.entry(TABLE, "reserve_pool_size", PoolingSettings.RESERVE_SIZE);
    static final Setting<PoolMode> MODE = KEYS.entry(TABLE, "pool_mode", PoolingSettings.MODE);
    static final Setting<Integer> CAP = KEYS.entry(TABLE, "max_db_connections", PoolingSettings.DATABASE_CAP);
    static final Setting<Integer> CLIENT_CAP =
            KEYS.entry(TABLE, "max_db_client_connections", ClientSettings.DATABASE_CAP);
    static final Setting<Duration> LIFETIME = KEYS.entry(
            TABLE,
            "server_lifetime",
            SettingGroup.TIME,
            SettingGroup.SECONDS,
            "Replaces `database.max_lifetime`, unless it is 0.");
    static final Setting<Duration> WAIT_TIMEOUT =
            KEYS.entry(TABLE, SettingGroup.WAIT_TIMEOUT, PoolSettings.ACQUIRE_TIMEOUT);

    static final Setting<String> CONNECT_QUERY =
            KEYS.entry(TABLE, "connect_query", ValueTypes.text("SQL"), "Replaces `proxy.connect_query`.");

    static final Map<String, Setting<String>> STARTUP = Stream.of(
                    "client_encoding", "datestyle", "timezone", "application_name")
            .collect(Collectors.toUnmodifiableMap(
                    name -> name,
                    name -> KEYS.entry(
                            TABLE,
                            name,
                            ValueTypes.text("text"),
                            "The value that clients start with, unless they send their own.")));

    private DatabaseSettings() {}
}
