package dev.headroom.proxy.config;

import static dev.headroom.core.settings.PoolSettings.URL;

import dev.headroom.core.settings.DatabaseUrl;
import dev.headroom.core.settings.Excerpt;
import dev.headroom.core.settings.Layers;
import dev.headroom.core.settings.Origin;
import dev.headroom.core.settings.PoolSettings;
import dev.headroom.core.settings.Problems;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.Settings.Value;
import dev.headroom.core.settings.SettingsException;
import dev.headroom.core.settings.TextFile;
import dev.headroom.wire.StartupPacket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A validated configuration: a file, under the environment, under the overrides. Immutable. */
public final class Configuration {

    static final Origin CONSOLE = Origin.named("SET");

    /** Where the values come from, at start-up and at each reload. */
    private record Sources(
            @Nullable Path file, List<Preset> presets, Map<String, String> environment, List<String> overrides) {
        boolean isIni() {
            return file != null && !TextFile.isToml(file);
        }
    }

    private final Sources sources;

    /** Without what the adjusted databases inherit. */
    private final Settings written;

    private final AdjustedDatabases adjusted;
    private final Settings settings;
    private final Settings iniOnly;
    private final Users.Known users;
    private final ServerPasswords passwords;
    private final FileStamps authFiles = new FileStamps();
    private final ProxyConfig proxy;
    private final List<String> notices;

    private Configuration(
            Sources sources, Settings written, AdjustedDatabases adjusted, Settings iniOnly, Problems problems) {
        this.sources = sources;
        this.written = written;
        this.adjusted = adjusted;
        settings = adjusted.complete(written);
        this.iniOnly = iniOnly;
        if (settings.find(URL).isEmpty()
                && settings.names(DatabaseSettings.TABLE).isEmpty()) {
            throw new SettingsException(noDatabase(sources));
        }
        TlsVariables variables = TlsVariables.of(sources.environment());
        TlsOptions listedHosts = TlsSettings.forListedHost(settings, variables);
        CrossChecks.apply(settings, iniOnly, listedHosts, problems);
        AuthPolicy auth = AuthPolicies.read(settings, authFiles, problems);
        Peering peering = PeerSettings.peering(settings, problems);
        passwords = ServerPasswords.of(settings, problems);
        users = new Users(settings, authFiles, problems).known(sources.isIni());
        notices = problems.notices();
        proxy = new ProxyConfig(
                settings.get(NetworkSettings.LISTEN),
                NetworkSettings.unixSocket(settings),
                settings.get(NetworkSettings.BACKLOG),
                NetworkSettings.sockets(settings),
                NetworkSettings.dns(settings),
                settings.get(ProxySettings.THREADS),
                settings.get(ProxySettings.TRANSPORT),
                settings.get(AuthSettings.TYPE),
                auth,
                TlsSettings.forClients(settings),
                settings.find(URL).isEmpty() ? listedHosts : TlsSettings.forDefaultServer(settings),
                settings.get(ClientSettings.MAX_CLIENTS),
                settings.get(ClientSettings.LOGIN_TIMEOUT),
                settings.get(PoolSettings.ACQUIRE_TIMEOUT),
                settings.get(PoolingSettings.MAX_PREPARED_STATEMENTS),
                settings.get(ClientSettings.MAX_STATEMENT_SIZE),
                ClientSettings.clients(settings),
                PoolingSettings.backends(settings),
                PoolSettings.admissionLimits(settings),
                new Directory(settings, users, passwords, variables, listedHosts),
                peering,
                ProcessSettings.console(settings),
                HttpSettings.options(settings),
                ProcessSettings.log(settings),
                ProcessSettings.process(settings),
                this);
    }

    /**
     * Reads and validates.
     *
     * @param file a .toml, or else a pgbouncer.ini; without one, DATABASE_URL supplies database.url
     * @param overrides each {@code key=value}
     * @throws SettingsException with everything that is wrong
     */
    public static Configuration load(@Nullable Path file, Map<String, String> environment, List<String> overrides) {
        return load(file, List.of(), environment, overrides);
    }

    public static Configuration load(
            @Nullable Path file, List<Preset> presets, Map<String, String> environment, List<String> overrides) {
        return load(new Sources(file, List.copyOf(presets), Map.copyOf(environment), List.copyOf(overrides)), null);
    }

    private static Configuration load(Sources sources, @Nullable Configuration running) {
        Problems problems = new Problems();
        Layers layers = new Layers(ProxySettings.SCHEMA, problems);
        Layers iniOnly = new Layers(IniOnlySettings.SCHEMA, problems);
        readFile(sources, layers, iniOnly, problems);
        Settings inFile = layers.settings();
        sources.presets().forEach(preset -> apply(preset, layers, iniOnly, problems));
        layers.environment(sources.environment());
        layers.overrides(sources.overrides());
        UrlSettings.apply(layers, sources.environment(), problems);
        problems.throwIfProblems();
        if (running != null) {
            layers.keepFixed(running.settings);
            iniOnly.keepFixed(running.iniOnly);
        }
        Settings written = layers.settings();
        AdjustedDatabases adjusted = AdjustedDatabases.between(inFile, written, problems);
        problems.throwIfProblems();
        return new Configuration(sources, written, adjusted, iniOnly.settings(), problems);
    }

    private static void apply(Preset preset, Layers layers, Layers iniOnly, Problems problems) {
        Origin origin = Origin.named(preset.origin());
        if (preset.key().contains(".")) {
            layers.set(preset.key(), preset.text(), origin);
        } else if (!PgBouncerIni.set(preset.key(), preset.text(), origin, layers, iniOnly)) {
            problems.add(origin, PgBouncerIni.unknown(preset.key()));
        }
    }

    private static void readFile(Sources sources, Layers layers, Layers iniOnly, Problems problems) {
        Path file = sources.file();
        if (file == null) {
            String url = sources.environment().getOrDefault(DatabaseUrl.VARIABLE, "");
            if (!url.isEmpty()) {
                layers.set(URL, url, Origin.named(DatabaseUrl.VARIABLE));
            }
            return;
        }
        if (file.toString().matches("(?is)[\\w:+]*(postg|pgsql|psql|ecto)[\\w+]*:/.*")) {
            throw new SettingsException(Excerpt.of(file.toString()) + " is not a .toml or an .ini file. A URL goes in "
                    + DatabaseUrl.VARIABLE + ".");
        }
        iniOnly.derive(
                IniOnlySettings.CONFFILE,
                new Value<>(file.toString(), IniOnlySettings.CONFFILE.key(), Origin.named("command line"), true));
        if (sources.isIni()) {
            PgBouncerIni.read(file, layers, iniOnly, problems);
        } else {
            layers.toml(file);
        }
    }

    private static String noDatabase(Sources sources) {
        if (sources.file() == null) {
            return "No database is configured. Name a .toml or .ini file, or set " + DatabaseUrl.VARIABLE + ".";
        }
        return sources.isIni()
                ? sources.file() + ": no database is configured. Add one under [databases], as in: * = host=127.0.0.1"
                : sources.file() + ": database.url is not set. Set it there, or with HEADROOM_DATABASE_URL; "
                        + DatabaseUrl.VARIABLE + " is read only when there is no file.";
    }

    /**
     * Reads all files again, and so forgets what {@link #set} did. A setting that needs a restart keeps its value, with
     * a notice.
     *
     * @throws SettingsException with everything that is wrong
     */
    public Configuration reload() {
        return load(new Sources(file(), sources.presets(), sources.environment(), sources.overrides()), this);
    }

    /** The file that a reload reads. */
    public @Nullable Path file() {
        return iniOnly.find(IniOnlySettings.CONFFILE).map(Path::of).orElse(sources.file());
    }

    /**
     * Changes one setting, by its name in a pgbouncer.ini or in TOML. The files that settings name are read again.
     *
     * @throws SettingsException if the key is unknown or needs a restart, or the value is not allowed
     */
    public Configuration set(String key, String value) {
        Problems problems = new Problems();
        Layers layers = written.toLayers(problems);
        Layers nextIniOnly = iniOnly.toLayers(problems);
        apply(new Preset(key, value, CONSOLE.place()), layers, nextIniOnly, problems);
        UrlSettings.apply(layers, sources.environment(), problems);
        if (layers.keepFixed(settings) || nextIniOnly.keepFixed(iniOnly)) {
            problems.add(CONSOLE, Excerpt.ofKey(key) + " cannot change without a restart.");
        }
        problems.throwIfProblems();
        Settings next = layers.settings();
        AdjustedDatabases nextAdjusted = adjusted.afterSet(written, next, proxy.directory(), problems);
        problems.throwIfProblems();
        Configuration changed = new Configuration(sources, next, nextAdjusted, nextIniOnly.settings(), problems);
        // Whoever may use the console is not thereby allowed to run programs on this machine, or to read its files.
        if (!changed.passwords.isWithin(passwords)) {
            throw new SettingsException(CONSOLE + ": " + Excerpt.ofKey(key)
                    + " cannot be set from the console. Change the file, and reload.");
        }
        return changed;
    }

    /**
     * The same settings, with the auth, hba and ident files as they are now.
     *
     * @throws SettingsException with everything that is wrong
     */
    public Configuration withAuthFilesReadAgain() {
        return new Configuration(sources, written, adjusted, iniOnly, new Problems());
    }

    public FileStamps authFiles() {
        return authFiles;
    }

    public ProxyConfig proxy() {
        return proxy;
    }

    public boolean isIni() {
        return sources.isIni();
    }

    /** The name by which to serve a user: cut short as PostgreSQL would, unless the configuration has it in full. */
    public String userMeantBy(String asked) {
        String cut = StartupPacket.significantPart(asked);
        boolean inFull = cut.equals(asked)
                || users.listed().containsKey(asked)
                || settings.names(UserSettings.TABLE).containsKey(asked)
                || proxy.console().admins().contains(asked)
                || proxy.console().statsUsers().contains(asked)
                || proxy.auth().names(asked);
        return inFull ? asked : cut;
    }

    /** The max_db_connections of a database that has none of its own. */
    public int databaseCap() {
        return settings.get(PoolingSettings.DATABASE_CAP);
    }

    /** The max_user_connections of a user that has none of its own. */
    public int userCap() {
        return settings.get(PoolingSettings.USER_CAP);
    }

    /** How long a process that this one replaces may go on. Zero is for ever. */
    public Duration handOverTimeout() {
        return settings.get(NetworkSettings.HANDOVER_TIMEOUT);
    }

    public Settings settings() {
        return settings;
    }

    /** Every key of [pgbouncer], sorted. */
    public List<ConfigRow> rows() {
        return ConfigRow.all(settings, iniOnly);
    }

    /** The listed users who can log in, sorted. */
    public List<String> users() {
        return users.admitted().stream().sorted().toList();
    }

    /** What was accepted but has no effect, or not the effect that its writer may expect. */
    public List<String> notices() {
        return notices;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Configuration that
                && proxy.directory().equals(that.proxy.directory())
                && iniOnly.equals(that.iniOnly)
                && proxy.auth().equals(that.proxy.auth());
    }

    @Override
    public int hashCode() {
        return settings.hashCode();
    }
}
