package dev.headroom.jdbc;

import dev.headroom.core.admission.Admission;
import dev.headroom.core.admission.OpenFailure;
import dev.headroom.core.admission.Pool;
import dev.headroom.core.admission.PoolStats;
import dev.headroom.core.failover.Server;
import dev.headroom.core.replicas.Replica;
import dev.headroom.core.replicas.ServerReads;
import dev.headroom.fleet.ControlConnection;
import dev.headroom.fleet.locator.MonitorLogin;
import dev.headroom.fleet.locator.ReplicaSet;
import dev.headroom.jdbc.internal.session.Backend;
import dev.headroom.jdbc.internal.session.DriverLogin;
import java.io.IOException;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The tenants' pools on replicas, under {@code database.read_from_replicas}. Thread-safe. */
final class ReplicaPools {
    /** Logs in as a pool does, with the credentials of that moment. */
    record PoolLogin(PoolConfig config) implements MonitorLogin {
        @Override
        public ControlConnection open(Server server, String applicationName) throws IOException {
            try {
                return new DriverLogin(config.login()).open(server, applicationName);
            } catch (SQLException e) {
                throw new IOException("the credentials could not be had", new IOException(e));
            }
        }

        @Override
        public OpenFailure kindOf(IOException failure) {
            return new DriverLogin(config.address()).kindOf(failure);
        }
    }

    private final Admission<PoolName, Backend> admission;
    private final SlotConnections connections;
    private final Function<PoolConfig, PoolContext> contexts;

    /** Where this thread has read on a replica, which may have shown it a commit before the primary would. */
    @SuppressWarnings("ThreadLocalUsage") // Each set of pools has its own servers.
    private final ThreadLocal<Set<ReplicaSet>> ahead = ThreadLocal.withInitial(HashSet::new);

    private final AtomicInteger serversVersion = new AtomicInteger();
    private List<String> servers = List.of();

    ReplicaPools(
            Admission<PoolName, Backend> admission,
            SlotConnections connections,
            Function<PoolConfig, PoolContext> contexts) {
        this.admission = admission;
        this.connections = connections;
        this.contexts = contexts;
    }

    @Nullable
    Pool<Backend> loaded(PoolName tenant, Replica replica) {
        return admission.loaded(tenant.on(replica));
    }

    /** Loads it if need be, under the configuration that the tenant has on the primary now. */
    @SuppressWarnings("ReferenceEquality") // A configuration that has not been read again is the same object.
    Pool<Backend> load(TenantPool primary, Replica replica) {
        PoolName name = primary.name.on(replica);
        PoolConfig config = primary.config();
        Pool<Backend> pool = admission.loaded(name);
        if (pool != null && TenantPool.of(pool).config() == config) {
            return pool;
        }
        long now = System.nanoTime();
        pool = admission.pool(
                name,
                true,
                config.limits().onReplica(),
                () -> new TenantPool(primary, replica, contexts.apply(config), () -> retire(name)),
                now);
        TenantPool.of(pool).follow(pool, config);
        pool.reconfigure(config.limits().onReplica(), now);
        return pool;
    }

    private void retire(PoolName name) {
        Optional.ofNullable(admission.loaded(name)).ifPresent(pool -> pool.retireAll(System.nanoTime()));
    }

    /** Closes a tenant's connections on all replicas. */
    void retireAll(PoolName tenant) {
        admission.pools().stream()
                .filter(pool -> pool.connector().isReplica()
                        && TenantPool.of(pool).name.on(null).equals(tenant))
                .forEach(pool -> pool.retireAll(System.nanoTime()));
    }

    /** Keeps the replicas watched while a tenant uses their primary, and closes its pools there when it or they have gone. */
    void review(Runnable onOtherServers) {
        for (Pool<Backend> pool : admission.pools()) {
            TenantPool tenant = TenantPool.of(pool);
            Replica replica = tenant.name.replica();
            ReplicaSet replicas = tenant.replicas();
            if (replica == null) {
                tenant.wasConnected = replicas != null && isConnected(pool.stats());
                if (replicas != null && tenant.wasConnected) {
                    replicas.keep(pool, () -> new PoolLogin(tenant.config()));
                }
            } else if (replica.isGone() || admission.loaded(tenant.name.on(null)) == null) {
                pool.retireAll(System.nanoTime());
            }
            if (replica != null && replica.hasStuckReads()) {
                connections.cutEach(pool, replica::willNotAnswer);
            }
        }
        List<String> latest = connections.locators.serverReads().stream()
                .map(ServerReads::server)
                .toList();
        if (!latest.equals(servers)) {
            servers = latest;
            serversVersion.incrementAndGet();
            onOtherServers.run();
        }
    }

    static boolean isConnected(PoolStats pool) {
        return pool.connections() > pool.opening() + pool.closing();
    }

    /** Changes whenever the set of servers with metrics does. */
    int serversVersion() {
        return serversVersion.get();
    }

    void readOnReplica(ReplicaSet replicas) {
        ahead.get().add(replicas);
    }

    /** Their primary has been seen to show all that this thread has read on these replicas. */
    void caughtUp(ReplicaSet replicas) {
        ahead.get().remove(replicas);
    }

    /** Blocks until that is so of all. */
    void catchUp() {
        if (!ahead.get().isEmpty()) {
            notCaughtUp().forEach(this::awaitPrimary);
        }
    }

    List<ReplicaSet> notCaughtUp() {
        return List.copyOf(ahead.get());
    }

    void awaitPrimary(ReplicaSet replicas) {
        CompletableFuture<Boolean> shown = new CompletableFuture<>();
        replicas.returnToPrimary(() -> shown.complete(true));
        shown.join();
        caughtUp(replicas);
    }
}
