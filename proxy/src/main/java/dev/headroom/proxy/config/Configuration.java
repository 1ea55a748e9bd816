package dev.headroom.proxy.config;

import static dev.headroom.core.settings.PoolSettings.ACQUIRE_TIMEOUT;
import static dev.headroom.core.settings.PoolSettings.DEFAULT_TENANT_SIZE;
import static dev.headroom.core.settings.PoolSettings.URL;
import static dev.headroom.proxy.config.ProxySettings.AUTH_TYPE;

import dev.headroom.core.settings.Excerpt;
import dev.headroom.core.settings.Findings;
import dev.headroom.core.settings.Layers;
import dev.headroom.core.settings.Origin;
import dev.headroom.core.settings.PoolSettings;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.Settings.Effective;
import dev.headroom.core.settings.Settings.Value;
import dev.headroom.core.settings.SettingsException;
import dev.headroom.core.settings.ValueTypes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A validated configuration: a file, under the environment, under the overrides. */
public final class Configuration {
    private static final String URL_VARIABLE = "DATABASE_URL";

    private final Settings settings;
    private final Map<String, Settings> iniDatabases;
    private final ListedDirectory directory;
    private final List<String> notices;

    private Configuration(
            Settings settings, Map<String, Settings> iniDatabases, ListedDirectory directory, List<String> notices) {
        this.settings = settings;
        this.iniDatabases = iniDatabases;
        this.directory = directory;
        this.notices = notices;
    }

    /**
     * Reads and validates.
     *
     * @param file a .toml or an .ini; without one, DATABASE_URL supplies database.url
     * @param overrides each {@code key=value}
     * @throws SettingsException with everything that is wrong
     */
    public static Configuration load(@Nullable Path file, Map<String, String> environment, List<String> overrides) {
        Findings findings = new Findings();
        Layers layers = new Layers(ProxySettings.SCHEMA, findings);
        boolean ini = file != null && hasExtension(file, ".ini");
        Map<String, Settings> iniDatabases = Map.of();
        if (file == null) {
            String url = environment.getOrDefault(URL_VARIABLE, "");
            if (!url.isEmpty()) {
                layers.set(URL, url, Origin.named(URL_VARIABLE));
            }
        } else if (ini) {
            iniDatabases = PgBouncerIni.read(file, layers, findings);
        } else if (hasExtension(file, ".toml")) {
            layers.toml(file);
        } else {
            throw new SettingsException(Excerpt.of(file.toString()) + " is not a .toml or an .ini file. A URL goes in "
                    + URL_VARIABLE + ".");
        }
        layers.environment(environment);
        layers.overrides(overrides);
        findings.throwIfProblems();

        Settings settings = layers.settings();
        if (settings.find(URL).isEmpty()) {
            if (iniDatabases.isEmpty()) {
                throw new SettingsException(noDatabase(file, ini));
            }
            settings.written(DEFAULT_TENANT_SIZE)
                    .filter(size -> !size.isDefault())
                    .ifPresent(size -> findings.notice(
                            size.origin(),
                            size.spelling() + " has no effect: only database.url names a default tenant."));
        }
        PoolSettings.validate(settings, findings);
        ListedDirectory directory = directory(settings, iniDatabases, ini, findings);
        return new Configuration(settings, iniDatabases, directory, findings.notices());
    }

    private static boolean hasExtension(Path file, String extension) {
        return file.toString().toLowerCase(Locale.ROOT).endsWith(extension);
    }

    private static String noDatabase(@Nullable Path file, boolean ini) {
        if (file == null) {
            return "No database is configured. Name a .toml or .ini file, or set " + URL_VARIABLE + ".";
        }
        return ini
                ? file + ": no database is configured. Add one under [databases], as in: * = host=127.0.0.1"
                : file + ": database.url is not set. Set it there, or with HEADROOM_DATABASE_URL; " + URL_VARIABLE
                        + " is read only when there is no file.";
    }

    private static ListedDirectory directory(
            Settings settings, Map<String, Settings> iniDatabases, boolean ini, Findings findings) {
        Users users = new Users(settings, !ini, findings);
        findings.throwIfProblems();
        Map<String, User> admitted = users.admitted();
        boolean anyUser = !ini && settings.get(AUTH_TYPE) == AuthType.TRUST;
        if (admitted.isEmpty() && !anyUser) {
            throw new SettingsException(
                    nobodyCanLogIn(settings.written(AUTH_TYPE).orElseThrow(), ini));
        }
        return new ListedDirectory(admitted, anyUser, new Databases(settings, users).byName(iniDatabases));
    }

    private static String nobodyCanLogIn(Value<AuthType> authType, boolean ini) {
        String need = switch (authType.value()) {
            case SCRAM_SHA_256 -> "a password or a SCRAM verifier";
            case MD5 -> "a password";
            case TRUST -> "a line in auth_file";
        };
        String remedy = ini
                ? "Set auth_file to a file with a line \"user\" \"password\" for each."
                : "Put one in the database URL, in [users.NAME] or in proxy.auth_file, or ask for none with"
                        + " --set proxy.auth_type=trust.";
        return "Nobody could log in: " + authType.spelling() + " = "
                + AUTH_TYPE.type().printer().apply(authType.value()) + " (" + authType.origin() + ") needs " + need
                + ", and no user has one. " + remedy;
    }

    public ProxyConfig proxy() {
        return new ProxyConfig(
                settings.get(ProxySettings.LISTEN),
                settings.get(ProxySettings.BACKLOG),
                settings.get(ProxySettings.THREADS),
                settings.get(ProxySettings.TRANSPORT),
                settings.get(AUTH_TYPE),
                settings.get(ProxySettings.MAX_CLIENTS),
                settings.get(ProxySettings.LOGIN_TIMEOUT),
                settings.get(ACQUIRE_TIMEOUT),
                settings.get(ProxySettings.MAX_PREPARED_STATEMENTS),
                settings.get(ProxySettings.MAX_STATEMENT_SIZE),
                PoolSettings.admissionLimits(settings),
                directory);
    }

    /** Every setting that has a value, then the databases of a pgbouncer.ini. Secrets are hidden. */
    public List<Effective> effective() {
        List<Effective> effective = new ArrayList<>(settings.effective());
        iniDatabases.forEach((name, entry) -> effective.add(new Effective(
                "databases." + ValueTypes.quote(name),
                entry.effective().stream()
                        .map(key -> key.key() + " = " + key.value())
                        .collect(Collectors.joining(", ", "{ ", " }")),
                entry.written(IniDatabase.HOST).orElseThrow().origin().toString())));
        return effective;
    }

    /** The listed users who can log in, sorted. */
    public List<String> users() {
        return directory.users().keySet().stream().sorted().toList();
    }

    /** What was accepted but has no effect, or not the effect that its writer may expect. */
    public List<String> notices() {
        return notices;
    }
}
