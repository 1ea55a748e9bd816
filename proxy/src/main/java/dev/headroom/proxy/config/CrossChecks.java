package dev.headroom.proxy.config;

import dev.headroom.core.settings.Excerpt;
import dev.headroom.core.settings.JdbcSettings;
import dev.headroom.core.settings.Origin;
import dev.headroom.core.settings.PoolSettings;
import dev.headroom.core.settings.Problems;
import dev.headroom.core.settings.Settings;
import java.util.List;

/** The rules that span settings. */
final class CrossChecks {
    private CrossChecks() {}

    static void apply(Settings settings, Settings iniOnly, TlsOptions listedHosts, Problems problems) {
        FleetLogin.validate(settings, problems);
        PoolSettings.validate(settings, problems);
        PoolingSettings.validate(settings, problems);
        NetworkSettings.validate(settings, problems);
        HttpSettings.validate(settings, problems);
        ThrottleSettings.validate(settings, problems);
        TlsSettings.validate(settings, listedHosts, problems);
        settings.names(DatabaseSettings.TABLE).forEach((name, origin) -> database(settings, name, origin, problems));
        settings.written(PoolSettings.URL).ifPresent(url -> reserved(url.value().database(), url.origin(), problems));
        if (settings.find(PoolSettings.URL).isEmpty()) {
            settings.written(PoolSettings.TENANT_SOURCE)
                    .filter(source -> source.value() == PoolSettings.TenantSource.REGISTRY)
                    .ifPresent(source -> problems.add(source.origin(), "a tenant registry needs database.url."));
            problems.noEffect(settings, PoolSettings.DEFAULT_TENANT_SIZE, ": only database.url names a default tenant");
        }
        problems.noEffect(settings, PoolSettings.WOKEN_LIFETIME, " in the proxy, which runs no due work");
        JdbcSettings.OWN.forEach(
                setting -> problems.noEffect(settings, setting, " in the proxy: only the JDBC pool reads it"));
        IniOnlySettings.MEANINGLESS.forEach(
                setting -> problems.noEffect(iniOnly, setting, " in Headroom: " + setting.help()));
    }

    private static void reserved(String name, Origin origin, Problems problems) {
        if (name.equals(Directory.CONSOLE)) {
            problems.add(origin, "the database name " + name + " is reserved for the admin console.");
        }
    }

    private static void database(Settings settings, String name, Origin origin, Problems problems) {
        reserved(name, origin, problems);
        String subject = "database " + Excerpt.of(name);
        if (settings.find(DatabaseSettings.HOST, name).orElse(List.of()).isEmpty()
                && settings.find(PoolSettings.URL).isEmpty()
                && settings.get(NetworkSettings.SOCKET_DIR).isEmpty()) {
            problems.add(
                    origin, subject + " has no host, and unix_socket_dir is empty. Add one, as in host=127.0.0.1.");
        }
        int hosts = settings.find(DatabaseSettings.HOST, name)
                .map(List::size)
                .or(() -> settings.find(PoolSettings.URL)
                        .map(url -> url.servers().hosts().size()))
                .orElse(1);
        settings.written(DatabaseSettings.PORT, name)
                .filter(ports -> ports.value().size() > 1 && ports.value().size() != hosts)
                .ifPresent(ports -> problems.add(
                        ports.origin(),
                        subject + " has " + ports.value().size() + " ports for " + hosts
                                + (hosts == 1 ? " host" : " hosts")
                                + ". Give one port for all hosts, or one for each."));
        if (settings.find(DatabaseSettings.PASSWORD, name).isPresent()
                && settings.find(DatabaseSettings.USER, name).isEmpty()) {
            problems.notice(origin, subject + ": password has no effect without user.");
        }
    }
}
