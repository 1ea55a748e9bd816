package dev.headroom.proxy.config;

import dev.headroom.core.settings.Excerpt;
import dev.headroom.core.settings.Findings;
import dev.headroom.core.settings.Layers;
import dev.headroom.core.settings.Schema;
import dev.headroom.core.settings.Setting;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.Settings.Value;
import dev.headroom.core.settings.Spelling;
import dev.headroom.proxy.config.IniFile.Entry;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Turns a pgbouncer.ini into settings and databases. As in PgBouncer, the last of two equal keys wins. */
final class PgBouncerIni {
    // The two halves of proxy.listen.
    private static final Setting<List<InetAddress>> LISTEN_ADDR =
            Setting.of("listen_addr", ListenAddresses.HOSTS, "", "The hosts of `proxy.listen`.");
    private static final Setting<Integer> LISTEN_PORT =
            Setting.of("listen_port", ListenAddresses.PORT, "6432", "The port of `proxy.listen`.");
    private static final Schema LISTEN = new Schema(List.of(LISTEN_ADDR, LISTEN_PORT));

    private final Layers layers;
    private final Findings findings;
    private final Layers listen;
    private final Map<String, Settings> databases = new LinkedHashMap<>();
    private final Set<String> noticed = new HashSet<>();

    private PgBouncerIni(Layers layers, Findings findings) {
        this.layers = layers;
        this.findings = findings;
        this.listen = new Layers(LISTEN, findings);
    }

    /** Puts [pgbouncer] into {@code layers}, and returns [databases]. */
    static Map<String, Settings> read(Path file, Layers layers, Findings findings) {
        PgBouncerIni ini = new PgBouncerIni(layers, findings);
        layers.iniDefaults();
        IniFile.read(file, findings, ini::accept);
        ini.joinListen();
        return ini.databases;
    }

    private void accept(Entry entry) {
        switch (entry.section()) {
            case "pgbouncer" -> general(entry);
            case "databases" -> database(entry);
            default -> findings.problem(entry.origin(), "the [" + entry.section() + "] section is not supported yet.");
        }
    }

    private void database(Entry entry) {
        if (entry.key().equals("pgbouncer")) {
            findings.problem(entry.origin(), "the database name pgbouncer is reserved for the admin console.");
        } else {
            databases.put(entry.key(), IniDatabase.read(entry, findings));
        }
    }

    private void general(Entry entry) {
        String key = entry.key().toLowerCase(Locale.ROOT);
        Optional<Setting<?>> setting = ProxySettings.SCHEMA.findIni(key);
        if (setting.isPresent()) {
            layers.setFromIni(setting.get(), entry.value(), entry.origin());
        } else if (LISTEN.keys().contains(key)) {
            listen.set(LISTEN.settings().get(LISTEN.keys().indexOf(key)), entry.value(), entry.origin());
        } else {
            unused(key, entry);
        }
    }

    private void unused(String key, Entry entry) {
        Optional<String> needless = UnusedIniKeys.whyNeedless(key, entry.value());
        if (needless.isPresent()) {
            if (noticed.add(key)) {
                findings.notice(entry.origin(), key + " has no effect in Headroom: " + needless.get() + ".");
            }
        } else if (UnusedIniKeys.all().contains(key)) {
            // These hold free text, which may have a password in it.
            boolean mayBeSecret = key.equals("auth_ldap_options") || key.endsWith("_query");
            String value = mayBeSecret ? "" : " = \"" + Excerpt.of(entry.value()) + "\"";
            findings.problem(entry.origin(), key + value + " is not supported yet. Remove the line.");
        } else if (ProxySettings.SCHEMA.keys().contains(key)) {
            findings.problem(entry.origin(), key + " is not a key of a pgbouncer.ini. Pass it with --set.");
        } else {
            List<String> known = Stream.of(ProxySettings.SCHEMA.iniKeys(), LISTEN.keys(), UnusedIniKeys.all())
                    .flatMap(List::stream)
                    .toList();
            findings.problem(entry.origin(), Spelling.unknown(entry.key(), Spelling.nearest(key, known)));
        }
    }

    private void joinListen() {
        Settings halves = listen.settings();
        Value<List<InetAddress>> hosts = halves.written(LISTEN_ADDR).orElseThrow();
        Value<Integer> port = halves.written(LISTEN_PORT).orElseThrow();
        Value<?> named = hosts.isDefault() ? port : hosts;
        layers.derive(
                ProxySettings.LISTEN,
                new Value<>(
                        ListenAddresses.of(hosts.value(), port.value()),
                        "listen_addr, listen_port",
                        named.origin(),
                        named.isDefault()));
    }
}
