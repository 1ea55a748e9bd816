package dev.headroom.spring;

import dev.headroom.core.admission.PoolStats;
import dev.headroom.core.settings.JdbcSettings;
import dev.headroom.core.settings.PoolSettings;
import dev.headroom.jdbc.Headroom;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadata;

/** The default tenant's pool, for Boot's {@code jdbc.connections} meters. */
record DefaultPoolMetadata(Headroom pools) implements DataSourcePoolMetadata {
    @Override
    public Float getUsage() {
        return getActive() / (float) getMax();
    }

    @Override
    public Integer getActive() {
        return pools.defaultTenant().stats().map(PoolStats::leased).orElse(0);
    }

    @Override
    public Integer getIdle() {
        return pools.defaultTenant().stats().map(PoolStats::idle).orElse(0);
    }

    @Override
    public Integer getMax() {
        return pools.settings().get(PoolSettings.DEFAULT_TENANT_SIZE);
    }

    @Override
    public Integer getMin() {
        return pools.settings().get(JdbcSettings.DEFAULT_TENANT_MINIMUM);
    }

    @Override
    public @Nullable String getValidationQuery() {
        return pools.settings().find(JdbcSettings.TEST_QUERY).orElse(null);
    }

    @Override
    public Boolean getDefaultAutoCommit() {
        return pools.settings().get(JdbcSettings.AUTO_COMMIT);
    }
}
