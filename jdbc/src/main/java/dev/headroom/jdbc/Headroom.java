package dev.headroom.jdbc;

import dev.headroom.core.queries.QueryHolder;
import dev.headroom.core.queries.QueryReport;
import dev.headroom.core.queries.QueryRow;
import dev.headroom.core.settings.JdbcSettings;
import dev.headroom.core.settings.Problems;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.SettingsException;
import dev.headroom.jdbc.registry.TenantRegistry;
import dev.headroom.jdbc.schedule.Schedule;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Every tenant's pool, and the platform pool. Any thread may call it. Opening it waits for no connection. */
public final class Headroom implements AutoCloseable {
    final Pools pools;
    private final Settings settings;
    private final TenantRegistry registry;
    private final Schedule schedule;

    private Headroom(Settings settings, Builder builder) {
        this.settings = settings;
        pools = new Pools(
                settings,
                platform -> new PoolConfigs(
                        settings,
                        builder.driverProperties,
                        builder.credentials,
                        builder.resolver,
                        new TenantRegistry(platform, UnknownTenantException::new)));
        registry = new TenantRegistry(platform(), UnknownTenantException::new);
        schedule = new Schedule(platform(), new TenantWaker(pools), settings);
    }

    /**
     * Reads a TOML file, under any {@code HEADROOM_} variables.
     *
     * @throws SettingsException with everything that is wrong
     */
    public static Headroom open(Path file) {
        return builder().file(file).build();
    }

    public static Builder builder() {
        return new Builder();
    }

    /** The database of {@code database.url}. It is never unloaded to make room. */
    public Tenant defaultTenant() {
        return pools.defaultTenant();
    }

    /** Does no I/O. If there is no such tenant, borrowing throws {@link UnknownTenantException}. */
    public Tenant tenant(String name) {
        return pools.tenant(Objects.requireNonNull(name));
    }

    /** A pool apart on the default tenant's database, for the registry and the schedule. It never uses the pooler. */
    public LaneDataSource platform() {
        return pools.platform().writes();
    }

    /** Tenants come from it if {@code tenancy.source} is {@code registry}. A change applies within {@code jdbc.registry_refresh}. */
    public TenantRegistry registry() {
        return registry;
    }

    /** The durable schedule of due work. It does nothing until it is given a handler. */
    public Schedule schedule() {
        return schedule;
    }

    /** The tenants that are loaded now. */
    public List<Tenant> loadedTenants() {
        return pools.loadedTenants();
    }

    /**
     * Loads a tenant for due work, as soon as that does not pass {@code tenancy.residency.max_resident}, and keeps it
     * loaded for {@code tenancy.residency.woken_lifetime}. This call asks the resolver, but does not wait for a place.
     *
     * @return completes on any thread, which its dependents must not block; fails if {@link #close} comes first
     */
    public CompletionStage<Tenant> wake(String tenant) throws SQLException {
        return pools.wake(tenant);
    }

    /**
     * What has held connections most, over all tenants.
     *
     * @param limit how many rows it may have, besides one that adds up the rest
     */
    public QueryReport queries(QueryRow.By by, QueryReport.Window window, int limit) {
        return pools.queries.report(by, window, limit);
    }

    /** The borrowers that hold a connection and have used it, the longest hold first. */
    public List<QueryHolder> holders() {
        return pools.queries.holders();
    }

    /** How many tenants' wakes are waiting for a place. */
    public int overdueWakes() {
        return pools.overdueWakes();
    }

    /**
     * The default tenant's database, for a tool that connects by itself: in the driver's own form, without a user or a
     * password, and past any pooler. Among several hosts it chooses the kind of server that the pool would.
     */
    public String driverUrl() {
        return pools.driverUrl();
    }

    public Settings settings() {
        return settings;
    }

    /**
     * Stops the schedule. Refuses waiting and later borrowers, gives those who hold a connection {@code jdbc.close_timeout} to return it,
     * and then cuts them off. Returns once the server has let every connection go.
     */
    @Override
    public void close() {
        try {
            schedule.close(settings.get(JdbcSettings.CLOSE_TIMEOUT));
        } finally {
            pools.close();
        }
    }

    /** From weakest to strongest, a setting comes from its default, the file, the environment and this builder. */
    public static final class Builder {
        private final List<String> overrides = new ArrayList<>();
        private final Map<String, String> driverProperties = new HashMap<>();
        private Map<String, String> environment = System.getenv();
        private @Nullable Path file;
        private @Nullable Settings settings;
        private Credentials.@Nullable Source credentials;
        private @Nullable TenantResolver resolver;

        private Builder() {}

        public Builder file(Path toml) {
            file = toml;
            return this;
        }

        /** Sets {@code database.url}. */
        public Builder url(String url) {
            return set(JdbcSettings.URL.key(), url);
        }

        /** Sets any key, to a value as a file would spell it, or to a {@link Duration}. */
        public Builder set(String key, Object value) {
            overrides.add(key + "=" + (value instanceof Duration duration ? duration.toMillis() + "ms" : value));
            return this;
        }

        /** Takes the place of this process's variables. */
        public Builder environment(Map<String, String> variables) {
            environment = Map.copyOf(variables);
            return this;
        }

        /** Takes the place of all other sources, with settings read against {@link JdbcSettings#DRIVER_SCHEMA}. */
        public Builder settings(Settings complete) {
            settings = complete;
            return this;
        }

        /** Takes the place of the login in {@code database.url}. */
        public Builder credentials(String user, @Nullable String password) {
            return credentials(() -> new Credentials(user, password));
        }

        /** The same for a login that rotates. */
        public Builder credentials(Credentials.Source source) {
            credentials = source;
            return this;
        }

        /** Passed to the driver for every connection, unless that connection's URL has the same parameter. */
        public Builder driverProperty(String name, String value) {
            driverProperties.put(name, value);
            return this;
        }

        /** Takes the place of the rule that a tenant is the database of its name. */
        public Builder resolver(TenantResolver tenants) {
            resolver = tenants;
            return this;
        }

        /** Throws {@link SettingsException} with everything that is wrong. */
        public Headroom build() {
            if (settings != null && (file != null || !overrides.isEmpty())) {
                throw new IllegalStateException("complete settings cannot be combined with a file or single keys");
            }
            Problems problems = new Problems();
            Settings complete = settings;
            if (complete == null) {
                complete = JdbcSettings.load(file, environment, overrides, problems);
            } else {
                JdbcSettings.validate(complete, problems);
            }
            problems.notices().forEach(LoggerFactory.getLogger(Headroom.class)::warn);
            return new Headroom(complete, this);
        }
    }
}
