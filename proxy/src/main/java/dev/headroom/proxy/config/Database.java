package dev.headroom.proxy.config;

import static dev.headroom.proxy.config.DatabaseSettings.AUTH_DATABASE;
import static dev.headroom.proxy.config.DatabaseSettings.AUTH_QUERY;
import static dev.headroom.proxy.config.DatabaseSettings.AUTH_USER;
import static dev.headroom.proxy.config.DatabaseSettings.BALANCE;
import static dev.headroom.proxy.config.DatabaseSettings.HOST;
import static dev.headroom.proxy.config.DatabaseSettings.PORT;

import dev.headroom.core.admission.PoolLimits;
import dev.headroom.core.failover.Host;
import dev.headroom.core.failover.HostList;
import dev.headroom.core.failover.TargetSessionAttrs;
import dev.headroom.core.settings.DatabaseUrl;
import dev.headroom.core.settings.PoolSettings;
import dev.headroom.core.settings.Setting;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.Settings.Value;
import dev.headroom.core.tenancy.TenantEntry;
import dev.headroom.doctor.sample.PoolSample.SizeSource;
import dev.headroom.proxy.config.DatabaseSettings.Balance;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The database that a client asks for: its own keys over the general settings.
 *
 * @param name what the client calls it
 * @param entry the name whose keys it has, which may be * or may have none
 * @param url supplies the server and the database on it, if it is set
 */
record Database(
        Settings settings,
        String name,
        String entry,
        @Nullable Value<DatabaseUrl> url,
        TlsOptions tlsWithoutUrl,
        boolean defaultTenant) {
    /** Listed in place of a name, serves every name that is not listed. */
    static final String ANY = "*";

    private static final int DEFAULT_PORT = 5432;

    <T> Optional<T> own(Setting<T> key) {
        return settings.find(key, entry);
    }

    private <T> T ownOr(Setting<T> key, Setting<T> general) {
        return own(key).orElse(settings.get(general));
    }

    Optional<String> authUser() {
        return own(AUTH_USER).or(() -> settings.find(AuthSettings.USER));
    }

    String authQuery() {
        return ownOr(AUTH_QUERY, AuthSettings.QUERY);
    }

    String authDatabase() {
        return own(AUTH_DATABASE).or(() -> settings.find(AuthSettings.DATABASE)).orElse(name);
    }

    Route route(User client, @Nullable User forced) {
        return route(client, forced, null);
    }

    Route route(User client, @Nullable User forced, @Nullable TenantEntry registered) {
        User serverUser = Objects.requireNonNullElse(forced, client);
        UserRow role = UserSettings.row(settings, serverUser.name());
        PoolMode mode = Objects.requireNonNullElse(role.mode(), ownOr(DatabaseSettings.MODE, PoolingSettings.MODE));
        boolean ownPool = settings.get(PoolingSettings.PER_USER)
                || role.poolSize() != null
                || role.reservePoolSize() != null
                || role.mode() != null
                || role.maxConnections() > 0;
        return new Route(
                new TenantId(name, ownPool ? role.name() : null),
                defaultTenant,
                limits(role, mode),
                sizeSource(role, registered),
                mode,
                target(role.name()),
                serverUser,
                forced != null,
                parameters(),
                UserSettings.timeouts(
                        settings,
                        client.name(),
                        role.name(),
                        ownOr(DatabaseSettings.WAIT_TIMEOUT, PoolSettings.ACQUIRE_TIMEOUT)),
                maxClients(),
                UserSettings.row(settings, client.name()).maxClients(),
                readsFromReplicas(),
                settings.find(UserSettings.MAX_STALENESS, client.name())
                        .orElse(settings.get(PoolSettings.MAX_STALENESS)),
                registered);
    }

    private PoolLimits limits(UserRow role, PoolMode mode) {
        // A session is neither a read nor a write.
        int reserve = mode == PoolMode.SESSION ? 0 : settings.get(PoolSettings.WRITE_RESERVE_PERCENT);
        Value<Integer> size =
                settings.written(UserSettings.POOL_SIZE, role.name()).orElseGet(this::size);
        Duration patience = settings.get(PoolingSettings.RESERVE_TIMEOUT);
        int overflow = patience.isZero() ? 0 : Objects.requireNonNullElse(role.reservePoolSize(), reserveSize());
        return PoolSettings.poolLimits(settings, size, reserve, lifetime())
                .withMinimum(Math.min(minSize(), size.value()))
                .withOverflow(overflow, overflow == 0 ? Duration.ZERO : patience)
                .withRoundRobin(settings.get(PoolingSettings.ROUND_ROBIN));
    }

    private Value<Integer> size() {
        return settings.written(DatabaseSettings.POOL_SIZE, entry)
                .or(() -> settings.written(
                        defaultTenant ? PoolSettings.DEFAULT_TENANT_SIZE : PoolSettings.NAMED_TENANT_SIZE))
                .orElseThrow();
    }

    private SizeSource sizeSource(UserRow role, @Nullable TenantEntry registered) {
        if (role.poolSize() != null) {
            return SizeSource.ROLE;
        }
        if (own(DatabaseSettings.POOL_SIZE).isPresent()) {
            return entry.equals(ANY) ? SizeSource.WILDCARD : SizeSource.DATABASE;
        }
        if (registered != null && registered.overrides().containsKey("max_connections")) {
            return SizeSource.REGISTRY;
        }
        return defaultTenant ? SizeSource.DEFAULT_TENANT : SizeSource.NAMED_TENANTS;
    }

    int minSize() {
        return ownOr(DatabaseSettings.MIN_SIZE, PoolingSettings.MIN_SIZE);
    }

    private int reserveSize() {
        return ownOr(DatabaseSettings.RESERVE_SIZE, PoolingSettings.RESERVE_SIZE);
    }

    private int maxConnections() {
        return ownOr(DatabaseSettings.CAP, PoolingSettings.DATABASE_CAP);
    }

    private int maxClients() {
        return ownOr(DatabaseSettings.CLIENT_CAP, ClientSettings.DATABASE_CAP);
    }

    private Duration lifetime() {
        // Here PgBouncer takes 0 for "not set".
        return own(DatabaseSettings.LIFETIME)
                .filter(own -> !own.isZero())
                .orElse(settings.get(PoolSettings.MAX_LIFETIME));
    }

    String serverName() {
        return own(DatabaseSettings.DBNAME)
                .orElse(url == null ? name : url.value().database());
    }

    private boolean readsFromReplicas() {
        return ownOr(DatabaseSettings.READ_FROM_REPLICAS, PoolSettings.READ_FROM_REPLICAS);
    }

    /** Listed hosts take turns, as in PgBouncer, unless some of them are to be replicas. */
    private TargetSessionAttrs wanted() {
        TargetSessionAttrs ofListed =
                readsFromReplicas() && hosts().size() > 1 ? TargetSessionAttrs.PRIMARY : TargetSessionAttrs.ANY;
        return own(DatabaseSettings.WANTED)
                .orElse(url == null ? ofListed : url.value().servers().wanted());
    }

    private Balance balance() {
        boolean inTurn = url == null
                ? wanted() == TargetSessionAttrs.ANY
                : url.value().servers().spread();
        return own(BALANCE).orElse(inTurn ? Balance.ROUND_ROBIN : Balance.DISABLE);
    }

    private HostList servers() {
        return new HostList(hosts(), wanted(), balance() == Balance.ROUND_ROBIN);
    }

    /** As in libpq, one port is for all hosts, and a list has one for each. */
    private List<Host> hosts() {
        List<Integer> ports = own(PORT).orElse(List.of());
        List<Host> hosts = new ArrayList<>();
        if (url != null) {
            for (Host host : url.value().servers().hosts()) {
                hosts.add(new Host(host.name(), portAt(hosts.size(), ports, host.port())));
            }
        } else {
            own(HOST).orElse(List.of()).forEach(host -> hosts.add(host.at(portAt(hosts.size(), ports, DEFAULT_PORT))));
        }
        if (hosts.isEmpty()) {
            String directory =
                    Objects.requireNonNull(NetworkSettings.unixSocket(settings)).directory();
            hosts.add(new Host(directory, portAt(0, ports, DEFAULT_PORT)));
        }
        return List.copyOf(hosts);
    }

    private static int portAt(int index, List<Integer> ports, int otherwise) {
        return ports.isEmpty() ? otherwise : ports.get(Math.min(index, ports.size() - 1));
    }

    private Target target(String role) {
        return new Target(
                servers(),
                serverName(),
                role,
                own(DatabaseSettings.CONNECT_QUERY)
                        .or(() -> settings.find(PoolingSettings.CONNECT_QUERY))
                        .orElse(null),
                url == null ? tlsWithoutUrl : TlsSettings.forServer(settings, url.value(), url.origin()));
    }

    private Map<String, String> parameters() {
        Map<String, String> parameters =
                new HashMap<>(url == null ? Map.of() : url.value().parameters());
        DatabaseSettings.STARTUP.forEach(
                (parameter, key) -> own(key).ifPresent(value -> parameters.put(parameter, value)));
        return Map.copyOf(parameters);
    }

    DatabaseRow row() {
        List<Host> hosts = hosts();
        int port = hosts.get(0).port();
        boolean onePort = hosts.stream().allMatch(host -> host.port() == port);
        return new DatabaseRow(
                name,
                url == null && own(HOST).orElse(List.of()).isEmpty()
                        ? null
                        : onePort ? servers().names() : servers().toString(),
                port,
                serverName(),
                own(DatabaseSettings.USER).orElse(null),
                size().value(),
                minSize(),
                reserveSize(),
                lifetime(),
                own(DatabaseSettings.MODE).orElse(null),
                hosts.size() > 1 ? BALANCE.type().write(balance()) : null,
                maxConnections(),
                maxClients());
    }
}
