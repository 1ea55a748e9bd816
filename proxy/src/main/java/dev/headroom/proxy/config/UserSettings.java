package dev.headroom.proxy.config;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.settings.PasswordSettings;
import dev.headroom.core.settings.PoolSettings;
import dev.headroom.core.settings.Setting;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.ValueTypes;
import java.time.Duration;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** The keys of a listed user. */
final class UserSettings {
    static final SettingGroup KEYS = new SettingGroup();
    static final String TABLE = "users";

    static final Setting<String> PASSWORD = KEYS.add(Setting.of(
            "users.NAME.password",
            ValueTypes.secret("a password, an MD5 hash or a SCRAM verifier"),
            null,
            "The secret of the role NAME. The proxy checks clients against it, and logs in to PostgreSQL with it."));
    static final Setting<String> PREVIOUS_PASSWORD = KEYS.entry(
            TABLE,
            "previous_password",
            PASSWORD.type(),
            "A second secret of the role NAME, while its password is being changed. Clients may use either, and"
                    + " backends try this one if the server rejects the other.");

    static final Setting<String> SERVER_PASSWORD_FILE = KEYS.entry(
            TABLE,
            "server_password_file",
            PasswordSettings.FILE_TYPE,
            "As `database.password_file`, for the backends of the role NAME. Clients are not checked against it.");

    static final Setting<String> SERVER_PASSWORD_COMMAND = KEYS.entry(
            TABLE,
            "server_password_command",
            PasswordSettings.COMMAND_TYPE,
            "As `database.password_command`, for the backends of the role NAME. Clients are not checked against it.");

    static final Setting<Lane> LANE = KEYS.entry(
            TABLE,
            "lane",
            ValueTypes.oneOf(Lane.class, '_'),
            "Puts all requests of the role NAME in one lane. The lane decides who waits, never what a statement"
                    + " may do.");
    static final Setting<Duration> MAX_STALENESS = KEYS.entry(TABLE, "max_staleness", PoolSettings.MAX_STALENESS);
    static final Setting<Integer> POOL_SIZE = KEYS.entry(TABLE, "pool_size", PoolSettings.NAMED_TENANT_SIZE);
    static final Setting<Integer> RESERVE_SIZE = KEYS.entry(TABLE, "reserve_pool_size", PoolingSettings.RESERVE_SIZE);
    static final Setting<PoolMode> MODE = KEYS.entry(TABLE, "pool_mode", PoolingSettings.MODE);
    static final Setting<Integer> CAP = KEYS.entry(TABLE, "max_user_connections", PoolingSettings.USER_CAP);
    static final Setting<Integer> CLIENT_CAP =
            KEYS.entry(TABLE, "max_user_client_connections", ClientSettings.USER_CAP);
    private static final Setting<Duration> QUERY_TIMEOUT =
            KEYS.entry(TABLE, "query_timeout", ClientSettings.QUERY_TIMEOUT);
    private static final Setting<Duration> IDLE_TRANSACTION_TIMEOUT =
            KEYS.entry(TABLE, "idle_transaction_timeout", ClientSettings.IDLE_TRANSACTION_TIMEOUT);
    private static final Setting<Duration> TRANSACTION_TIMEOUT =
            KEYS.entry(TABLE, "transaction_timeout", ClientSettings.TRANSACTION_TIMEOUT);
    private static final Setting<Duration> IDLE_TIMEOUT =
            KEYS.entry(TABLE, "client_idle_timeout", ClientSettings.IDLE_TIMEOUT);

    private static final Setting<Duration> WAIT_TIMEOUT =
            KEYS.entry(TABLE, SettingGroup.WAIT_TIMEOUT, PoolSettings.ACQUIRE_TIMEOUT);

    private UserSettings() {}

    /** Each is the client's own, or else that of the role that its database forces, or else the general one. The wait is the client's own, or else its database's. */
    static ClientTimeouts timeouts(Settings settings, String client, String role, Duration databaseWait) {
        BiFunction<Setting<Duration>, Setting<Duration>, Duration> first = (own, general) ->
                // Here PgBouncer takes 0 for "not set".
                Stream.of(client, role)
                        .flatMap(name -> settings.find(own, name).stream())
                        .filter(timeout -> !timeout.isZero())
                        .findFirst()
                        .orElse(settings.get(general));
        return new ClientTimeouts(
                first.apply(QUERY_TIMEOUT, ClientSettings.QUERY_TIMEOUT),
                first.apply(IDLE_TRANSACTION_TIMEOUT, ClientSettings.IDLE_TRANSACTION_TIMEOUT),
                first.apply(TRANSACTION_TIMEOUT, ClientSettings.TRANSACTION_TIMEOUT),
                first.apply(IDLE_TIMEOUT, ClientSettings.IDLE_TIMEOUT),
                settings.find(WAIT_TIMEOUT, client).orElse(databaseWait));
    }

    static UserRow row(Settings settings, String name) {
        return new UserRow(
                name,
                settings.find(POOL_SIZE, name).orElse(null),
                settings.find(RESERVE_SIZE, name).orElse(null),
                settings.find(MODE, name).orElse(null),
                settings.find(CAP, name).orElse(settings.get(PoolingSettings.USER_CAP)),
                settings.find(CLIENT_CAP, name).orElse(settings.get(ClientSettings.USER_CAP)));
    }
}
