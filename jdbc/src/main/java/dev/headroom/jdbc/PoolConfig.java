package dev.headroom.jdbc;

import dev.headroom.core.admission.PoolLimits;
import dev.headroom.core.settings.CatalogSettings;
import dev.headroom.core.settings.JdbcSettings;
import dev.headroom.core.settings.PoolSettings;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.Settings.Value;
import dev.headroom.core.settings.ValueTypes;
import dev.headroom.jdbc.internal.session.Address;
import dev.headroom.jdbc.internal.session.Defaults;
import dev.headroom.sql.catalog.StatelessCode;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** All that one pool needs to know, as of when its tenant was loaded. */
record PoolConfig(
        Address address,
        Credentials.@Nullable Source credentials,
        PoolLimits limits,
        Defaults defaults,
        StatelessCode stateless,
        long acquireNanos,
        long validateAfterNanos,
        int validationMillis,
        long keepaliveNanos,
        boolean readFromReplicas,
        Duration maxStaleness) {

    static PoolConfig of(
            Address address,
            Credentials.@Nullable Source credentials,
            Value<Integer> size,
            int minimum,
            Settings settings,
            boolean behindPooler) {
        return new PoolConfig(
                address,
                credentials,
                PoolSettings.poolLimits(
                                settings,
                                size,
                                settings.get(PoolSettings.WRITE_RESERVE_PERCENT),
                                settings.get(PoolSettings.MAX_LIFETIME))
                        .withMinimum(Math.min(minimum, size.value())),
                Defaults.of(settings, behindPooler),
                new StatelessCode(
                        settings.get(CatalogSettings.STATELESS_EXTENSIONS),
                        settings.get(CatalogSettings.STATELESS_FUNCTIONS)),
                acquireNanos(settings),
                settings.get(JdbcSettings.VALIDATE_AFTER).toNanos(),
                Defaults.millis(settings.get(JdbcSettings.VALIDATION_TIMEOUT)),
                settings.get(JdbcSettings.KEEPALIVE).toNanos(),
                settings.get(PoolSettings.READ_FROM_REPLICAS),
                settings.get(PoolSettings.MAX_STALENESS));
    }

    static long acquireNanos(Settings settings) {
        Duration timeout = settings.get(PoolSettings.ACQUIRE_TIMEOUT);
        return (timeout.isZero() ? ValueTypes.LONGEST : timeout).toNanos();
    }

    /** The address with the credentials of this moment. */
    Address login() throws IOException, SQLException {
        if (credentials == null) {
            return address;
        }
        Credentials current = credentials.current();
        return address.withLogin(current.user(), current.password());
    }
}
