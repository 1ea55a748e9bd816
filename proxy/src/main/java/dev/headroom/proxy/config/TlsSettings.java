package dev.headroom.proxy.config;

import static dev.headroom.proxy.config.SettingGroup.FILE;

import dev.headroom.core.settings.DatabaseUrl;
import dev.headroom.core.settings.InvalidValue;
import dev.headroom.core.settings.Origin;
import dev.headroom.core.settings.PoolSettings;
import dev.headroom.core.settings.Problems;
import dev.headroom.core.settings.Setting;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.Settings.Value;
import dev.headroom.core.settings.ValueType;
import dev.headroom.core.settings.ValueType.Form;
import dev.headroom.core.settings.ValueTypes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The TLS settings of one side. */
final class TlsSettings {
    static final SettingGroup KEYS = new SettingGroup();

    private static final ValueType<SslMode> MODE = ValueTypes.oneOf(SslMode.class, '-');
    private static final List<String> VERSIONS = List.of("TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3");
    private static final Set<String> USUAL_CIPHERS = Set.of("default", "secure", "fast", "normal");
    private static final ValueType<String> PROTOCOLS = new ValueType<>(
            Form.LIST,
            "any of tlsv1.0, tlsv1.1, tlsv1.2 and tlsv1.3, secure for the last two, or all",
            text -> protocols(text).isEmpty() ? refuse() : text,
            text -> text);
    private static final ValueType<String> SUITES = new ValueType<>(
            Form.PLAIN,
            "names such as TLS_AES_256_GCM_SHA384, separated by colons",
            text -> items(text).stream().allMatch(suite -> suite.matches("TLS_(AES|CHACHA20)_\\w+")) ? text : refuse(),
            text -> text);

    static final TlsSettings CLIENT = new TlsSettings(
            "client",
            "disable",
            "TLS for clients. `allow` and `prefer` offer it, `require` insists on it, and `verify-ca` and"
                    + " `verify-full` insist on a valid client certificate too.",
            "clients");
    private static final Setting<String> CURVE = KEYS.add(
            "client_tls_ecdhcurve",
            ValueTypes.text("auto, or the name of a curve"),
            "auto",
            "The curve for key exchange with clients.");
    static final TlsSettings SERVER = new TlsSettings(
            "server",
            "prefer",
            "TLS towards PostgreSQL. `prefer` asks for it, `require` insists on it, `verify-ca` checks the"
                    + " certificate, and `verify-full` checks the host's name too.",
            "PostgreSQL");

    private final Setting<SslMode> mode;
    private final Setting<String> keyFile;
    private final Setting<String> certFile;
    private final Setting<String> caFile;
    private final Setting<String> protocols;
    private final Setting<String> ciphers;
    private final Setting<String> tls13Ciphers;

    private TlsSettings(String side, String fallback, String help, String other) {
        mode = KEYS.add(side + "_tls_sslmode", MODE, fallback, help);
        certFile = KEYS.add(
                side + "_tls_cert_file", FILE, null, "The certificate that the proxy shows to " + other + ", in PEM.");
        keyFile = KEYS.add(
                side + "_tls_key_file", FILE, null, "The private key of `" + side + "_tls_cert_file`, in PEM.");
        caFile = KEYS.add(
                side + "_tls_ca_file", FILE, null, "The authorities that may vouch for " + other + ", in PEM.");
        protocols = KEYS.add(
                side + "_tls_protocols", PROTOCOLS, "secure", "The versions of TLS to speak with " + other + ".");
        ciphers = KEYS.add(
                side + "_tls_ciphers",
                ValueTypes.text("a cipher list in OpenSSL's syntax, default or all"),
                "default",
                "The ciphers to use with " + other + " in TLS 1.2 and older.");
        tls13Ciphers =
                KEYS.add(side + "_tls13_ciphers", SUITES, null, "The ciphers to use with " + other + " in TLS 1.3.");
    }

    private static String refuse() {
        throw new InvalidValue();
    }

    private static List<String> items(String list) {
        return Arrays.stream(list.split("[,:\\s]+", -1))
                .filter(item -> !item.isEmpty())
                .toList();
    }

    /** As in libtls, a leading ! takes versions away, from all of them if it comes first. */
    private static List<String> protocols(String list) {
        Set<String> chosen = new HashSet<>();
        for (String item : items(list.toLowerCase(Locale.ROOT))) {
            boolean without = item.startsWith("!");
            List<String> versions = switch (item.substring(without ? 1 : 0)) {
                case "all", "legacy", "tlsv1" -> VERSIONS;
                case "secure", "default" -> VERSIONS.subList(2, 4);
                case "tlsv1.0" -> VERSIONS.subList(0, 1);
                case "tlsv1.1" -> VERSIONS.subList(1, 2);
                case "tlsv1.2" -> VERSIONS.subList(2, 3);
                case "tlsv1.3" -> VERSIONS.subList(3, 4);
                default -> throw new InvalidValue();
            };
            if (without) {
                chosen.addAll(chosen.isEmpty() ? VERSIONS : List.of());
                versions.forEach(chosen::remove);
            } else {
                chosen.addAll(versions);
            }
        }
        return VERSIONS.stream().filter(chosen::contains).toList();
    }

    SslMode mode(Settings settings) {
        return settings.get(mode);
    }

    static void validate(Settings settings, TlsOptions listedHosts, Problems problems) {
        CLIENT.require(settings, SslMode.ALLOW, CLIENT.certFile, problems);
        CLIENT.require(settings, SslMode.ALLOW, CLIENT.keyFile, problems);
        CLIENT.require(settings, SslMode.VERIFY_CA, CLIENT.caFile, problems);
        if (CLIENT.mode(settings) == SslMode.DISABLE) {
            List.of(CLIENT.certFile, CLIENT.keyFile, CLIENT.caFile)
                    .forEach(file -> problems.noEffect(settings, file, " while client_tls_sslmode is disable"));
        }
        if (!forDefaultServer(settings).mode().atLeast(SslMode.VERIFY_CA)) {
            if (!listedHosts.mode().atLeast(SslMode.VERIFY_CA)) {
                problems.noEffect(settings, SERVER.caFile, " unless the server's sslmode is verify-ca or verify-full");
            }
            settings.written(PoolSettings.URL)
                    .filter(url -> url.value().leavesAuthoritiesUnused())
                    .ifPresent(url -> problems.notice(url.origin(), DatabaseUrl.UNUSED_AUTHORITIES));
        }
        if (forDefaultServer(settings).certFile() == null) {
            problems.noEffect(settings, SERVER.keyFile, " without server_tls_cert_file");
        }
        settings.written(CURVE)
                .filter(curve -> curve.value().equalsIgnoreCase("none"))
                .ifPresent(curve -> problems.add(
                        curve.origin(),
                        curve.spelling() + " = none is not supported: it would give up forward secrecy. Use auto."));
    }

    private void require(Settings settings, SslMode from, Setting<String> file, Problems problems) {
        Value<SslMode> written = settings.written(mode).orElseThrow();
        if (written.value().atLeast(from) && settings.find(file).isEmpty()) {
            problems.add(
                    written.origin(),
                    written.spelling() + " = " + MODE.write(written.value()) + " needs "
                            + Objects.requireNonNull(file.ini()).key() + ".");
        }
    }

    static TlsOptions forClients(Settings settings) {
        String curve = settings.get(CURVE);
        return CLIENT.options(settings, curve.equalsIgnoreCase("auto") ? null : curve);
    }

    private static TlsOptions forServers(Settings settings) {
        return SERVER.options(settings, null);
    }

    /** That of the server in database.url, if there is one. */
    static TlsOptions forDefaultServer(Settings settings) {
        return settings.written(PoolSettings.URL)
                .map(url -> forServer(settings, url.value(), url.origin()))
                .orElseGet(() -> forServers(settings));
    }

    /**
     * For a database with a host of its own. It is sent the same passwords as the URL's server, so what the URL insists
     * on holds there too, unless the general mode is set. So does what the variables insist on.
     */
    static TlsOptions forListedHost(Settings settings, TlsVariables variables) {
        DatabaseUrl asked = variables.forListedHosts(settings);
        Origin origin = Origin.named("PGSSLMODE");
        List<DatabaseUrl> insisting = new ArrayList<>();
        if (asked.tls().containsKey("sslmode") || "require".equals(asked.tls().get("channel_binding"))) {
            insisting.add(asked);
        }
        Value<DatabaseUrl> url = settings.written(PoolSettings.URL).orElse(null);
        TlsOptions home = forDefaultServer(settings);
        boolean insists = home.mode().atLeast(SslMode.REQUIRE) || home.channelBinding() == ChannelBinding.REQUIRE;
        if (url != null && insists && !SERVER.hasOwnMode(settings)) {
            insisting.add(url.value());
            origin = url.origin();
        }
        return insisting.isEmpty()
                ? forServers(settings)
                : forServer(settings, asked.withTls(DatabaseUrl.strictestTls(insisting)), origin);
    }

    /** The parameters of a URL whose files have been set for every server. */
    static Set<String> filesSetForServers(Settings settings) {
        Map<String, Setting<String>> files =
                Map.of("sslrootcert", SERVER.caFile, "sslcert", SERVER.certFile, "sslkey", SERVER.keyFile);
        return files.entrySet().stream()
                .filter(file -> settings.find(file.getValue()).isPresent())
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    private boolean hasOwnMode(Settings settings) {
        return !settings.written(mode).orElseThrow().isDefault();
    }

    /** A URL's files replace the general ones. Its mode replaces a default, and never weakens a mode that was set. */
    static TlsOptions forServer(Settings settings, DatabaseUrl url, Origin origin) {
        TlsOptions general = forServers(settings);
        Map<String, String> tls = url.tls();
        String authorities = tls.get("sslrootcert");
        boolean system = "system".equals(authorities);
        SslMode asked = MODE.parse(tls.getOrDefault("sslmode", MODE.write(general.mode())));
        // The URL's authorities make the general require check the certificate, as they do the URL's own.
        SslMode own = asked == SslMode.REQUIRE && authorities != null ? SslMode.VERIFY_CA : asked;

        return new TlsOptions(
                SERVER.hasOwnMode(settings) && general.mode().atLeast(own) ? general.mode() : own,
                pathOr(tls.get("sslkey"), origin, general.keyFile()),
                pathOr(tls.get("sslcert"), origin, general.certFile()),
                system ? null : pathOr(authorities, origin, general.caFile()),
                general.protocols(),
                general.ciphers(),
                general.tls13Ciphers(),
                null,
                ChannelBinding.valueOf(
                        tls.getOrDefault("channel_binding", "prefer").toUpperCase(Locale.ROOT)));
    }

    private static @Nullable Path pathOr(@Nullable String path, Origin origin, @Nullable Path otherwise) {
        return path == null ? otherwise : origin.resolve(path);
    }

    private TlsOptions options(Settings settings, @Nullable String curve) {
        String list = settings.get(ciphers);
        String shortcut = list.toLowerCase(Locale.ROOT);
        return new TlsOptions(
                settings.get(mode),
                FilePaths.of(settings, keyFile),
                FilePaths.of(settings, certFile),
                FilePaths.of(settings, caFile),
                protocols(settings.get(protocols)),
                USUAL_CIPHERS.contains(shortcut) ? null : shortcut.equals("all") ? "ALL" : list,
                items(settings.find(tls13Ciphers).orElse("")),
                curve,
                ChannelBinding.PREFER);
    }
}
