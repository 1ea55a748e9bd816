package dev.headroom.fleet.locator;

import dev.headroom.core.failover.Host;
import dev.headroom.core.failover.HostList;
import dev.headroom.core.failover.Server;
import dev.headroom.core.replicas.ServerReads;
import dev.headroom.core.settings.PoolSettings;
import dev.headroom.core.settings.Settings;
import dev.headroom.fleet.ControlConnection;
import dev.headroom.fleet.locator.ServerAssignment.Eviction;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the server for each connection of a front end. All tenants with the same hosts share one search. Thread-safe. */
public final class Locators implements AutoCloseable {
    /** How often to {@link #tick}. */
    public static final Duration TICK = Duration.ofMillis(50);

    /** Looks names up without blocking. */
    @FunctionalInterface
    public interface Names {
        /**
         * Completes with no address if there is none to be had.
         *
         * @param afresh whether connects are failing, so that a remembered answer will not do
         */
        CompletableFuture<List<String>> addressesOf(Host host, boolean afresh);
    }

    private static final Logger LOG = LoggerFactory.getLogger(Locators.class);

    private final Names names;
    private final Map<HostList, ReplicaSet> replicaSets = new ConcurrentHashMap<>();
    private final Set<HostList> withoutReplicas = ConcurrentHashMap.newKeySet();
    private final Map<HostList, Locator> locators = new ConcurrentHashMap<>();

    private volatile @Nullable AssignedControlConnection control;
    private volatile boolean followsLaterTimeline;

    /** There is one for each look under way, and one for each server whose position is watched. */
    private final ExecutorService threads = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            2,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            Locators::newThread,
            new ThreadPoolExecutor.DiscardPolicy());

    public Locators(Names names) {
        this.names = names;
    }

    /** Call it at the start, and after each reload. */
    public void configure(Settings settings) {
        followsLaterTimeline = settings.get(PoolSettings.FOLLOW_LATER_TIMELINE);
    }

    private static Thread newThread(Runnable work) {
        Thread thread = new Thread(work, "headroom-lookout");
        thread.setDaemon(true);
        return thread;
    }

    /** The holder is called on any thread, and must not block. */
    public ServerAssignment assign(HostList hosts, MonitorLogin login, Consumer<Eviction> holder) {
        return locatorOf(hosts).assign(login, holder);
    }

    private Locator locatorOf(HostList hosts) {
        return locators.computeIfAbsent(
                hosts, list -> new Locator(list, names, threads, this::controlAt, () -> followsLaterTimeline));
    }

    /** For a tenant that is to read from replicas. Null, which is said once, if these hosts can have none. */
    public @Nullable ReplicaSet replicasOf(HostList hosts) {
        if (hosts.seeksPrimary()) {
            return replicaSets.computeIfAbsent(hosts, list -> new ReplicaSet(list, locatorOf(list), this, threads));
        }
        if (withoutReplicas.add(hosts)) {
            LOG.warn(
                    "read_from_replicas has no effect for {}: list the primary and its replicas, with target_session_attrs=primary or none",
                    hosts);
        }
        return null;
    }

    /** Whether any tenant has ever been set to read from replicas. */
    public boolean hasReplicaSets() {
        return !replicaSets.isEmpty();
    }

    /** The servers of all tenants that read from replicas. */
    public List<ServerReads> serverReads() {
        return replicaSets.values().stream()
                .flatMap(set -> set.status().stream())
                .toList();
    }

    /** Blocks. The connection fails as soon as its server is no longer the choice. */
    public ControlConnection openControl(HostList hosts, MonitorLogin login, String applicationName)
            throws IOException {
        AssignedControlConnection assigned = openAssigned(hosts, login, applicationName);
        control = assigned;
        return assigned;
    }

    AssignedControlConnection openAssigned(HostList hosts, MonitorLogin login, String applicationName)
            throws IOException {
        CompletableFuture<ControlConnection> opened = new CompletableFuture<>();
        ServerAssignment assignment = assign(hosts, login, eviction -> {
            var unused = opened.thenAcceptAsync(ControlConnection::cut, threads);
        });
        try {
            Server server = assignment.awaitServer();
            ControlConnection connection = login.open(server, applicationName);
            if (!assignment.arrived(connection::parameter)) {
                connection.close();
                throw new IOException(server + " is no longer the server that is wanted");
            }
            opened.complete(connection);
            return new AssignedControlConnection(connection, server, assignment);
        } catch (IOException | RuntimeException e) {
            assignment.recheck();
            assignment.release();
            throw e;
        }
    }

    private @Nullable AssignedControlConnection controlAt(Server server) {
        AssignedControlConnection latest = control;
        return latest != null && !latest.isClosed() && latest.server.equals(server) ? latest : null;
    }

    public void tick() {
        locators.values().forEach(Locator::advance);
        replicaSets.values().forEach(ReplicaSet::tick);
    }

    @Override
    public void close() {
        replicaSets.values().forEach(ReplicaSet::close);
        locators.values().forEach(Locator::close);
        threads.shutdown();
    }
}
