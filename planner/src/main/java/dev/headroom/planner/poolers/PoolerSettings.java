package dev.headroom.planner.poolers;

import java.util.ArrayList;
import dev.headroom.planner.model.Bank;
import java.util.Comparator;
import java.util.function.Consumer;
import java.time.Duration;
import dev.headroom.planner.model.Figure;
import dev.headroom.core.settings.Findings;
import java.util.function.Function;
import java.util.HashMap;
import dev.headroom.core.settings.JdbcSettings;
import dev.headroom.core.settings.Layers;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import java.util.Optional;
import dev.headroom.core.settings.Origin;
import java.util.regex.Pattern;
import dev.headroom.planner.model.Pooler;
import java.util.Set;
import dev.headroom.core.settings.Setting;
import dev.headroom.core.settings.Settings;
import dev.headroom.core.settings.SettingsException;
import java.util.stream.Stream;
import dev.headroom.planner.model.Timeout;
import dev.headroom.planner.model.Unknown;
import dev.headroom.planner.script.Value;
import dev.headroom.core.settings.Placeholder;
import dev.headroom.planner.model.Pooler.Budget;
import dev.headroom.planner.model.Pooler.Conduct;
import dev.headroom.planner.model.Pooler.Product;
import dev.headroom.planner.model.Pooler.Statements;

/** Turns the settings of PgBouncer, the proxy or the JDBC pool into pools. */
public final class PoolerSettings {
    private static final String NAMED_SIZE = "tenancy.databases.max_connections";
    private static final String DEFAULT_SIZE = "tenancy.default_tenant.max_connections";

    /** A problem with one of these changes the arithmetic. One with a secret, a path or an address does not. */
    private static final Pattern COUNTED = Pattern.compile(
            "%include|this line|pool_size|pool_mode|reserve_pool|_connections|max_resident|budget|max_client|max_prepared");

    /**
     * What the files cannot say.
     *
     * @param databases how many a wildcard serves, or null for no limit
     * @param version PgBouncer's, as 124 for 1.24, or 0 if it is not known
     */
    public record Given(Figure users, @Nullable Figure databases, @Nullable Product product, int version) {}

    private final PoolerFile file;
    private final Given given;
    private final Map<String, Setting<?>> byKey = new HashMap<>();

    private PoolerSettings(PoolerFile file, Given given) {
        this.file = file;
        this.given = given;
        file.schema().settings().forEach(setting -> byKey.put(setting.key(), setting));
    }

    /**
     * @param unread hears of what was left out and bears on the count
     * @throws SettingsException if the file is wrong in a way that no deploy fills in
     */
    public static Pooler of(PoolerFile file, Given given, Consumer<Unknown> unread) {
        for (String problem : file.problems()) {
            boolean filledInLater = problem.contains(Placeholder.PREDICATE)
                    || problem.contains("%include: ") || problem.matches("(?s).*?: (database|database\\.pooler|fleet)\\.url .*")
                    || problem.contains("names a host that is not known");
            if (!filledInLater) {
                throw new SettingsException(problem);
            }
            if (COUNTED.matcher(problem).find()) {
                unread.accept(new Unknown(
                        problem.replaceFirst("(?s)\\. Allowed: .*|\\.$", ""), "the files as they are on the server"));
            }
        }
        return new PoolerSettings(file, given).pooler();
    }

    /** The Spring starter has each setting as a property under {@code headroom}. */
    public static Pooler ofStarter(Function<String, Value> properties, Optional<String> unread, String workload) {
        Findings findings = new Findings();
        Layers layers = new Layers(JdbcSettings.SCHEMA, findings);
        Set<Unknown> unknowns = new LinkedHashSet<>();
        unread.ifPresent(place -> unknowns.add(new Unknown("the pools may be sized by " + place, "--pool " + workload + "=N")));
        for (String key : JdbcSettings.SCHEMA.keys()) {
            Value value = properties.apply("headroom." + key);
            if (key.equals("database.pooler.url") && !value.isNil()) {
                // Only that it is set matters, and its real value may be a secret that is not here.
                layers.set(key, "postgres://pooler/any", Origin.named(value.source()));
            } else if (value.unknown() != null && COUNTED.matcher(key).find()) {
                unknowns.add(value.unknown());
            } else if (!value.text().isEmpty() && key.matches(".*(_connections.*|resident|budget|percent|acquire_timeout|limits.timeout)|fleet.name")) {
                layers.set(key, value.text(), Origin.named(value.source()));
            }
        }
        findings.throwIfProblems();
        PoolerFile file = new PoolerFile("the Spring starter", false, JdbcSettings.SCHEMA, layers.settings(), List.of(), false, true);
        Pooler pooler = new PoolerSettings(file, new Given(Figure.ONE, null, Product.JDBC, 0)).pooler();
        return unknowns.isEmpty() ? pooler : pooler.with(NAMED_SIZE, new Figure(1, "", unknowns)).with(DEFAULT_SIZE, new Figure(1, "", unknowns));
    }

    private Optional<Settings.Value<?>> written(String key) {
        return Optional.ofNullable(byKey.get(key)).flatMap(setting -> file.settings().written(setting));
    }

    private Optional<Settings.Value<?>> written(String table, String name, String key) {
        return Optional.ofNullable(byKey.get(table + ".NAME." + key))
                .flatMap(setting -> file.settings().written(setting, name));
    }

    private String source(Settings.Value<?> value) {
        return value.isDefault() ? "the default " + value.spelling() : value.origin() + " (" + value.spelling() + ")";
    }

    private Figure figure(Settings.Value<?> value) {
        int number = (Integer) value.value();
        return number == Integer.MAX_VALUE ? Figure.unbounded(source(value)) : Figure.of(number, source(value));
    }

    private Figure figure(String key) {
        return written(key).map(this::figure).orElse(Figure.ZERO);
    }

    /** To PgBouncer, 0 is no limit. */
    private static Figure cap(Figure figure) {
        return figure.is(0) ? Figure.UNBOUNDED : figure;
    }

    private Product product() {
        boolean forProxy = file.schema().settings().stream()
                        .filter(setting -> setting.table().equals("proxy"))
                        .anyMatch(setting -> written(setting.key()).filter(value -> !value.isDefault()).isPresent())
                || !file.settings().names("databases").isEmpty()
                || !file.settings().names("users").isEmpty();
        if (file.ini()) {
            return given.product() == Product.PROXY ? Product.PROXY : Product.PGBOUNCER;
        }
        if (given.product() == Product.PROXY || (given.product() != Product.JDBC && forProxy)) {
            return Product.PROXY;
        }
        boolean pooled = written("database.pooler.url").isPresent()
                || file.problems().stream().anyMatch(problem -> problem.contains("database.pooler.url"));
        return pooled ? Product.POOLED_JDBC : Product.JDBC;
    }

    private Pooler pooler() {
        Product product = product();
        boolean jdbc = product == Product.JDBC || product == Product.POOLED_JDBC;
        List<Bank> banks = new ArrayList<>();
        if (!file.ini()) {
            String named = product == Product.POOLED_JDBC ? "database.pooler.max_connections_per_tenant" : NAMED_SIZE;
            Figure tenants = figure("tenancy.residency.max_resident");
            tenants = given.databases() == null ? tenants : given.databases().min(tenants);
            Figure overflow = jdbc ? Figure.ZERO : figure("proxy.reserve_pool_size");
            boolean perUser = written("proxy.pool_per_user").filter(value -> value.value().equals(true)).isPresent();
            banks.add(new Bank("named tenants", tenants, figure(named), named, overflow, Figure.UNBOUNDED));
            banks.add(new Bank(
                    "default tenant",
                    perUser && !jdbc ? given.users() : Figure.ONE,
                    figure(DEFAULT_SIZE),
                    DEFAULT_SIZE,
                    overflow,
                    Figure.UNBOUNDED));
        }
        if (!jdbc) {
            file.settings().names("databases").forEach((name, origin) -> banks.add(database(name, origin)));
        }
        if (banks.isEmpty()) {
            banks.add(database("*", Origin.named(file.name())));
        }
        return new Pooler(
                product,
                file.name(),
                banks,
                figure("database.max_connections").min(roleCap()),
                jdbc ? figure("database.platform_max_connections") : Figure.ZERO,
                written("fleet.budget").map(this::budget).orElse(null),
                Pooler.ALL_DATABASES,
                conduct(product));
    }

    private Budget budget(Settings.Value<?> budget) {
        String size = budget.value().toString();
        return new Budget(
                written("fleet.name").map(name -> name.value().toString()).orElse(""),
                size.matches("\\d+") ? Figure.of(Long.parseLong(size), source(budget)) : null,
                source(budget));
    }

    /** max_user_connections, times the roles that there are. */
    private Figure roleCap() {
        Figure general = cap(figure("proxy.max_user_connections"));
        Function<String, Figure> own = role -> written("users", role, "max_user_connections")
                .map(value -> cap(figure(value)))
                .orElse(general);
        List<Optional<String>> forced = file.settings().names("databases").keySet().stream()
                .map(name -> written("databases", name, "user").map(user -> user.value().toString()))
                .distinct()
                .toList();
        Figure anyRole = file.settings().names("users").keySet().stream().map(own).reduce(general, Figure::max);
        Figure cap = Figure.sum(
                (forced.isEmpty() || !file.ini() ? Stream.concat(forced.stream(), Stream.of(Optional.<String>empty())) : forced.stream())
                        .map(role -> role.map(own).orElse(anyRole.isUnbounded() ? anyRole : given.users().times(anyRole))));
        return cap.from("max_user_connections for each role");
    }

    /** A pool for each user of the database. */
    private Bank database(String name, Origin origin) {
        Optional<String> forced = written("databases", name, "user").map(user -> user.value().toString());
        Settings.Value<?> size = largest(name, forced, "pool_size", NAMED_SIZE);
        Figure overflow = figure(largest(name, forced, "reserve_pool_size", "proxy.reserve_pool_size"));
        Figure cap = cap(written("databases", name, "max_db_connections")
                .map(this::figure)
                .orElse(figure("proxy.max_db_connections")));
        boolean perUser = written("proxy.pool_per_user").filter(value -> value.value().equals(true)).isPresent();
        Figure pools = forced.isPresent() || !perUser ? Figure.of(1, origin.place()) : given.users();
        // With a cap, it is enough to know that there may be users to fill it.
        pools = pools.isKnown() || cap.isUnbounded() ? pools : Figure.unbounded("any number of users");
        if (name.equals("*")) {
            Figure databases = given.databases() != null
                    ? given.databases()
                    : cap.isUnbounded()
                            ? Figure.unbounded(origin + " is a wildcard with no max_db_connections")
                            : Figure.atLeast(1, new Unknown("how many databases the wildcard at " + origin + " serves", "--databases N"));
            String each = databases.source() + (databases.isUnbounded() ? "" : ", each with " + pools.source());
            pools = databases.isUnbounded() ? databases : databases.times(pools).from(each);
            cap = cap.isUnbounded() ? cap : databases.times(cap).from(cap.source() + " for each database");
        }
        String setting = size.spelling().endsWith("pool_size") && !size.spelling().startsWith("default")
                ? "the pool_size of " + name
                : size.spelling();
        return new Bank("database " + name, pools, figure(size), setting, overflow, cap);
    }

    /** The role's own value, or else the database's, or else the general one. Of several roles, the largest. */
    private Settings.Value<?> largest(String database, Optional<String> forced, String key, String general) {
        Settings.Value<?> shared = written("databases", database, key).or(() -> written(general)).orElseThrow();
        if (forced.isPresent()) {
            return written("users", forced.get(), key).orElse(shared);
        }
        return Stream.<Settings.Value<?>>concat(
                        Stream.of(shared),
                        file.settings().names("users").keySet().stream().flatMap(role -> written("users", role, key).stream()))
                .max(Comparator.comparingLong(value -> figure(value).value()))
                .orElse(shared);
    }

    private Conduct conduct(Product product) {
        Stream<Settings.Value<?>> ofDatabases = file.settings().names("databases").keySet().stream()
                .flatMap(name -> written("databases", name, "pool_mode").or(() -> written("proxy.pool_mode")).stream());
        Stream<Settings.Value<?>> ofUsers =
                file.settings().names("users").keySet().stream().flatMap(name -> written("users", name, "pool_mode").stream());
        Stream<Settings.Value<?>> general = file.ini() && !file.settings().names("databases").isEmpty()
                ? Stream.empty()
                : written("proxy.pool_mode").stream();
        String transactionMode = Stream.of(ofDatabases, ofUsers, general)
                .flatMap(modes -> modes)
                .filter(mode -> !mode.value().toString().equalsIgnoreCase("session"))
                .map(mode -> mode.isDefault() ? source(mode) : mode.origin().place())
                .findFirst()
                .orElse(null);
        Optional<Settings.Value<?>> cache = written("proxy.max_prepared_statements").filter(value -> !value.isDefault());
        Statements statements = Statements.CARRIED;
        String why = "";
        if (product == Product.PGBOUNCER && file.statementsOff()) {
            statements = Statements.LOST;
            why = "max_prepared_statements is 0 (" + cache.map(value -> value.origin().place()).orElse("") + ")";
        } else if (product == Product.PGBOUNCER && given.version() > 0 && given.version() < (cache.isPresent() ? 121 : 124)) {
            statements = Statements.LOST;
            why = "PgBouncer carries them from 1.21 with max_prepared_statements, and by default from 1.24";
        } else if (product == Product.PGBOUNCER && given.version() == 0 && cache.isEmpty()) {
            statements = Statements.DEPENDS_ON_VERSION;
            why = "max_prepared_statements is not set, and before PgBouncer 1.24 its default is 0";
        }
        boolean reserves = product != Product.PGBOUNCER && (product != Product.PROXY || transactionMode != null);
        return new Conduct(
                transactionMode,
                statements,
                why,
                cap(figure("proxy.max_clients")),
                reserves ? figure("database.write_reserve_percent") : Figure.ZERO,
                timeout("database.acquire_timeout"),
                timeout("request_limits.timeout"));
    }

    private @Nullable Timeout timeout(String key) {
        return written(key)
                .map(value -> new Timeout(
                        (Duration) value.value(), value.spelling(), value.isDefault() ? "the default" : value.origin().place()))
                .orElse(null);
    }
}
