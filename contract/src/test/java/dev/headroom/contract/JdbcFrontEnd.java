package dev.headroom.contract;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.PoolStats;
import dev.headroom.jdbc.Headroom;
import dev.headroom.jdbc.HeadroomMetrics;
import dev.headroom.jdbc.Tenant;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

record JdbcFrontEnd(Headroom headroom) implements FrontEnd {
    static JdbcFrontEnd at(String url, List<String> settings) {
        Headroom.Builder builder = Headroom.builder().url(url).set("jdbc.close_timeout", 0);
        settings.stream().map(setting -> setting.split("=", 2)).forEach(pair -> builder.set(pair[0], pair[1]));
        return new JdbcFrontEnd(builder.build());
    }

    @Override
    public Connection connect(String name, Lane lane) throws SQLException {
        Tenant tenant = headroom.tenant(name);
        return (lane == Lane.READ ? tenant.reads() : tenant.writes()).getConnection();
    }

    @Override
    public Map<String, PoolStats> pools() {
        Map<String, PoolStats> pools = new HashMap<>();
        headroom.loadedTenants().forEach(tenant -> tenant.stats().ifPresent(it -> pools.put(tenant.name(), it)));
        return pools;
    }

    @Override
    public String metrics() {
        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        try (HeadroomMetrics metrics = new HeadroomMetrics(headroom)) {
            metrics.bindTo(registry);
            return registry.scrape();
        }
    }

    @Override
    public void close() {
        headroom.close();
    }
}
