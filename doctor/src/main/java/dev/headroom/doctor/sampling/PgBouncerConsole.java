package dev.headroom.doctor.sampling;

import static dev.headroom.doctor.sampling.ShowStats.CONSOLE;

import dev.headroom.doctor.sample.HeldBackend;
import dev.headroom.doctor.sample.PoolId;
import dev.headroom.doctor.sample.PoolSample;
import dev.headroom.doctor.sample.PoolSample.Obstacle;
import dev.headroom.doctor.sample.PoolSample.SizeSource;
import dev.headroom.doctor.sample.PoolerSample;
import dev.headroom.doctor.sample.PoolerSample.Cap;
import dev.headroom.doctor.sample.PoolerSample.Clients;
import dev.headroom.doctor.sample.PoolerSample.Dialect;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Samples PgBouncer 1.18 or later. Before 1.23, its console does not show a user's own limits. */
public final class PgBouncerConsole {
    private final Map<String, TextRow> config;
    private final Map<String, TextRow> databases;
    private final Map<String, TextRow> users;
    private final boolean paused;

    private PgBouncerConsole(QuerySource console) throws IOException {
        config = index(console.query("SHOW CONFIG"), "key");
        databases = index(console.query("SHOW DATABASES"), "name");
        users = index(console.query("SHOW USERS"), "name");
        paused = isPaused(console);
    }

    public static PoolerSample sample(QuerySource console) throws IOException {
        return new PgBouncerConsole(console).read(console);
    }

    /** SHOW STATE came with 1.19. */
    private static boolean isPaused(QuerySource console) throws IOException {
        if (TextRow.first(console, "SHOW VERSION").text("version").matches("PgBouncer 1\\.1[0-8]\\b.*")) {
            return false;
        }
        return index(console.query("SHOW STATE"), "key")
                .getOrDefault("paused", TextRow.EMPTY)
                .text("value")
                .equals("yes");
    }

    static Map<String, TextRow> index(List<TextRow> rows, String column) {
        Map<String, TextRow> index = new HashMap<>();
        rows.forEach(row -> index.put(row.text(column), row));
        return index;
    }

    private PoolerSample read(QuerySource console) throws IOException {
        List<TextRow> rows = console.query("SHOW POOLS").stream()
                .filter(row -> !row.text("database").equals(CONSOLE))
                .toList();
        // The lists of sockets can be long, and explain nothing unless somebody waits.
        PgBouncerSockets sockets = rows.stream().anyMatch(row -> row.count("cl_waiting") > 0)
                ? new PgBouncerSockets(console.query("SHOW SERVERS"), console.query("SHOW CLIENTS"))
                : new PgBouncerSockets(List.of(), List.of());
        List<PoolSample> pools = rows.stream().map(row -> pool(row, sockets)).toList();
        double timeout = setting("query_wait_timeout").parse("value", Double::parseDouble);
        int clients = rows.stream()
                .mapToInt(row -> sum(row, "cl_active", "cl_waiting"))
                .sum();
        return new PoolerSample(
                Dialect.PGBOUNCER,
                setting("conffile").fileName("value"),
                Duration.ofMillis(Math.round(1000 * timeout)),
                pools,
                ShowStats.read(console, true),
                caps(pools),
                new Clients(clients, setting("max_client_conn").count("value"), 0, 0, 0),
                List.of(),
                null,
                null,
                null,
                List.of());
    }

    private TextRow setting(String key) {
        return config.getOrDefault(key, TextRow.EMPTY);
    }

    private static int sum(TextRow row, String... columns) {
        return Stream.of(columns).mapToInt(row::count).sum();
    }

    private PoolSample pool(TextRow row, PgBouncerSockets sockets) {
        PoolId id = new PoolId(row.text("database"), row.text("user"));
        TextRow database = databases.getOrDefault(id.database(), TextRow.EMPTY);
        TextRow user = users.getOrDefault(row.text("user"), TextRow.EMPTY);
        boolean ofUser = !user.text("pool_size").isBlank();
        int given = (ofUser ? user : database).countOrZero("pool_size");
        int size = given == 0 ? PoolSample.UNLIMITED : given;
        boolean general = given == setting("default_pool_size").count("value");
        int held = sum(row, "sv_active", "sv_tested", "sv_being_canceled");
        List<HeldBackend> holders = sockets.holders(id, row.text("pool_mode").equals("session"));
        return new PoolSample(
                id,
                size,
                ofUser ? SizeSource.ROLE : general ? SizeSource.NAMED_TENANTS : SizeSource.DATABASE,
                size,
                size,
                0,
                held + sum(row, "sv_idle", "sv_used", "sv_login"),
                held,
                0,
                0,
                row.count("cl_waiting"),
                row.micros("maxwait_us").plusSeconds(row.total("maxwait")),
                0,
                paused || database.countOrZero("paused") > 0 ? Obstacle.PAUSED : Obstacle.NONE,
                null,
                holders,
                List.of());
    }

    private List<Cap> caps(List<PoolSample> pools) {
        Map<String, Integer> byDatabase = new HashMap<>();
        Map<String, Integer> byUser = new HashMap<>();
        for (PoolSample pool : pools) {
            byDatabase.merge(pool.id().database(), pool.connections(), Integer::sum);
            byUser.merge(String.valueOf(pool.id().role()), pool.connections(), Integer::sum);
        }
        List<Cap> caps = new ArrayList<>();
        int everyDatabase = setting("max_db_connections").count("value");
        byDatabase.forEach((name, used) -> {
            int limit = databases.getOrDefault(name, TextRow.EMPTY).countOrZero("max_connections");
            caps.add(new Cap(Cap.Scope.DATABASE, name, limit != everyDatabase, limit, used));
        });
        int everyUser = setting("max_user_connections").count("value");
        byUser.forEach((name, used) -> {
            int own = users.getOrDefault(name, TextRow.EMPTY).countOrZero("max_user_connections");
            int limit = own > 0 ? own : everyUser;
            caps.add(new Cap(Cap.Scope.ROLE, name, limit != everyUser, limit, used));
        });
        caps.removeIf(cap -> cap.limit() <= 0);
        return caps;
    }
}
