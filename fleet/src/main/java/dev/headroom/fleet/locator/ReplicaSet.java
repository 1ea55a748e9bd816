package dev.headroom.fleet.locator;

import dev.headroom.core.failover.HostList;
import dev.headroom.core.failover.Server;
import dev.headroom.core.failover.ServerStatus;
import dev.headroom.core.replicas.Read;
import dev.headroom.core.replicas.ReadCounts;
import dev.headroom.core.replicas.Replica;
import dev.headroom.core.replicas.ReplicaChoice;
import dev.headroom.core.replicas.ReplicaState;
import dev.headroom.core.replicas.ServerReads;
import dev.headroom.core.replicas.ServerReads.Role;
import dev.headroom.core.replicas.SessionFacts;
import dev.headroom.fleet.locator.PositionWatch.Failure;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The primary and the replicas of one list of hosts, for all tenants that read from those. {@link ReplicaChoice} has the rules. Thread-safe.
 * A callback runs on any thread, perhaps before the call returns, and must not block.
 *
 * <p>It has no login of its own, and borrows that of a pool. Its connections so keep that pool's database in use, and so pass to another
 * pool's login, or end, soon after the pool's own have ended.
 */
public final class ReplicaSet {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaSet.class);

    /** Less than the five seconds for which DROP DATABASE waits. */
    private static final long LINGER = TimeUnit.MILLISECONDS.toNanos(2500);

    /** A pool that has not been heard from for this long has no connections left. */
    private static final long PASSED_ON_AFTER = TimeUnit.MILLISECONDS.toNanos(1250);

    private static final long SHOWN_FOR = TimeUnit.SECONDS.toNanos(10);
    private static final long REPORT_INTERVAL = TimeUnit.SECONDS.toNanos(1);

    private final HostList hosts;
    private final Locator locator;
    private final Locators locators;
    private final Executor threads;
    private final ReadCounts counts = new ReadCounts(System.nanoTime());
    private volatile @Nullable PositionWatch watch;
    private volatile @Nullable Failure failure;
    private volatile long wantedAt = System.nanoTime();

    // Guarded by this.
    private final Map<String, ReplicaState> reported = new HashMap<>();
    private @Nullable Object owner;
    private long keptAt;
    private long reportedAt = System.nanoTime();
    private boolean closed;

    ReplicaSet(HostList hosts, Locator locator, Locators locators, Executor threads) {
        this.hosts = hosts;
        this.locator = locator;
        this.locators = locators;
        this.threads = threads;
    }

    /** A pool has connections to the primary. Call it at least once a second for each such pool. */
    public synchronized void keep(Object pool, Supplier<MonitorLogin> login) {
        long now = System.nanoTime();
        wantedAt = now;
        Failure last = failure;
        PositionWatch current = watch;
        if (owner == null && !closed && (last == null || now - last.retryAt() >= 0)) {
            MonitorLogin own = login.get();
            owner = pool;
            threads.execute(() -> run(own));
        } else if (current != null && !pool.equals(owner) && now - keptAt > PASSED_ON_AFTER) {
            current.passTo(login.get());
            owner = pool;
        }
        keptAt = pool.equals(owner) ? now : keptAt;
    }

    private void run(MonitorLogin login) {
        boolean atFirstQuestion = false;
        try (WatchConnection<AssignedControlConnection> primary =
                new WatchConnection<>(login, as -> locators.openAssigned(hosts, as, PositionWatch.APPLICATION_NAME))) {
            atFirstQuestion = true;
            PositionWatch started = new PositionWatch(primary, login, threads);
            atFirstQuestion = false;
            failure = null;
            watch = started;
            try {
                tick();
                started.watchPrimary();
            } finally {
                watch = null;
                started.end();
            }
        } catch (IOException | RuntimeException e) {
            failure = Failure.of(e, login, atFirstQuestion);
        } finally {
            synchronized (this) {
                owner = null;
            }
        }
    }

    /** {@code then} is given a replica that has all that the read must see, or null once it may go to the primary. */
    public void route(Read read, Consumer<@Nullable Replica> then) {
        PositionWatch current = watch;
        // The connection to a primary that has been left is cut a moment later.
        if (current == null || !current.primary.equals(locator.primary())) {
            then.accept(null);
        } else {
            current.enter((choice, now, callbacks) -> choice.route(read, then, now, callbacks));
        }
    }

    /** See {@link ReplicaChoice#returnToPrimary}. */
    public void returnToPrimary(Runnable then) {
        PositionWatch current = watch;
        if (current == null) {
            then.run();
        } else {
            current.enter((choice, now, callbacks) -> choice.returnToPrimary(then, now, callbacks));
        }
    }

    /** Whether a connection that has just found this, with this login, may serve the replica's reads. */
    public void confirm(Replica replica, SessionFacts found, Supplier<MonitorLogin> login, Consumer<Boolean> then) {
        PositionWatch current = watch;
        if (current == null) {
            then.accept(false);
        } else {
            current.confirm(replica, found, login, then);
        }
    }

    /** Whether positions are to be had, so that asking for a route can be of use. */
    public boolean isWatching() {
        return watch != null;
    }

    /** A reload can change the default level of sessions that are open. This tells of it, but a login's own level has to be checked too. */
    public boolean isReadCommitted() {
        PositionWatch current = watch;
        return current != null && current.primarySession().isReadCommitted();
    }

    /** A read has been answered by this replica, or by the primary. */
    public void answered(@Nullable Replica replica) {
        Server server = replica != null ? replica.server : locator.primary();
        if (server != null) {
            counts.add(server);
        }
    }

    void tick() {
        PositionWatch current = watch;
        long now = System.nanoTime();
        boolean wanted;
        synchronized (this) {
            wanted = !closed && now - keptAt < LINGER;
            if (now - reportedAt > REPORT_INTERVAL) {
                reportedAt = now;
                report();
            }
        }
        if (current != null && wanted) {
            current.tick(standbys());
        } else if (current != null) {
            current.end();
        }
    }

    /** Two addresses of one standby count once. */
    private List<Server> standbys() {
        Set<String> seen = new HashSet<>();
        List<Server> standbys = new ArrayList<>();
        if (locator.primary() != null) {
            locator.statuses().forEach((server, status) -> {
                if (status != null && status.standby() && seen.add(status.started())) {
                    standbys.add(server);
                }
            });
        }
        return standbys;
    }

    /** Lag comes and goes too often for the log. */
    private void report() {
        List<ServerReads> servers = status();
        reported.keySet().retainAll(servers.stream().map(ServerReads::server).toList());
        for (ServerReads server : servers) {
            ReplicaState state = server.state() == ReplicaState.LAGGING ? ReplicaState.SERVING : server.state();
            if (state == ReplicaState.UNKNOWN || reported.put(server.server(), state) == state) {
                continue;
            }
            if (state == ReplicaState.SERVING) {
                LOG.info(
                        "Reads may go to the {} {}",
                        server.role() == Role.PRIMARY ? "primary" : "replica",
                        server.server());
            } else if (server.role() == Role.PRIMARY) {
                LOG.warn(
                        "All reads stay on the primary {}, which gives no position: {}",
                        server.server(),
                        server.detail());
            } else {
                LOG.warn("No reads go to {}: {}", server.server(), server.detail());
            }
        }
    }

    /** A row for each server that the hosts stand for. None once no pool has used them for a while. */
    public List<ServerReads> status() {
        if (System.nanoTime() - wantedAt > SHOWN_FOR) {
            return List.of();
        }
        Map<Server, @Nullable ServerStatus> servers = locator.statuses();
        if (!servers.isEmpty()) {
            counts.keepOnly(servers.keySet());
        }
        List<ServerReads> rows = new ArrayList<>();
        servers.forEach((server, status) -> rows.add(counts.fill(server, describe(server, status), System.nanoTime())));
        return rows;
    }

    private ServerReads describe(Server server, @Nullable ServerStatus status) {
        PositionWatch current = watch;
        Failure last = failure;
        if (server.equals(locator.primary())) {
            return last != null
                    ? row(server, Role.PRIMARY, last.state(), last.detail())
                    : row(server, Role.PRIMARY, current == null ? ReplicaState.UNKNOWN : ReplicaState.SERVING, "");
        }
        if (status == null) {
            String report = locator.reportOn(server);
            return row(
                    server, Role.UNKNOWN, report.isEmpty() ? ReplicaState.UNKNOWN : ReplicaState.UNREACHABLE, report);
        }
        if (!status.standby()) {
            return row(server, Role.UNKNOWN, ReplicaState.NOT_A_STANDBY, locator.reportOn(server));
        }
        ServerReads known = current == null ? null : current.describe(server);
        return known != null ? known : row(server, Role.REPLICA, ReplicaState.UNKNOWN, "");
    }

    private static ServerReads row(Server server, Role role, ReplicaState state, String detail) {
        return new ServerReads(server.toString(), role, state, detail, null, 0, 0);
    }

    void close() {
        synchronized (this) {
            closed = true;
        }
        tick();
    }
}
