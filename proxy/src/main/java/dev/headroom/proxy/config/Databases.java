package dev.headroom.proxy.config;

import static dev.headroom.core.settings.PoolSettings.DEFAULT_TENANT_SIZE;
import static dev.headroom.core.settings.PoolSettings.MAX_LIFETIME;
import static dev.headroom.core.settings.PoolSettings.NAMED_TENANT_SIZE;
import static dev.headroom.core.settings.PoolSettings.URL;
import static dev.headroom.core.settings.PoolSettings.WRITE_RESERVE_PERCENT;
import static dev.headroom.proxy.config.ProxySettings.POOL_MODE;

import dev.headroom.core.admission.PoolLimits;
import dev.headroom.core.settings.DatabaseUrl;
import dev.headroom.core.settings.PoolSettings;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.Settings.Value;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Works out each database's pool from its own keys and the general settings. */
final class Databases {
    private final Settings settings;
    private final Users users;

    Databases(Settings settings, Users users) {
        this.settings = settings;
        this.users = users;
    }

    /** @param entries the [databases] of a pgbouncer.ini */
    Map<String, Database> byName(Map<String, Settings> entries) {
        Map<String, Database> databases = new HashMap<>();
        entries.forEach((name, entry) -> databases.put(name, fromEntry(entry)));
        settings.find(URL).ifPresent(url -> {
            databases.put(url.database(), fromUrl(url, true));
            databases.putIfAbsent(Database.ANY, fromUrl(url, false));
        });
        return Map.copyOf(databases);
    }

    private Database fromUrl(DatabaseUrl url, boolean defaultTenant) {
        PoolMode mode = settings.get(POOL_MODE);
        Value<Integer> size = settings.written(defaultTenant ? DEFAULT_TENANT_SIZE : NAMED_TENANT_SIZE)
                .orElseThrow();
        PoolLimits limits = limits(size, mode, settings.get(MAX_LIFETIME));
        return new Database(url.host(), url.port(), null, null, defaultTenant, false, mode, limits, url.parameters());
    }

    private Database fromEntry(Settings entry) {
        PoolMode mode = entry.find(IniDatabase.POOL_MODE).orElse(settings.get(POOL_MODE));
        Value<Integer> size = entry.written(IniDatabase.POOL_SIZE)
                .or(() -> settings.written(NAMED_TENANT_SIZE))
                .orElseThrow();
        // Here PgBouncer takes 0 for "not set".
        Duration lifetime =
                entry.find(IniDatabase.LIFETIME).filter(own -> !own.isZero()).orElse(settings.get(MAX_LIFETIME));
        Optional<User> forced = entry.find(IniDatabase.USER)
                .map(name -> new User(name, entry.find(IniDatabase.PASSWORD).orElse(users.secretOf(name)), null));
        return new Database(
                entry.get(IniDatabase.HOST),
                entry.get(IniDatabase.PORT),
                entry.find(IniDatabase.DBNAME).orElse(null),
                forced.orElse(null),
                false,
                true,
                mode,
                limits(size, mode, lifetime),
                IniDatabase.startupParameters(entry));
    }

    private PoolLimits limits(Value<Integer> size, PoolMode mode, Duration lifetime) {
        // A session is neither a read nor a write.
        int reserve = mode == PoolMode.SESSION ? 0 : settings.get(WRITE_RESERVE_PERCENT);
        return PoolSettings.poolLimits(settings, size, reserve, lifetime);
    }
}
