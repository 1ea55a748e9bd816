package dev.headroom.proxy.config;

import dev.headroom.core.credentials.PasswordSource;
import dev.headroom.core.settings.DatabaseUrl;
import dev.headroom.core.settings.PoolSettings;
import dev.headroom.core.settings.PoolSettings.TenantSource;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.Settings.Value;
import dev.headroom.core.tenancy.SecretReference;
import dev.headroom.core.tenancy.TenantEntry;
import dev.headroom.wire.StartupPacket;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The users and databases that the proxy knows. Immutable. */
public final class Directory {
    /** The console's name, which no database can have. */
    public static final String CONSOLE = "pgbouncer";

    private static final String CONSOLE_ALIAS = "headroom";

    private final Settings settings;
    private final Users.Known known;
    private final ServerPasswords passwords;
    private final Set<PasswordSource> passwordSources;
    private final TlsVariables variables;
    private final TlsOptions listedHosts;

    /** @param listedHosts for the databases that have a host of their own */
    Directory(
            Settings settings,
            Users.Known known,
            ServerPasswords passwords,
            TlsVariables variables,
            TlsOptions listedHosts) {
        this.settings = settings;
        this.known = known;
        this.passwords = passwords;
        passwordSources = passwords.all();
        this.variables = variables;
        this.listedHosts = listedHosts;
    }

    /** Returns null for a user who is not listed, or whose secret cannot be used. */
    public @Nullable User user(String name) {
        return known.admitted().contains(name) ? listed(name) : known.anyUser() ? unlisted(name, null) : null;
    }

    /** A user whom something other than the list vouches for. */
    public User unlisted(String name, @Nullable String secret) {
        return new User(
                name,
                secret,
                settings.find(UserSettings.LANE, name).orElse(null),
                null,
                passwords.byRole().get(name));
    }

    /** With all that may open its backends, whether or not it may log in as a client. */
    private User listed(String name) {
        User user = known.listed().get(name);
        return user == null
                ? unlisted(name, null)
                : user.withServerPassword(passwords.byRole().get(name));
    }

    /** The files and commands that give backends their passwords. */
    public Set<PasswordSource> passwordSources() {
        return passwordSources;
    }

    /** A role that a login is made to use. A secret of its own, unless that is null, replaces the listed ones. */
    User forced(String name, @Nullable String secret) {
        User listed = listed(name);
        return secret != null
                ? new User(name, secret, null)
                : new User(name, listed.secret(), null, listed.previousSecret(), listed.serverPassword());
    }

    /**
     * The name by which to serve a client that asks for this one. One that is too long for PostgreSQL is cut short as it would
     * be there, unless it is listed in full, or what is left stands for another database.
     */
    public String databaseMeantBy(String asked) {
        String cut = StartupPacket.significantPart(asked);
        if (cut.equals(asked) || isNamed(asked)) {
            return asked;
        }
        Database found = find(cut);
        return found == null || (isNamed(cut) && !found.serverName().equals(cut)) ? asked : cut;
    }

    /** Returns null if no such database is configured. */
    public @Nullable Route route(String database, User user) {
        Database found = find(database);
        return found == null ? null : found.route(user, forcedUser(found));
    }

    /** The route to a tenant of the registry. It may read a password file, so it is not for an event loop. */
    public Route route(TenantEntry entry, User user) {
        SecretReference password = entry.password();
        return route(entry, user, password == null ? null : password.read());
    }

    /**
     * What an earlier directory's route to a tenant of the registry is now. It keeps its entry and the password that was
     * read for that, and so does no I/O. Returns null for any other route.
     */
    public @Nullable Route renew(Route earlier, User user) {
        TenantEntry entry = earlier.entry();
        if (entry == null) {
            return null;
        }
        boolean wasRead = entry.password() != null && earlier.forcedUser();
        return route(entry, user, wasRead ? earlier.serverUser().secret() : null);
    }

    private Route route(TenantEntry entry, User user, @Nullable String password) {
        Value<DatabaseUrl> url = Objects.requireNonNull(url(
                home -> entry.url() == null ? entry.locate(home) : variables.complete(entry.locate(home), settings)));
        return new Database(entry.over(settings), entry.name(), entry.name(), url, listedHosts, false)
                .route(
                        entry.url() == null ? user : user.withServerPassword(null),
                        forcedUser(entry, url.value(), password),
                        entry);
    }

    private @Nullable User forcedUser(TenantEntry entry, DatabaseUrl url, @Nullable String password) {
        String role = url.user();
        if (role == null || (entry.user() == null && entry.password() == null)) {
            return null;
        }
        // A listed user's secret is for the default tenant's server.
        return entry.url() == null && entry.password() == null ? forced(role, null) : new User(role, password, null);
    }

    private @Nullable Value<DatabaseUrl> url(UnaryOperator<DatabaseUrl> change) {
        return settings.written(PoolSettings.URL)
                .map(url -> new Value<>(change.apply(url.value()), url.spelling(), url.origin(), url.isDefault()))
                .orElse(null);
    }

    private @Nullable User forcedUser(Database database) {
        PasswordSource own = passwords.byDatabase().get(database.entry());
        return database.own(DatabaseSettings.USER)
                .map(name ->
                        forced(name, database.own(DatabaseSettings.PASSWORD).orElse(null)))
                .map(user -> own == null ? user : user.withServerPassword(own))
                .orElse(null);
    }

    private Set<String> entries() {
        return settings.names(DatabaseSettings.TABLE).keySet();
    }

    private Optional<String> defaultTenant() {
        return settings.find(PoolSettings.URL).map(DatabaseUrl::database);
    }

    private boolean isNamed(String name) {
        return entries().contains(name) || defaultTenant().filter(name::equals).isPresent();
    }

    private @Nullable Database find(String name) {
        boolean anyName = entries().contains(Database.ANY)
                || (defaultTenant().isPresent() && settings.get(PoolSettings.TENANT_SOURCE) == TenantSource.DATABASE);
        boolean fits = StartupPacket.significantPart(name).equals(name);
        return servesConsole(name) || !((anyName && fits) || isNamed(name))
                ? null
                : database(name, isNamed(name) ? name : Database.ANY);
    }

    private Database database(String name, String entry) {
        boolean ownHost = settings.find(DatabaseSettings.HOST, entry).isPresent();
        return new Database(
                settings,
                name,
                entry,
                ownHost ? null : url(home -> home.withDatabase(name)),
                listedHosts,
                defaultTenant().filter(name::equals).isPresent());
    }

    /** Returns null if users who are not listed cannot be looked up for this database. */
    public @Nullable AuthQuery authQuery(String database) {
        Database wanted = Objects.requireNonNullElseGet(find(database), () -> database(database, CONSOLE));
        return wanted.authUser()
                .map(name -> {
                    Database where = find(databaseMeantBy(wanted.authDatabase()));
                    // The role that a database forces on clients has no say in who may be one.
                    User asker = listed(name);
                    return new AuthQuery(
                            wanted.authQuery(),
                            wanted.authDatabase(),
                            where == null ? null : where.route(asker, null),
                            wanted.authDatabase().equals(database) && !isNamed(database));
                })
                .orElse(null);
    }

    /** The console is also named headroom, unless a database is configured by that name. */
    public boolean servesConsole(String database) {
        return database.equals(CONSOLE) || (database.equals(CONSOLE_ALIAS) && !isNamed(database));
    }

    private Stream<Database> named() {
        return Stream.concat(entries().stream(), defaultTenant().stream())
                .filter(name -> !name.equals(Database.ANY))
                .distinct()
                .sorted()
                .map(name -> database(name, name));
    }

    /** The pools that are to be kept at their minimum size even with no client. */
    public List<Route> routesWithMinimum() {
        return named().filter(database -> database.minSize() > 0)
                .flatMap(database -> Stream.ofNullable(forcedUser(database)).map(user -> database.route(user, user)))
                .toList();
    }

    /** Those that are configured by name, sorted. */
    public List<DatabaseRow> databases() {
        return named().map(Database::row).toList();
    }

    /** Also finds one that * serves. */
    public @Nullable DatabaseRow database(String name) {
        Database found = find(name);
        return found == null ? null : found.row();
    }

    /** All that the configuration names, sorted. */
    public List<UserRow> users() {
        Set<String> names = new TreeSet<>(known.listed().keySet());
        names.addAll(settings.names(UserSettings.TABLE).keySet());
        named().forEach(database -> {
            database.own(DatabaseSettings.USER).ifPresent(names::add);
            database.authUser().ifPresent(names::add);
        });
        return names.stream().map(this::userRow).toList();
    }

    public UserRow userRow(String name) {
        return UserSettings.row(settings, name);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Directory that
                && settings.equals(that.settings)
                && known.equals(that.known)
                && variables.equals(that.variables)
                && listedHosts.equals(that.listedHosts);
    }

    @Override
    public int hashCode() {
        return settings.hashCode();
    }
}
