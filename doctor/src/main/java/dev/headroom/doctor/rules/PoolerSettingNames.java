package dev.headroom.doctor.rules;

import dev.headroom.core.settings.ValueTypes;
import dev.headroom.doctor.finding.Change;
import dev.headroom.doctor.sample.PoolSample;
import dev.headroom.doctor.sample.PoolerSample;
import dev.headroom.doctor.sample.PoolerSample.Cap;
import dev.headroom.doctor.sample.PoolerSample.Dialect;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the running pooler calls its settings, and where they are written. */
record PoolerSettingNames(Dialect dialect, @Nullable String file) {
    /** For a fleet that is known only from its server. */
    static final Key BUDGET_OF_EVERY_INSTANCE = new Key(
            "fleet.budget", "fleet.budget = ", "every instance's configuration, or as HEADROOM_FLEET_BUDGET", true);

    static PoolerSettingNames of(PoolerSample pooler) {
        return new PoolerSettingNames(pooler.dialect(), pooler.file());
    }

    /** A setting, and what stands before its value. */
    record Key(String name, String lead, String place, boolean quotesWords) {
        Change to(Object value, int adds, String effect) {
            String text = value.toString();
            String written = quotesWords && !text.matches("\\d+|true") ? '"' + text + '"' : text;
            return new Change(name, text, lead + written, place, adds, effect);
        }
    }

    Key size(PoolSample pool) {
        return switch (pool.sizeSource()) {
            case DEFAULT_TENANT -> general("tenancy.default_tenant.max_connections", null);
            case NAMED_TENANTS -> general("tenancy.databases.max_connections", "default_pool_size");
            case DATABASE -> named("databases", pool.id().database(), "pool_size");
            case WILDCARD -> named("databases", "*", "pool_size");
            case ROLE -> named("users", String.valueOf(pool.id().role()), "pool_size");
            case REGISTRY ->
                new Key(
                        "max_connections",
                        "--override max_connections=",
                        "headroom tenants add --replace, with the tenant's other options",
                        false);
        };
    }

    Key cap(Cap cap) {
        return switch (cap.scope()) {
            case ALL -> general("database.max_connections", null);
            case DATABASE -> cap(cap, "databases", "max_db_connections");
            case ROLE -> cap(cap, "users", "max_user_connections");
        };
    }

    private Key cap(Cap cap, String section, String key) {
        return cap.own() ? named(section, cap.name(), key) : general("proxy." + key, key);
    }

    Key writeReserve() {
        return general("database.write_reserve_percent", null);
    }

    Key deferTransactions() {
        return general("proxy.defer_transactions", null);
    }

    Key maxResident() {
        return general("tenancy.residency.max_resident", null);
    }

    Key budget() {
        return general("fleet.budget", null);
    }

    Key poolMode() {
        return general("proxy.pool_mode", "pool_mode");
    }

    Key maxClients() {
        return general("proxy.max_clients", "max_client_conn");
    }

    Change idleTransactionTimeout(Duration timeout, String effect) {
        String value = timeout.toSeconds() + (dialect == Dialect.HEADROOM_TOML ? "s" : "");
        return general("proxy.idle_transaction_timeout", "idle_transaction_timeout")
                .to(value, 0, effect);
    }

    /** A setting that a pgbouncer.ini has no key for, and any setting where there is no file, is given as a flag. */
    private Key general(String key, @Nullable String iniKey) {
        if (dialect == Dialect.HEADROOM_TOML) {
            return file == null ? flag(key) : new Key(key, key + " = ", file, true);
        }
        return iniKey == null ? flag(key) : new Key(iniKey, iniKey + " = ", ini() + ", under [pgbouncer]", false);
    }

    /** Quotes within a key have to get past the shell. */
    private static Key flag(String key) {
        String word = key.matches("[\\w.-]+") ? key : "'" + key.replace("'", "'\\''") + "'";
        return new Key(key, "--set " + word + "=", "Headroom's command line", false);
    }

    private String ini() {
        return Objects.requireNonNullElse(file, "the pooler's .ini file");
    }

    private Key named(String section, String name, String key) {
        if (dialect != Dialect.HEADROOM_TOML) {
            return new Key(key, key + "=", ini() + ", on the line of " + name + " under [" + section + "]", false);
        }
        String part = name.matches("[\\w-]+") ? name : ValueTypes.quote(name);
        return general(section + "." + part + "." + key, null);
    }

    /** A default for a role's new sessions. */
    static Change forRole(String role, String setting, Duration time, String effect) {
        String value = time.toSeconds() + "s";
        String line = "ALTER ROLE " + identifier(role) + " SET " + setting + " = '" + value + "';";
        return new Change(setting, value, line, "PostgreSQL, for new sessions", 0, effect);
    }

    /** Always in quotes, since a role may well be called user. */
    static String identifier(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }
}
