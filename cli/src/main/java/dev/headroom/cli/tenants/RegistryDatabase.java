package dev.headroom.cli.tenants;

import dev.headroom.core.settings.DatabaseUrl;
import dev.headroom.core.settings.DriverUrl;
import dev.headroom.core.settings.FleetSettings;
import dev.headroom.core.settings.JdbcSettings;
import dev.headroom.core.settings.Layers;
import dev.headroom.core.settings.PasswordSettings;
import dev.headroom.core.settings.PoolSettings;
import dev.headroom.core.settings.Problems;
import dev.headroom.core.settings.Setting;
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
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The database of a proxy's {@code database.url}.
 *
 * @param tls what the proxy's own backends would use for it
 * @param common the proxy's source of passwords, and its fleet, so that these connections count against the budget too
 */
record RegistryDatabase(Value<DatabaseUrl> url, Map<String, String> tls, List<Shared<?>> common) {
    record Shared<T>(Setting<T> setting, Optional<Value<T>> value) {
        static <T> Shared<T> of(Setting<T> setting, Settings settings) {
            return new Shared<>(setting, settings.written(setting));
        }

        Settings copyTo(Settings settings) {
            return value.map(written -> settings.with(setting, written)).orElse(settings);
        }
    }

    static RegistryDatabase of(ProxyConfig config) {
        Settings settings = config.source().settings();
        Value<DatabaseUrl> url = settings.written(PoolSettings.URL)
                .orElseThrow(() -> new SettingsException(
                        "The tenant registry is in the database of database.url, which is not set."));
        Directory directory = config.directory();
        Route route = directory.route(url.value().database(), directory.unlisted("", null));
        return new RegistryDatabase(
                url,
                parameters(Objects.requireNonNull(route).target().tls()),
                Stream.concat(
                                PasswordSettings.ALL.stream(),
                                Stream.of(FleetSettings.BUDGET, FleetSettings.NAME, FleetSettings.URL))
                        .<Shared<?>>map(setting -> Shared.of(setting, settings))
                        .toList());
    }

    private static Map<String, String> parameters(TlsOptions tls) {
        Map<String, String> parameters = new HashMap<>();
        parameters.put("sslmode", tls.mode().name().toLowerCase(Locale.ROOT).replace('_', '-'));
        parameters.put("channel_binding", tls.channelBinding().name().toLowerCase(Locale.ROOT));
        if (tls.caFile() != null) {
            parameters.put("sslrootcert", tls.caFile().toString());
        } else if (tls.mode() == SslMode.VERIFY_FULL) {
            // The proxy then trusts the system's authorities, and the driver would look for a file.
            parameters.put("sslfactory", "org.postgresql.ssl.DefaultJavaSSLFactory");
        }
        Optional.ofNullable(tls.certFile()).ifPresent(file -> parameters.put("sslcert", file.toString()));
        Optional.ofNullable(tls.keyFile()).ifPresent(file -> parameters.put("sslkey", file.toString()));
        return Map.copyOf(parameters);
    }

    /** Opens no connection yet. */
    Headroom open() {
        DatabaseUrl secured = url.value().withTls(tls);
        Settings settings = new Layers(JdbcSettings.DRIVER_SCHEMA, new Problems())
                .settings()
                .with(
                        JdbcSettings.URL,
                        new Value<>(new DriverUrl(secured.toString(), secured), url.spelling(), url.origin(), false));
        for (Shared<?> shared : common) {
            settings = shared.copyTo(settings);
        }
        return Headroom.builder().settings(settings).build();
    }
}
