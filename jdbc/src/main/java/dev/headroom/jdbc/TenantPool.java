package dev.headroom.jdbc;

import dev.headroom.core.admission.CloseReason;
import dev.headroom.core.admission.Connector;
import dev.headroom.core.admission.OpenFailure;
import dev.headroom.core.admission.Pool;
import dev.headroom.core.admission.Slot;
import dev.headroom.core.replicas.Replica;
import dev.headroom.fleet.Fleet;
import dev.headroom.fleet.locator.ReplicaSet;
import dev.headroom.jdbc.internal.handle.BorrowListener;
import dev.headroom.jdbc.internal.queries.QueryTracker;
import dev.headroom.jdbc.internal.session.Backend;
import dev.headroom.jdbc.internal.session.PoolCatalog;
import dev.headroom.jdbc.internal.session.SequenceUsage;
import dev.headroom.jdbc.internal.threads.Clock;
import java.net.SocketTimeoutException;
import java.sql.SQLException;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This front end's side of one pool: what happens to a connection as it is opened, lent, taken back and closed. */
final class TenantPool implements Connector<Backend>, BorrowListener {
    /** All of a pool's connections have one login, so any serves any borrower. */
    static final Object KEY = "login";

    private static final Logger LOG = LoggerFactory.getLogger(TenantPool.class);

    private static final int CHECKS_AT_ONCE = 4;

    /** Beside a longer borrow, the cost of handing a connection strictly to the next waiter is too small to matter. */
    private static final long BRIEF_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    final PoolName name;
    private final SlotConnections connections;
    private final Clock clock;
    private final Leaks leaks;
    private final QueryTracker queries;
    private final SequenceUsage sequences;
    private final @Nullable Fleet fleet;
    private final Runnable afterLoad;
    private final Runnable retireAll;

    /** A tenant that is loaded again before its last connection is gone keeps this object, under a new configuration. */
    private volatile PoolConfig config;

    private volatile PoolCatalog poolCatalog;

    /** Null unless the tenant's reads may go to replicas. */
    private volatile @Nullable ReplicaSet replicas;

    /** As of the last review of its replicas, it had a connection to the primary. */
    volatile boolean wasConnected;

    private volatile boolean removed;

    /** When a connection was last found broken. The others may have gone with it, so each is checked once. */
    private volatile long brokenAt;

    TenantPool(PoolName name, PoolConfig config, PoolContext context, Runnable retireAll) {
        this.name = name;
        this.config = config;
        connections = context.connections();
        clock = context.clock();
        leaks = context.leaks();
        queries = context.queries();
        sequences = context.sequences();
        fleet = context.fleet();
        afterLoad = context.afterLoad();
        this.retireAll = retireAll;
        poolCatalog = poolCatalogOf(config);
        replicas = replicasOf(config);
        brokenAt = clock.recent() - 1;
    }

    /** The tenant's pool on a replica. It follows the configuration of the one on the primary. */
    TenantPool(TenantPool primary, Replica replica, PoolContext context, Runnable retireAll) {
        this(primary.name.on(replica), primary.config, context, retireAll);
        poolCatalog = primary.poolCatalog.onReplica(retireAll);
    }

    private @Nullable ReplicaSet replicasOf(PoolConfig current) {
        return current.readFromReplicas() && name.kind() != PoolName.Kind.PLATFORM
                ? connections.locators.replicasOf(current.address().servers())
                : null;
    }

    @Nullable
    ReplicaSet replicas() {
        return replicas;
    }

    PoolCatalog catalog() {
        return poolCatalog;
    }

    static TenantPool of(Pool<Backend> pool) {
        return (TenantPool) pool.connector();
    }

    PoolConfig config() {
        return config;
    }

    /** The tenant has just been loaded under this configuration, or has had it read again. */
    void follow(Pool<Backend> pool, PoolConfig newConfig) {
        boolean moved = !config.address().equals(newConfig.address());
        config = newConfig;
        removed = false;
        if (moved) {
            replicas = replicasOf(newConfig);
            pool.followServer(System.nanoTime());
            followServer();
        }
        if (newConfig.limits().minimum() > 0 && !isReplica()) {
            pool.keepOpenAs(KEY, 0, System.nanoTime());
        }
        afterLoad.run();
    }

    /** The registry no longer has the tenant. Borrowers finish, and later ones are refused. */
    void remove() {
        removed = true;
        retireAll.run();
    }

    /** New connections go to another server. */
    void followServer() {
        poolCatalog = poolCatalogOf(config);
        retireAll.run();
    }

    private PoolCatalog poolCatalogOf(PoolConfig current) {
        return new PoolCatalog(connections.catalogOf(current), sequences, retireAll);
    }

    /** Has the connections that have been quiet for too long checked. */
    void keepAlive(Pool<Backend> pool, long now) {
        if (config.keepaliveNanos() > 0) {
            pool.takeForCheck(config.keepaliveNanos(), CHECKS_AT_ONCE, now)
                    .forEach(slot -> connections.runInBackground(() -> {
                        if (validate(slot, Long.MAX_VALUE)) {
                            slot.checked(System.nanoTime());
                        }
                    }));
        }
    }

    @Override
    public void open(Slot<Backend> slot) {
        if (removed) {
            connections.runInBackground(() ->
                    slot.failed(OpenFailure.REJECTED, new UnknownTenantException(name.name()), System.nanoTime()));
        } else {
            connections.open(slot, config, poolCatalog, fleet);
        }
    }

    @Override
    public Object server() {
        Replica replica = name.replica();
        return replica == null ? config.address().servers() : replica.server;
    }

    @Override
    public boolean isReplica() {
        return name.replica() != null;
    }

    @Override
    public boolean isBudgeted() {
        return fleet != null;
    }

    @Override
    public void close(Slot<Backend> slot, CloseReason reason) {
        connections.close(slot, reason);
    }

    boolean isTrusted(Backend backend, long now) {
        long aliveAt = backend.aliveAt();
        long after = config.validateAfterNanos();
        return now - aliveAt < after && after > 0 && aliveAt - brokenAt > 0 && !backend.mayHaveBeenEnded(now);
    }

    /** Asks the server, and discards the connection if there is no answer. */
    boolean validate(Slot<Backend> slot, long nanosLeft) {
        long millis = Math.min(config.validationMillis(), Math.max(100, TimeUnit.NANOSECONDS.toMillis(nanosLeft)));
        boolean interrupted = holdInterrupt();
        try {
            slot.connection().ping((int) millis, System.nanoTime());
            return true;
        } catch (SQLException | RuntimeException e) {
            if (e.getCause() instanceof SocketTimeoutException && millis == config.validationMillis()) {
                // Checking in turn the others that were idle meanwhile would outlast any deadline.
                slot.pool()
                        .takeForCheck(TimeUnit.MILLISECONDS.toNanos(millis), Integer.MAX_VALUE, System.nanoTime())
                        .forEach(connections::cut);
            }
            discardBroken(slot, e);
            return false;
        } finally {
            restoreInterrupt(interrupted);
        }
    }

    /** A virtual thread that is interrupted closes any socket that it waits on, which would pass for a broken server. */
    private static boolean holdInterrupt() {
        return Thread.interrupted();
    }

    private static void restoreInterrupt(boolean interrupted) {
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    void lend(Slot<Backend> slot) {
        leaks.borrowed(slot);
    }

    /** A borrow is timed by the coarse clock. Beside a round trip to the server, the real one costs nothing. */
    @Override
    public void firstUse(Slot<Backend> slot) {
        if (slot.heldSince() == clock.recent()) {
            slot.correctHeldSince(System.nanoTime());
        }
        slot.connection().queries().firstUse(queries, name.name(), slot.heldSince());
    }

    @Override
    public void takeBack(Slot<Backend> slot, boolean used) {
        leaks.returned(slot);
        if (!used) {
            slot.release(null, clock.recent());
            return;
        }
        boolean interrupted = holdInterrupt();
        try {
            Backend backend = slot.connection();
            long now = System.nanoTime();
            backend.queries().returned(now);
            boolean brief = now - backend.aliveAt() < BRIEF_NANOS;
            if (!backend.clean(now)) {
                connections.abort(slot, CloseReason.DIRTY);
            } else if (slot.pool().running().limit().waitEvents.claim(!brief, now)) {
                askWaitEvents(slot);
            } else if (brief) {
                slot.offer(now);
            } else {
                slot.release(null, now);
            }
        } catch (SQLException | RuntimeException e) {
            discardBroken(slot, e);
        } catch (Error e) {
            abort(slot);
            throw e;
        } finally {
            restoreInterrupt(interrupted);
        }
    }

    /** On the returning thread. Were that free to borrow again meanwhile, the pool would open one more connection for it. */
    private void askWaitEvents(Slot<Backend> slot) {
        try {
            long askedAt = System.nanoTime();
            var rows = slot.connection().askWaitEvents();
            slot.pool().running().limit().waitEvents.answered(rows, askedAt, System.nanoTime());
        } catch (SQLException | RuntimeException e) {
            if (slot.connection().driver().getQueryExecutor().isClosed()) {
                discardBroken(slot, e);
                return;
            }
            LOG.debug("Tenant \"{}\": the server did not say what its sessions wait for", name, e);
        }
        slot.release(null, System.nanoTime());
    }

    @Override
    public void abort(Slot<Backend> slot) {
        leaks.returned(slot);
        Optional.ofNullable(slot.connectionIfOpen())
                .ifPresent(backend -> backend.queries().returned(System.nanoTime()));
        connections.abort(slot, CloseReason.DIRTY);
    }

    private void discardBroken(Slot<Backend> slot, Exception cause) {
        LOG.warn("Tenant \"{}\": dropping a connection that no longer works: {}", name, cause.getMessage());
        long now = System.nanoTime();
        brokenAt = now;
        slot.discard(CloseReason.BROKEN, now);
    }
}
