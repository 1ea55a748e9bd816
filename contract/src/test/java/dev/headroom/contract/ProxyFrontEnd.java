package dev.headroom.contract;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.PoolStats;
import dev.headroom.proxy.Proxy;
import dev.headroom.proxy.config.Configuration;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

final class ProxyFrontEnd implements FrontEnd {
    private final Proxy proxy;
    private final String user;

    ProxyFrontEnd(String user, List<String> settings) throws IOException {
        this(user, Postgres.url(user), settings);
    }

    /** In front of other servers, as the superuser. */
    static ProxyFrontEnd at(String url, List<String> settings) throws IOException {
        return new ProxyFrontEnd("postgres", url, settings);
    }

    ProxyFrontEnd(String user, String url, List<String> settings) throws IOException {
        this.user = user;
        List<String> all = Stream.concat(
                        Stream.of(
                                "proxy.listen=127.0.0.1:0",
                                "proxy.auth_type=trust",
                                "proxy.threads=1",
                                "proxy.shutdown_timeout=1ms"),
                        settings.stream())
                .toList();
        proxy = Proxy.start(
                Configuration.load(null, Map.of("DATABASE_URL", url), all).proxy());
    }

    int port() {
        return proxy.addresses().get(0).getPort();
    }

    @Override
    public Connection connect(String tenant, Lane lane) throws SQLException {
        Connection connection = DriverManager.getConnection(
                "jdbc:postgresql://127.0.0.1:" + port() + "/" + URLEncoder.encode(tenant, StandardCharsets.UTF_8)
                        + "?assumeMinServerVersion=14",
                user,
                null);
        connection.setReadOnly(lane == Lane.READ);
        return connection;
    }

    @Override
    public Map<String, PoolStats> pools() {
        return proxy.pools();
    }

    @Override
    public String metrics() throws IOException {
        URI page = URI.create("http://127.0.0.1:" + proxy.httpAddress().getPort() + "/metrics");
        try (InputStream body = page.toURL().openStream()) {
            return new String(body.readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    @Override
    public void close() {
        proxy.close();
    }
}
