package dev.headroom.contract;

import static dev.headroom.contract.Postgres.value;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

class BehindHeadroomTest extends PoolerContract {
    private ProxyFrontEnd proxy;

    @Override
    int startPooler() throws IOException {
        proxy = new ProxyFrontEnd(
                "postgres",
                List.of(
                        "tenancy.default_tenant.max_connections=1",
                        "tenancy.databases.max_connections=1",
                        "database.acquire_timeout=1m"));
        return proxy.port();
    }

    @Override
    void stopPooler() {
        proxy.close();
    }

    @Test
    void aBorrowerHasASessionOfItsOwn() throws SQLException {
        try (Connection ann = pools.tenant("a").writes().getConnection();
                Connection bob = pools.tenant("a").writes().getConnection()) {
            value(ann, "SELECT set_config('work_mem', '77kB', false)");

            assertThat(value(bob, "SHOW work_mem")).isEqualTo("4MB");
            assertThat(value(ann, "SHOW work_mem")).isEqualTo("77kB");
        }
    }
}
