package dev.headroom.planner.apps;

import dev.headroom.core.settings.Excerpt;
import dev.headroom.planner.apps.SpringProperties.Document;
import dev.headroom.planner.files.Sources;
import dev.headroom.planner.model.Figure;
import dev.headroom.planner.model.Pool;
import dev.headroom.planner.model.Processes;
import dev.headroom.planner.model.Timeout;
import dev.headroom.planner.model.Unknown;
import dev.headroom.planner.model.Usage;
import dev.headroom.planner.model.Usage.Feature;
import dev.headroom.planner.model.Usage.Need;
import dev.headroom.planner.poolers.PoolerSettings;
import dev.headroom.planner.script.Environment;
import dev.headroom.planner.script.Value;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A Spring Boot application. HikariCP opens its whole pool at the start, so it is judged by its size. */
public final class Spring implements Application {
    private static final String MAIN = "springdatasource";
    private static final Pattern NOT_PRODUCTION =
            Pattern.compile("(?i)(dev(elop(ment)?)?|local|test(ing)?|ci|e2e|stag(e|ing)|qa)([-_.].*)?");
    private static final Pattern POOL_KEY =
            Pattern.compile("(.*?)(?:hikari|configuration)?(?:maximumpoolsize|jdbcurl)|(.*datasource.*?)(?<!jdbc)url");
    private static final Pattern STARTER = Pattern.compile("headroom-spring-boot-starter");

    private final Sources sources;
    private final Path root;
    private final List<Document> documents;

    public Spring(Sources sources, Path root) {
        this.sources = sources;
        this.root = root;

        documents = SpringProperties.documents(sources, root);
    }

    public static boolean isAt(Path root) {
        return !SpringProperties.files(root).isEmpty();
    }

    @Override
    public boolean isConfiguredBy(Environment environment) {
        return environment.names().stream().anyMatch(name -> name.matches("SPRING_\\w+|JAVA_(TOOL_OPTIONS|OPTS)"));
    }

    @Override
    public Optional<Opens> opens(Launch launch) {
        if (!launch.isDefault() && !launch.command().has("java|mvnw?|gradlew?|.*\\.jar|-+(D?spring|server)\\..*")) {
            return Optional.empty();
        }
        SpringProperties base = new SpringProperties(documents, List.of(), launch.command());
        Value active = base.get("spring.profiles.active");
        if (active.text().matches("[\\w.,\\s-]+") && (!isOnlyAFilesDefault(base) || isProduction(active.text()))) {
            return Optional.of(onPostgresql(under(active.text(), base, launch)));
        }
        // Production's profile is usually chosen outside the files. It matters only if the profiles differ.
        Map<String, Opens> candidates = new LinkedHashMap<>();
        Stream.concat(
                        profiles(),
                        Stream.of(base.get("spring.profiles.default")
                                .or(Value.of("default", ""))
                                .text()))
                .forEach(profile -> candidates.put(profile, under(profile, base, launch)));
        if (candidates.values().stream().anyMatch(opens -> !connections(opens).is(0))) {
            candidates.values().removeIf(opens -> connections(opens).is(0));
        }
        if (candidates.values().stream()
                        .map(opens -> connections(opens).toString())
                        .distinct()
                        .count()
                == 1) {
            return candidates.values().stream().findFirst().map(this::onPostgresql);
        }
        String sizes = candidates.entrySet().stream()
                .map(candidate -> candidate.getKey() + " " + connections(candidate.getValue()))
                .collect(Collectors.joining(", "));
        Unknown which = new Unknown(
                "the pool depends on the Spring profile (" + sizes + ")", "--env SPRING_PROFILES_ACTIVE=NAME");
        return Optional.of(Opens.of(Usage.ofOnePool(Figure.atLeast(0, which))));
    }

    /** Whoever plans it means to run it on PostgreSQL, so a variable that is not here must choose that. */
    private Opens onPostgresql(Opens opens) {
        if (opens.usage() == null || opens.usage().pools().findAny().isPresent()) {
            return opens;
        }
        Unknown url = new Unknown(
                root.toAbsolutePath().normalize().getFileName() + " names no PostgreSQL database",
                "--env SPRING_DATASOURCE_URL=jdbc:postgresql://HOST/");
        return Opens.of(Usage.ofOnePool(Figure.atLeast(0, url)));
    }

    private boolean isOnlyAFilesDefault(SpringProperties base) {
        Value written = base.raw("spring.profiles.active");
        return base.get("spring.profiles.active").source().matches("(?s).*:\\d+( \\(\\S+ unset\\))?")
                && documents.stream()
                        .anyMatch(document -> document.file().properties().containsValue(written));
    }

    private static boolean isProduction(String profiles) {
        return Stream.of(profiles.split(",", -1))
                .noneMatch(name -> NOT_PRODUCTION.matcher(name.strip()).matches());
    }

    private Stream<String> profiles() {
        return documents.stream()
                .flatMap(document ->
                        Stream.of((document.profile() + " " + document.file().onProfile()).split("[^\\w.-]+", -1)))
                .filter(name -> !name.isEmpty() && isProduction(name))
                .distinct()
                .sorted(Comparator.comparing(name -> !name.startsWith("prod")))
                .limit(50);
    }

    private static Figure connections(Opens opens) {
        return opens.pools() != null
                ? opens.pools().pooled()
                : opens.usage() != null ? opens.usage().demand() : Figure.ZERO;
    }

    private Opens under(String active, SpringProperties base, Launch launch) {
        Set<String> profiles = new LinkedHashSet<>();
        activate(base.get("spring.profiles.include").text() + "," + active, base, profiles);
        SpringProperties properties = new SpringProperties(documents, List.copyOf(profiles), launch.command());
        Optional<Value> elsewhere = Stream.of(
                        "spring.config.import",
                        "spring.config.location",
                        "spring.config.additional-location",
                        "spring.config.name",
                        "spring.cloud.config.uri")
                .map(properties::raw)
                .filter(value -> !value.isNil())
                .findFirst();
        Optional<String> unread = elsewhere
                .map(value -> "the configuration that " + value.source() + " imports")
                .or(launch.environment()::unread);
        if (usesStarter(properties)) {

            return new Opens(null, PoolerSettings.ofStarter(properties::get, unread, launch.workload()));
        }
        return Opens.of(pools(properties, unread, launch));
    }

    private static void activate(String names, SpringProperties base, Set<String> profiles) {
        for (String name : names.split("[,\\s]+", -1)) {
            if (!name.isEmpty() && profiles.size() < 100 && profiles.add(name)) {
                activate(base.get("spring.profiles.group." + name).text(), base, profiles);
            }
        }
    }

    private boolean usesStarter(SpringProperties properties) {
        boolean present = Sources.first(root, "pom.xml", "build.gradle", "build.gradle.kts")
                        .flatMap(build -> sources.find(build, STARTER))
                        .isPresent()
                || properties.keys().stream().anyMatch(key -> key.matches("headroom(database|tenancy|fleet).*"));
        return present && !properties.get("headroom.enabled").isFalse();
    }

    private Usage pools(SpringProperties properties, Optional<String> unread, Launch launch) {
        Set<String> prefixes = new LinkedHashSet<>();
        for (String key : properties.keys()) {
            Matcher pool = POOL_KEY.matcher(key);
            if (pool.matches() && key.contains("datasource")) {
                prefixes.add(pool.group(pool.group(1) != null ? 1 : 2));
            }
        }
        boolean reactive = !properties.raw("spring.r2dbc.url").isNil();
        if (prefixes.isEmpty() && !reactive) {
            prefixes.add(MAIN);
        }
        List<Pool> pools = new ArrayList<>();
        List<Feature> features = new ArrayList<>();
        List<Timeout> timeouts = new ArrayList<>();
        for (String prefix : prefixes) {
            Function<String, Value> key = name -> properties
                    .get(prefix + "hikari" + name)
                    .or(properties.get(prefix + "configuration" + name))
                    .or(properties.get(prefix + name));
            Value url = key.apply("jdbc-url").or(key.apply("url"));
            if (url.text().matches("(?s)jdbc:\\w+:.*") && !url.text().matches("(?s)[^/]*(postg|pgsql).*")) {
                continue;
            }
            Value size = size(prefix, properties, key);
            if (unread.isPresent() && !size.source().startsWith("--env")) {
                size = Value.unknown("the pool may be sized by " + unread.get());
            }
            pools.add(Pool.ofSize(prefixes.size() == 1 ? "" : prefix, pools.size(), launch.pool(size)));
            Value threshold = key.apply("data-source-properties.prepareThreshold");
            if (!url.text().matches("(?s).*[?&]prepareThreshold=0(&.*)?")
                    && !threshold.text().equals("0")) {
                features.add(new Feature(
                        Need.PREPARED_STATEMENTS,
                        pools.size() - 1,
                        "prepared statements (the JDBC driver's default)",
                        "add prepareThreshold=0 to the URL"));
            }
            Stream.of("schema", "connection-init-sql")
                    .map(key)
                    .filter(value -> !value.text().isEmpty() && !value.text().matches("(?is)\\s*select\\s+1\\W*"))
                    .forEach(value -> features.add(new Feature(
                            Need.SESSION,
                            pools.size() - 1,
                            "the session settings of " + value.source(),
                            "set them with ALTER ROLE")));
            Value wait = key.apply("connection-timeout").or(30_000, "HikariCP's default");
            if (wait.text().matches("\\d{1,12}")) {
                timeouts.add(new Timeout(
                        Duration.ofMillis(Long.parseLong(wait.text())), "connection-timeout", wait.source()));
            }
        }
        if (reactive
                && !properties
                        .get("spring.r2dbc.url")
                        .text()
                        .matches("r2dbc:(pool:)?(h2|mysql|mariadb|mssql|oracle):.*")) {
            Value size = properties.get("spring.r2dbc.pool.max-size").or(10, "Spring's default for R2DBC");
            pools.add(Pool.ofSize("R2DBC", pools.size(), launch.pool(size)));
        }
        return new Usage(
                List.of(new Processes("JVM", Figure.of(1, "it does not fork"), pools)), features, timeouts, List.of());
    }

    private static Value size(String prefix, SpringProperties properties, Function<String, Value> key) {
        // A non-breaking space after a colon turns a whole section into one piece of text.
        Value section = properties.raw(prefix + "hikari").or(properties.raw(prefix));
        if (!section.text().isEmpty()) {
            return Value.unknown(
                    section.source() + " is text where keys are expected." + Excerpt.lookalikes(section.text()));
        }
        Value type = properties.get(prefix + "type");
        if (type.text().contains("tomcat.jdbc")) {
            return properties.get(prefix + "tomcat.max-active").or(100, "the Tomcat pool's default");
        }
        if (type.text().contains("dbcp2")) {
            return properties.get(prefix + "dbcp2.max-total").or(8, "DBCP's default");
        }
        if (!type.isNil() && !type.text().contains("Hikari")) {
            return Value.unknown(type.source() + " chooses a pool that is not read");
        }
        // Boot's own DataSource takes its size under hikari only.
        Value size = prefix.equals(MAIN)
                ? properties.get(MAIN + "hikari.maximum-pool-size")
                : key.apply("maximum-pool-size");
        return size.or(10, "HikariCP's default");
    }
}
