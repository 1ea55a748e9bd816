package dev.headroom.doctor.sampling;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import dev.headroom.core.admission.OpenFailure;
import dev.headroom.core.fleet.FleetStatus;
import dev.headroom.core.queries.Tags;
import dev.headroom.core.replicas.ReplicaState;
import dev.headroom.core.replicas.ServerReads;
import dev.headroom.doctor.sample.ConnectError;
import dev.headroom.doctor.sample.HeldBackend;
import dev.headroom.doctor.sample.PoolId;
import dev.headroom.doctor.sample.PoolSample;
import dev.headroom.doctor.sample.PoolSample.Obstacle;
import dev.headroom.doctor.sample.PoolSample.SizeSource;
import dev.headroom.doctor.sample.PoolerSample;
import dev.headroom.doctor.sample.PoolerSample.Budget;
import dev.headroom.doctor.sample.PoolerSample.Cap;
import dev.headroom.doctor.sample.PoolerSample.Clients;
import dev.headroom.doctor.sample.PoolerSample.Dialect;
import dev.headroom.doctor.sample.PoolerSample.Narrower;
import dev.headroom.doctor.sample.PoolerSample.Residency;
import dev.headroom.doctor.sample.PoolerSample.Share;
import dev.headroom.doctor.sample.Work;
import java.io.IOException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Samples Headroom from its console's tables. */
public final class HeadroomConsole {
    private static final Duration RECENT = Duration.ofSeconds(10);

    private HeadroomConsole() {}

    public static PoolerSample sample(QuerySource console) throws IOException {
        TextRow process = TextRow.first(console, "SHOW ADMISSION");
        List<TextRow> tenants = onPrimary(console.query("SHOW TENANTS"));
        List<TextRow> connectErrors = console.query("SHOW CONNECT_ERRORS");
        // The holders and the waiters take a visit to each one's event loop, and explain nothing unless somebody waits.
        boolean waits = tenants.stream().anyMatch(row -> row.count("waiting_reads") + row.count("waiting_writes") > 0);
        Map<PoolId, List<HeldBackend>> holders = (waits ? onPrimary(console.query("SHOW HOLDERS")) : List.<TextRow>of())
                .stream().collect(groupingBy(HeadroomConsole::id, mapping(HeadroomConsole::holder, toList())));
        Map<PoolId, List<Work>> waiters = (waits ? console.query("SHOW WAITERS") : List.<TextRow>of())
                .stream()
                        .filter(row -> row.text("waits_for").equals("pool"))
                        .collect(groupingBy(HeadroomConsole::id, mapping(row -> work(row, "query_id"), toList())));
        String budget = process.find("fleet_budget");
        Share share = console.query("SHOW FLEET").stream()
                .findFirst()
                .map(row -> share(row, "auto".equals(budget)))
                .orElse(null);
        return new PoolerSample(
                process.text("configuration").equals("ini") ? Dialect.HEADROOM_INI : Dialect.HEADROOM_TOML,
                process.fileName("file"),
                process.micros("acquire_timeout_us"),
                tenants.stream()
                        .map(row -> pool(
                                row,
                                holders.getOrDefault(id(row), List.of()),
                                waiters.getOrDefault(id(row), List.of())))
                        .toList(),
                ShowStats.read(console, false),
                console.query("SHOW CAPS").stream().map(HeadroomConsole::cap).toList(),
                new Clients(
                        process.count("clients"),
                        process.count("max_clients"),
                        process.total("refused_clients"),
                        process.total("refused_database_clients"),
                        process.total("refused_user_clients")),
                onPrimary(connectErrors).stream()
                        .map(HeadroomConsole::connectError)
                        .toList(),
                new Residency(
                        process.count("resident"),
                        process.count("max_resident"),
                        process.total("loads"),
                        process.total("evictions")),
                share,
                budget == null || share != null
                        ? null
                        : Objects.requireNonNullElse(process.find("fleet_error"), "the server has not answered yet"),
                process.count("replica_servers") == 0
                        ? List.of()
                        : console.query("SHOW REPLICAS").stream()
                                .map(row -> server(row, connectErrors))
                                .toList());
    }

    /** A read that gets nothing from a replica's pool goes to the primary, so no shortage there is one of the clients'. */
    private static List<TextRow> onPrimary(List<TextRow> rows) {
        return rows.stream().filter(row -> row.find("replica") == null).toList();
    }

    /** A replica that answers the pooler may still turn a pool away. */
    private static ServerReads server(TextRow row, List<TextRow> connectErrors) {
        String name = row.text("server");
        ReplicaState state = row.constant("state", ReplicaState.class);
        String refusal = connectErrors.stream()
                .filter(error -> state == ReplicaState.SERVING
                        && name.equals(error.find("replica"))
                        && error.micros("age_us").compareTo(RECENT) <= 0)
                .map(error -> "connecting as " + error.text("role") + " failed: " + error.text("error"))
                .findFirst()
                .orElse(null);
        return new ServerReads(
                name,
                row.constant("role", ServerReads.Role.class),
                refusal == null ? state : ReplicaState.UNREACHABLE,
                refusal == null ? row.text("detail") : refusal,
                row.find("lag_ms") == null
                        ? null
                        : row.parse("lag_ms", text -> Duration.ofNanos((long) (1e6 * Double.parseDouble(text)))),
                row.total("reads"),
                row.parse("read_percent", Double::parseDouble) / 100);
    }

    private static PoolId id(TextRow row) {
        return new PoolId(row.text("database"), row.find("user"));
    }

    private static PoolSample pool(TextRow row, List<HeldBackend> holders, List<Work> waiters) {
        int held = row.count("reading") + row.count("writing");
        return new PoolSample(
                id(row),
                row.count("pool_size"),
                row.constant("size_from", SizeSource.class),
                row.count("allowance"),
                row.count("read_share"),
                row.count("write_reserve_percent"),
                held + row.count("opening") + row.count("idle") + row.count("closing"),
                held,
                row.count("reading"),
                row.count("waiting_reads"),
                row.count("waiting_writes"),
                row.micros("longest_wait_us"),
                row.total("refused_reads") + row.total("refused_writes"),
                row.constant("obstacle", Obstacle.class),
                row.find("held_back"),
                holders,
                waiters);
    }

    private static HeldBackend holder(TextRow row) {
        return new HeldBackend(
                row.count("remote_pid"),
                row.text("role"),
                row.text("application_name"),
                row.constant("state", HeldBackend.State.class),
                row.micros("state_us"),
                row.micros("held_us"),
                row.list("reasons"),
                row.find("query_id") == null ? null : work(row, "first_query_id"));
    }

    private static Work work(TextRow row, String firstQuery) {
        return new Work(
                row.text("query_id"),
                row.text("query"),
                row.parse(firstQuery, id -> HexFormat.of().toHexDigits(HexFormat.fromHexDigitsToLong(id))),
                Tags.split(row.text("tags")),
                row.countOrZero("deferrable") > 0);
    }

    private static Cap cap(TextRow row) {
        return new Cap(
                row.constant("scope", Cap.Scope.class),
                row.text("name"),
                row.count("own") > 0,
                row.count("max_connections"),
                row.count("connections"));
    }

    private static ConnectError connectError(TextRow row) {
        return new ConnectError(
                id(row),
                row.text("role"),
                row.constant("kind", OpenFailure.class),
                row.text("error"),
                row.micros("age_us"));
    }

    private static Share share(TextRow row, boolean auto) {
        Budget budget = new Budget(
                row.count("budget"),
                auto,
                row.count("instances"),
                row.count("connections"),
                row.count("strays"),
                row.count("work"),
                row.count("wanted"));
        Narrower heldBy = row.find("held_by") == null
                ? null
                : new Narrower(
                        row.constant("held_by", FleetStatus.Limit.Kind.class),
                        row.text("held_by_name"),
                        row.count("held_to"));
        return new Share(budget, row.text("state").equals("serving"), row.count("share"), heldBy);
    }
}
