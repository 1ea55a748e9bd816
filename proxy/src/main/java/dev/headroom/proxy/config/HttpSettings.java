package dev.headroom.proxy.config;

import dev.headroom.core.settings.Problems;
import dev.headroom.core.settings.Setting;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.ValueType;
import dev.headroom.core.settings.ValueTypes;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The server for metrics, health and the dashboard. */
final class HttpSettings {
    static final SettingGroup KEYS = new SettingGroup();

    private static final Setting<InetSocketAddress> LISTEN = KEYS.add(key(
                    "listen",
                    ListenAddresses.ONE,
                    null,
                    "Where metrics, health and the dashboard are served. The host `*` is every interface, and a port"
                            + " alone is on 127.0.0.1. Any address but loopback needs `http.password`.")
            .fixed());
    private static final Setting<String> USER = KEYS.add(key(
            "user",
            ValueTypes.matching("[^:\\p{Cntrl}]+", "a name without a colon"),
            "headroom",
            "The name that goes with `http.password`."));
    private static final Setting<String> PASSWORD = KEYS.add(key(
            "password",
            ValueTypes.secret("a password"),
            null,
            "Asked for, by HTTP Basic authentication, on every path but the health probes."));
    private static final Setting<List<String>> ALLOWED_HOSTS = KEYS.add(key(
            "allowed_hosts",
            ValueTypes.listOf(
                    ValueTypes.matching("(\\*\\.)?[\\w-]+(\\.[\\w-]+)*", "a host name"),
                    "a list of host names without ports, in which *.example.com is every name under example.com"),
            null,
            "The names by which the HTTP server may be reached, beside `localhost` and any IP address."));

    private static final Setting<String> CERT_FILE = KEYS.add(key(
            "tls_cert_file",
            SettingGroup.FILE,
            null,
            "A certificate in PEM, with which the HTTP server speaks only HTTPS."));

    private static final Setting<String> KEY_FILE =
            KEYS.add(key("tls_key_file", SettingGroup.FILE, null, "The private key of `http.tls_cert_file`, in PEM."));

    private HttpSettings() {}

    private static <T> Setting<T> key(String name, ValueType<T> type, @Nullable String fallback, String help) {
        return Setting.of("http." + name, type, fallback, help).inIni("http_" + name, fallback);
    }

    static void validate(Settings settings, Problems problems) {
        if (settings.find(CERT_FILE).isPresent() != settings.find(KEY_FILE).isPresent()) {
            problems.add(
                    settings.written(CERT_FILE)
                            .or(() -> settings.written(KEY_FILE))
                            .orElseThrow()
                            .origin(),
                    "HTTPS needs both http.tls_cert_file and http.tls_key_file.");
        }
        if (settings.find(LISTEN).isEmpty()) {
            List.of(USER, PASSWORD, ALLOWED_HOSTS, CERT_FILE, KEY_FILE)
                    .forEach(setting -> problems.noEffect(settings, setting, " without http.listen"));
        } else if (settings.find(PASSWORD).isEmpty()) {
            problems.noEffect(settings, USER, " without http.password");
            settings.written(LISTEN)
                    .filter(listen -> !listen.value().getAddress().isLoopbackAddress())
                    .ifPresent(listen -> problems.add(
                            listen.origin(),
                            listen.spelling() + " = \"" + LISTEN.type().write(listen.value())
                                    + "\" can be reached from other machines, so it needs a password. Set"
                                    + " http.password (HEADROOM_HTTP_PASSWORD), or listen on 127.0.0.1."));
        }
    }

    static HttpOptions options(Settings settings) {
        return new HttpOptions(
                settings.find(LISTEN).orElse(null),
                settings.get(USER),
                settings.find(PASSWORD).orElse(null),
                settings.find(ALLOWED_HOSTS).orElse(List.of()).stream()
                        .map(name -> name.toLowerCase(Locale.ROOT))
                        .toList(),
                tls(settings));
    }

    private static TlsOptions tls(Settings settings) {
        boolean on =
                settings.find(LISTEN).isPresent() && settings.find(CERT_FILE).isPresent();
        return new TlsOptions(
                on ? SslMode.REQUIRE : SslMode.DISABLE,
                FilePaths.of(settings, KEY_FILE),
                FilePaths.of(settings, CERT_FILE),
                null,
                List.of("TLSv1.2", "TLSv1.3"),
                null,
                List.of(),
                null,
                ChannelBinding.DISABLE);
    }
}
