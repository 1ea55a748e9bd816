package dev.headroom.cli.tenants;

import dev.headroom.core.settings.DatabaseUrl;
import dev.headroom.core.settings.DriverUrl;
import dev.headroom.core.settings.Findings;
import dev.headroom.core.settings.JdbcSettings;
import dev.headroom.core.settings.Layers;
import dev.headroom.core.settings.PoolSettings;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.Settings.Value;
import dev.headroom.core.settings.SettingsException;
import dev.headroom.jdbc.Headroom;
import dev.headroom.proxy.config.Directory;
import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.config.Route;
import dev.headroom.proxy.config.SslMode;
import dev.headroom.proxy.config.TlsOptions;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** The database of a proxy's {@code database.url}, with the TLS that the proxy's own backends would use for it. */
record Platform(Value<DatabaseUrl> url, Map<String, String> tls) {
    static Platform of(ProxyConfig config) {
        Value<DatabaseUrl> url = config.source()
                .settings()
                .written(PoolSettings.URL)
                .orElseThrow(() -> new SettingsException(
                        "The tenant registry is in the database of database.url, which is not set."));
        Directory directory = config.directory();
        Route route = directory.route(url.value().database(), directory.unlisted("", null));
        return new Platform(
                url, parameters(Objects.requireNonNull(route).target().tls()));
    }

    private static Map<String, String> parameters(TlsOptions tls) {
        Map<String, String> parameters = new HashMap<>();
        parameters.put("sslmode", tls.mode().name().toLowerCase(Locale.ROOT).replace('_', '-'));
        parameters.put("channel_binding", tls.channelBinding().name().toLowerCase(Locale.ROOT));
        if (tls.caFile() != null) {
            parameters.put("sslrootcert", tls.caFile().toString());
        } else if (tls.mode().atLeast(SslMode.VERIFY_CA)) {
            // The proxy then trusts the system's authorities, and the driver would look for a file.
            parameters.put("sslfactory", "org.postgresql.ssl.DefaultJavaSSLFactory");
        }
        Optional.ofNullable(tls.certFile()).ifPresent(file -> parameters.put("sslcert", file.toString()));
        Optional.ofNullable(tls.keyFile()).ifPresent(file -> parameters.put("sslkey", file.toString()));
        return Map.copyOf(parameters);
    }

    /** Opens no connection yet. */
    Headroom open() {
        DatabaseUrl home = url.value();
        DatabaseUrl secured = new DatabaseUrl(
                home.host(), home.port(), home.database(), home.user(), home.password(), home.parameters(), tls);
        Settings settings = new Layers(JdbcSettings.DRIVER_SCHEMA, new Findings())
                .settings()
                .with(
                        JdbcSettings.URL,
                        new Value<>(new DriverUrl(secured.toString(), secured), url.spelling(), url.origin(), false));
        return Headroom.builder().settings(settings).build();
    }
}
