package dev.headroom.contract;

import java.io.IOException;
import java.util.List;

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
}
