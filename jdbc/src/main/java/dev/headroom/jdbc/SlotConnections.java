package dev.headroom.jdbc;

import dev.headroom.core.admission.CloseReason;
import dev.headroom.core.admission.OpenFailure;
import dev.headroom.core.admission.Pool;
import dev.headroom.core.admission.Slot;
import dev.headroom.core.replicas.Replica;
import dev.headroom.fleet.Fleet;
import dev.headroom.fleet.locator.Locators;
import dev.headroom.fleet.locator.NoServerException;
import dev.headroom.fleet.locator.ReplicaSet;
import dev.headroom.jdbc.internal.session.Address;
import dev.headroom.jdbc.internal.session.Backend;
import dev.headroom.jdbc.internal.session.Failures;
import dev.headroom.jdbc.internal.session.PoolCatalog;
import dev.headroom.jdbc.internal.threads.DriverThreads;
import dev.headroom.sql.catalog.Catalog;
import dev.headroom.sql.catalog.CatalogCache;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGProperty;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens and closes the connections of all pools. Connects have threads of their own, so hung ones hold up no close. */
final class SlotConnections {
    private static final Logger LOG = LoggerFactory.getLogger(SlotConnections.class);

    /** Locators that are being closed may never say where a connection leads. */
    private static final int CONFIRM_SECONDS = 30;

    private final DriverThreads dials = new DriverThreads("connect", 64);
    private final DriverThreads upkeepThreads = new DriverThreads("upkeep", 16);
    private final RemoteAddressCheck addresses = new RemoteAddressCheck();
    final Locators locators = new Locators((host, afresh) -> addresses.lookUp(host.name()));
    private final Map<Slot<Backend>, SlotConnection> connections = new ConcurrentHashMap<>();
    private final Semaphore emptied = new Semaphore(0);
    private @Nullable CatalogCache catalogs;
    private long tickedAt = System.nanoTime();

    /** What has been read of a pool's database. The list of stateless code is the same for all pools. */
    synchronized Catalog catalogOf(PoolConfig config) {
        if (catalogs == null) {
            catalogs = new CatalogCache(config.stateless());
        }
        return catalogs.of(
                List.of(
                        config.address().servers(),
                        String.valueOf(config.address().get(PGProperty.PG_DBNAME))),
                config.readFromReplicas());
    }

    void open(Slot<Backend> slot, PoolConfig config, PoolCatalog poolCatalog, @Nullable Fleet fleet) {
        SlotConnection connection = new SlotConnection(slot, config.address());
        connections.put(slot, connection);
        dials.run(() -> dial(slot, connection, config, poolCatalog, fleet));
    }

    private void dial(
            Slot<Backend> slot,
            SlotConnection connection,
            PoolConfig config,
            PoolCatalog poolCatalog,
            @Nullable Fleet fleet) {
        Address login;
        try {
            login = config.login();
        } catch (IOException | SQLException | RuntimeException | Error e) {
            // Whatever keeps the secrets may be back in a moment.
            fail(slot, OpenFailure.UNREACHABLE, new SQLException("the credentials could not be had", "08001", e));
            return;
        }
        try {
            Replica replica = TenantPool.of(slot.pool()).name.replica();
            Address chosen = replica != null
                    ? connection.backendSocket.aimAt(replica.server, login)
                    : login.needsLocator() ? connection.locate(locators, login) : login;
            Backend backend = Backend.open(
                    fleet == null ? chosen : chosen.withSettings(Fleet.KEEPALIVES),
                    connection.backendSocket,
                    config.defaults(),
                    poolCatalog);
            if (fleet != null) {
                fleet.uses(backend.driver().getQueryExecutor().getUser());
                fleet.usesDatabase(backend.driver().getQueryExecutor().getDatabase());
            }
            if (replica != null ? !leadsTo(replica, backend, config) : !connection.suits(backend)) {
                backend.close(false, dials::run);
                throw new SQLException(chosen + " is no longer the server that is wanted", "08001");
            }
            if (connection.opened(backend)) {
                slot.opened(backend, System.nanoTime());
            } else {
                hangUp(slot, connection, backend);
            }
        } catch (NoServerException e) {
            fail(
                    slot,
                    kindAfter(e.kind(), config, login, e),
                    e.getCause() instanceof SQLException refusal
                            ? refusal
                            : new SQLException(e.getMessage(), "08001", e.getCause()));
        } catch (SQLException e) {
            OpenFailure kind = Failures.kindOf(e);
            if (kind == OpenFailure.UNREACHABLE) {
                connection.recheck();
            }
            fail(slot, kindAfter(kind, config, login, e), e);
        } catch (RuntimeException | Error e) {
            fail(slot, OpenFailure.REJECTED, new SQLException("the driver failed: " + e, "08001", e));
        }
    }

    /** Whether a new connection has reached the standby whose position is watched, and finds the primary's settings there. */
    private boolean leadsTo(Replica replica, Backend backend, PoolConfig config) throws SQLException {
        ReplicaSet replicas = locators.replicasOf(config.address().servers());
        if (replicas == null) {
            return false;
        }
        try {
            CompletableFuture<Boolean> same = new CompletableFuture<>();
            replicas.confirm(replica, backend.identify(), () -> new ReplicaPools.PoolLogin(config), same::complete);
            return same.completeOnTimeout(false, CONFIRM_SECONDS, TimeUnit.SECONDS)
                    .join();
        } catch (SQLException e) {
            backend.close(false, dials::run);
            throw e;
        }
    }

    /** Borrowers go on waiting if the next connect will have another password. */
    private static OpenFailure kindAfter(OpenFailure kind, PoolConfig config, Address login, Exception failure) {
        return FetchedLogin.hasReplaced(config.credentials(), login, failure) ? OpenFailure.UNREACHABLE : kind;
    }

    private void fail(Slot<Backend> slot, OpenFailure kind, SQLException cause) {
        LOG.debug("Tenant \"{}\": a connect failed", slot.pool().name(), cause);
        slot.failed(kind, cause, System.nanoTime());
        forget(slot);
    }

    void close(Slot<Backend> slot, CloseReason reason) {
        SlotConnection connection = connections.get(slot);
        if (connection == null) {
            return;
        }
        LOG.debug("Tenant \"{}\": closing a connection: {}", slot.pool().name(), reason);
        if (reason == CloseReason.BROKEN) {
            addresses.doubtNames();
        }
        Backend backend = connection.startClosing();
        if (backend == null) {
            connection.giveUp();
        } else {
            upkeepThreads.run(() -> hangUp(slot, connection, backend));
        }
    }

    private void hangUp(Slot<Backend> slot, SlotConnection connection, Backend backend) {
        try {
            connection.close(backend, dials::run);
        } finally {
            slot.gone(System.nanoTime());
            forget(slot);
        }
    }

    private void forget(Slot<Backend> slot) {
        SlotConnection connection = connections.remove(slot);
        if (connection != null) {
            connection.release();
        }
        if (connections.isEmpty() && emptied.availablePermits() == 0) {
            emptied.release();
        }
    }

    /** Closes a connection on which a statement may be running. */
    void abort(Slot<Backend> slot, CloseReason reason) {
        SlotConnection connection = connections.get(slot);
        if (connection != null) {
            connection.inUse = true;
        }
        slot.discard(reason, System.nanoTime());
    }

    void tick(long now) {
        if (now - tickedAt >= Locators.TICK.toNanos()) {
            tickedAt = now;
            locators.tick();
        }
    }

    /** Looks after the connections whose server may have moved or vanished. */
    void review(long now) {
        connections.values().forEach(connection -> connection.doubtIfSlow(now));
        addresses.review(connections.values(), now);
    }

    /** Drops an idle connection whose server would not answer a goodbye. */
    void cut(Slot<Backend> slot) {
        SlotConnection connection = connections.get(slot);
        if (connection != null) {
            connection.cut();
        }
        slot.discard(CloseReason.BROKEN, System.nanoTime());
    }

    /** Whoever is using one of these connections of the pool gets an error. One that is not open has the process id 0. */
    void cutEach(Pool<Backend> pool, IntPredicate pids) {
        connections.forEach((slot, connection) -> {
            Backend backend = slot.connectionIfOpen();
            if (slot.pool().equals(pool)
                    && pids.test(backend == null ? 0 : backend.driver().getBackendPID())) {
                connection.cut();
            }
        });
    }

    void runInBackground(Runnable chore) {
        upkeepThreads.run(chore);
    }

    /** Admission has been closed, so all that is not closing already is borrowed. */
    void drain(Duration grace, Duration patience) {
        if (!awaitNone(grace)) {
            LOG.warn("Cutting off {} connections that were not returned within jdbc.close_timeout", connections.size());
            connections.keySet().forEach(slot -> abort(slot, CloseReason.SHUTDOWN));
            if (!awaitNone(patience)) {
                connections.values().forEach(connection -> connection.backendSocket.cut());
            }
        }
        locators.close();
        addresses.close();
        dials.close();
        upkeepThreads.close();
    }

    private boolean awaitNone(Duration timeout) {
        long deadline = System.nanoTime() + timeout.toNanos();
        try {
            while (!connections.isEmpty()) {
                if (!emptied.tryAcquire(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)) {
                    return false;
                }
            }
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
