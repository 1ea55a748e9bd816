package dev.headroom.example;

import dev.headroom.core.tenancy.TenantEntry;
import dev.headroom.jdbc.Headroom;
import java.sql.SQLException;
import org.flywaydb.core.Flyway;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.stereotype.Component;

/** Boot migrates the default tenant. This does the same for the others, before the service takes requests. */
@Component
class TenantMigrations implements InitializingBean {
    private final Headroom pools;
    private final Flyway flyway;

    TenantMigrations(Headroom pools, Flyway flyway) {
        this.pools = pools;
        this.flyway = flyway;
    }

    @Override
    public void afterPropertiesSet() throws SQLException {
        for (TenantEntry tenant : pools.registry().list()) {
            Flyway.configure()
                    .configuration(flyway.getConfiguration())
                    .dataSource(pools.tenant(tenant.name()).writes())
                    .load()
                    .migrate();
        }
    }
}
