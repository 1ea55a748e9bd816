package dev.headroom.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.postgresql.PGProperty.PASSWORD;
import static org.postgresql.PGProperty.PG_DBNAME;
import static org.postgresql.PGProperty.PG_HOST;
import static org.postgresql.PGProperty.PG_PORT;
import static org.postgresql.PGProperty.PREPARE_THRESHOLD;
import static org.postgresql.PGProperty.READ_ONLY;
import static org.postgresql.PGProperty.USER;

import dev.headroom.core.credentials.FetchedPasswords;
import dev.headroom.core.credentials.PasswordSource;
import dev.headroom.core.settings.DriverUrl;
import dev.headroom.core.settings.FleetSettings;
import dev.headroom.core.settings.JdbcSettings;
import dev.headroom.core.settings.Origin;
import dev.headroom.core.settings.PoolSettings;
import dev.headroom.core.settings.PoolSettings.TenantSource;
import dev.headroom.core.settings.Setting;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.Settings.Value;
import dev.headroom.core.settings.SettingsException;
import dev.headroom.core.tenancy.SecretReference;
import dev.headroom.core.tenancy.TenantEntry;
import dev.headroom.fleet.ControlConnection;
import dev.headroom.fleet.Fleet;
import dev.headroom.fleet.locator.Locators;
import dev.headroom.jdbc.PoolName.Kind;
import dev.headroom.jdbc.internal.session.Address;
import dev.headroom.jdbc.internal.session.DriverLogin;
import dev.headroom.jdbc.registry.TenantRegistry;
import java.io.IOException;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Where each pool connects, as whom, and how large it is. */
final class PoolConfigs {
    /** The server cuts a longer name short, and could so let a tenant into another's database. */
    private static final int LONGEST_DATABASE = 63;

    final PoolName defaultName;
    final FetchedPasswords passwords = new FetchedPasswords(LoggerFactory.getLogger(FetchedLogin.class)::warn);
    final Set<PasswordSource> passwordSources;
    private final Settings settings;
    private final Map<String, String> driverProperties;
    private final Credentials.@Nullable Source given;
    private final Credentials.@Nullable Source credentials;

    private final @Nullable TenantResolver resolver;
    private final Address home;
    private final @Nullable Address pooler;

    /** A null resolver stands for the one that {@code tenancy.source} names. */
    PoolConfigs(
            Settings settings,
            Map<String, String> driverProperties,
            Credentials.@Nullable Source credentials,
            @Nullable TenantResolver resolver,
            TenantRegistry registry) {
        this.settings = settings;
        this.driverProperties = Map.copyOf(driverProperties);
        given = credentials;
        passwordSources = FetchedLogin.sources(settings);
        this.credentials = FetchedLogin.over(credentials, settings, passwords);
        Value<TenantSource> source =
                settings.written(PoolSettings.TENANT_SOURCE).orElseThrow();
        boolean registered = source.value() == TenantSource.REGISTRY;
        if (registered && resolver != null) {
            throw new SettingsException(source.origin() + ": " + source.spelling()
                    + " = \"registry\" cannot be combined with the application's own resolver.");
        }
        this.resolver = registered ? tenant -> registry.find(tenant).map(this::locate) : resolver;
        home = address(JdbcSettings.URL).orElseThrow();
        pooler = address(JdbcSettings.POOLER_URL)
                // A pooler need not carry prepared statements from one server connection to another.
                .map(address -> address.withDefault(PREPARE_THRESHOLD, "0"))
                .orElse(null);
        defaultName = new PoolName(Kind.DEFAULT, Objects.requireNonNullElse(home.get(PG_DBNAME), "default"));
    }

    private TenantDatabase locate(TenantEntry entry) {
        String url = entry.url();
        SecretReference secret = entry.password();
        Credentials.Source login = () -> new Credentials(
                entry.user() != null ? entry.user() : homeUser(), secret == null ? null : secret.read());
        boolean asHome = url == null && entry.user() == null && secret == null;
        return new TenantDatabase(
                url == null ? null : DriverUrl.of(url), entry.database(), asHome ? null : login, null, entry::over);
    }

    private @Nullable String homeUser() throws IOException, SQLException {
        String user = given == null ? null : given.current().user();
        return user != null ? user : home.get(USER);
    }

    private Optional<Address> address(Setting<DriverUrl> setting) {
        return settings.written(setting)
                .map(
                        url -> Address.of(url.value(), driverProperties)
                                .orElseThrow(
                                        () -> new SettingsException(
                                                url.origin() + ": " + url.spelling()
                                                        + " is not a URL that the driver can read. It needs a TCP host, a port in range and whole % escapes.")));
    }

    /** Under the naming convention the default tenant's database is the default tenant, and gets no second pool. */
    PoolName nameOf(String tenant) {
        return resolver == null && tenant.equals(defaultName.name()) ? defaultName : new PoolName(Kind.NAMED, tenant);
    }

    /** May block on the resolver. */
    PoolConfig config(PoolName pool) throws SQLException {
        return switch (pool.kind()) {
            case PLATFORM ->
                PoolConfig.of(
                        home.with(READ_ONLY, "false"),
                        credentials,
                        size(settings, JdbcSettings.PLATFORM_SIZE),
                        0,
                        writable(),
                        false);
            case DEFAULT -> defaultConfig();
            case NAMED -> named(pool.name());
        };
    }

    /** Cheap enough for each borrow. */
    TenantLocation locationOf(PoolConfig config) {
        Address at = config.address();
        Address usual = pooler == null ? home : pooler;
        String hosts = String.valueOf(at.get(PG_HOST));
        String ports = String.valueOf(at.get(PG_PORT));
        return new TenantLocation(
                hosts,
                ports,
                Objects.requireNonNullElse(at.get(PG_DBNAME), ""),
                hosts.equals(usual.get(PG_HOST)) && ports.equals(usual.get(PG_PORT)));
    }

    String driverUrl() {
        return DriverUrls.withoutLogin(home);
    }

    boolean isBehindPooler(PoolConfig config) {
        return isPooler(config.address());
    }

    private boolean isPooler(Address address) {
        return pooler != null && pooler.isSameServerAs(address);
    }

    /** Logs in as the platform pool does, unless {@code fleet.url} says otherwise. */
    ControlConnection openControl(Locators locators, String applicationName) throws IOException {
        try {
            Optional<Address> own = settings.find(FleetSettings.URL).map(url -> Address.of(url, driverProperties));
            Address login =
                    own.isPresent() ? own.get() : config(PoolName.PLATFORM).login();
            DriverLogin monitorLogin = new DriverLogin(login.withSettings(Fleet.KEEPALIVES));
            try {
                return login.needsLocator()
                        ? locators.openControl(login.servers(), monitorLogin, applicationName)
                        : monitorLogin.open(applicationName);
            } catch (IOException e) {
                // The fleet tries again by itself.
                FetchedLogin.hasReplaced(own.isPresent() ? null : credentials, login, e);
                throw e;
            }
        } catch (SQLException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    /** The registry and the schedule write, whatever the tenants may do. */
    private Settings writable() {
        return settings.with(
                JdbcSettings.READ_ONLY,
                new Value<>(false, JdbcSettings.READ_ONLY.key(), Origin.named("the platform pool"), true));
    }

    PoolConfig defaultConfig() {
        return atHome(
                home.get(PG_DBNAME),
                null,
                size(settings, PoolSettings.DEFAULT_TENANT_SIZE),
                settings.get(JdbcSettings.DEFAULT_TENANT_MINIMUM),
                settings);
    }

    private PoolConfig named(String tenant) throws SQLException {
        TenantDatabase found = resolver == null
                ? TenantDatabase.named(tenant)
                : resolver.resolve(tenant).orElseThrow(() -> new UnknownTenantException(tenant));
        String database = found.database();
        if (database != null && !isDatabaseName(database)) {
            throw new UnknownTenantException(tenant);
        }
        Settings own = found.overrides().apply(settings);
        DriverUrl url = found.url();
        Value<Integer> size = sizeOf(found, own);
        int minimum = own.get(JdbcSettings.NAMED_TENANT_MINIMUM);
        if (url == null) {
            return atHome(database, found.credentials(), size, minimum, own);
        }
        // The default tenant's password is not for other servers.
        Map<String, String> properties = new HashMap<>(driverProperties);
        properties.remove(PASSWORD.getName());
        Address address = Address.of(url, properties)
                .orElseThrow(() -> new SQLNonTransientConnectionException(
                        "tenant \"" + tenant + "\" has a URL that the driver cannot read", "08001"));
        return PoolConfig.of(
                address.with(PG_DBNAME, database), found.credentials(), size, minimum, own, isPooler(address));
    }

    private Value<Integer> sizeOf(TenantDatabase tenant, Settings own) {
        if (tenant.maxConnections() != null) {
            return new Value<>(
                    tenant.maxConnections(), "the size that the resolver gives", Origin.named("resolver"), false);
        }
        Value<Integer> direct = size(own, PoolSettings.NAMED_TENANT_SIZE);
        boolean overridden = !direct.equals(size(settings, PoolSettings.NAMED_TENANT_SIZE));
        return pooler == null || tenant.url() != null || overridden
                ? direct
                : size(own, JdbcSettings.POOLER_TENANT_SIZE);
    }

    private static boolean isDatabaseName(String name) {
        return !name.isEmpty()
                && name.length() <= LONGEST_DATABASE
                && name.indexOf('\0') < 0
                && UTF_8.newEncoder().canEncode(name)
                && name.getBytes(UTF_8).length <= LONGEST_DATABASE;
    }

    /** A database on the default tenant's server. A pooler whose URL has no user takes that tenant's login. */
    private PoolConfig atHome(
            @Nullable String database,
            Credentials.@Nullable Source own,
            Value<Integer> size,
            int minimum,
            Settings of) {
        boolean poolerLogin = pooler != null && pooler.get(USER) != null;
        Address server = pooler == null
                ? home
                : poolerLogin ? pooler : pooler.with(USER, home.get(USER)).withDefault(PASSWORD, home.get(PASSWORD));
        return PoolConfig.of(
                server.with(PG_DBNAME, database),
                own != null || poolerLogin ? own : credentials,
                size,
                minimum,
                of,
                pooler != null);
    }

    private static Value<Integer> size(Settings settings, Setting<Integer> setting) {
        return settings.written(setting).orElseThrow();
    }
}
