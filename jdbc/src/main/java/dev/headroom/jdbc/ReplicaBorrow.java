package dev.headroom.jdbc;

import static java.util.Objects.requireNonNull;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.Pool;
import dev.headroom.core.admission.Slot;
import dev.headroom.core.replicas.Read;
import dev.headroom.core.replicas.ReadRule;
import dev.headroom.core.replicas.ReadRule.Level;
import dev.headroom.core.replicas.Replica;
import dev.headroom.core.replicas.StandbyErrors;
import dev.headroom.core.running.RunTicket;
import dev.headroom.core.settings.JdbcSettings.Isolation;
import dev.headroom.fleet.locator.ReplicaSet;
import dev.headroom.jdbc.internal.handle.BorrowedConnection;
import dev.headroom.jdbc.internal.handle.Lender;
import dev.headroom.jdbc.internal.handle.ReadRouter;
import dev.headroom.jdbc.internal.session.Backend;
import dev.headroom.jdbc.internal.session.PoolCatalog.Forecast;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Chooses the server for each statement of one borrow from {@code reads()}, and borrows there. */
final class ReplicaBorrow implements ReadRouter, Lender {
    private record Held(BorrowedConnection connection, boolean readCommitted) {}

    private final LaneSource source;
    private final ReplicaPools pools;
    private final ReplicaSet replicas;
    private final Pool<Backend> primary;
    private final TenantPool tenant;

    /** The choice among replicas looks at it from other threads. */
    private final Map<Replica, Held> held = new ConcurrentHashMap<>();

    private @Nullable Read read;
    private @Nullable Replica chosen;

    /** The current statement has had its wait for the primary. */
    private boolean mayGoToPrimary;

    ReplicaBorrow(LaneSource source, ReplicaPools pools, ReplicaSet replicas, Pool<Backend> primary) {
        this.source = source;
        this.pools = pools;
        this.replicas = replicas;
        this.primary = primary;
        tenant = TenantPool.of(primary);
    }

    @Override
    public @Nullable BorrowedConnection replicaFor(String sql, boolean inTransaction) {
        Forecast statement = tenant.catalog().forecast(sql, inTransaction, System.nanoTime());
        if (!statement.movable()
                || !replicas.equals(tenant.replicas())
                || !ReadRule.mayMove(
                        inTransaction, level(), tenant.wasConnected || ReplicaPools.isConnected(primary.stats()))) {
            return null;
        }
        held.values().removeIf(given -> given.connection.isOver());
        Read moving = new Read(
                statement.slow(),
                ruleFor(statement).staleNanos(),
                primary,
                replica -> held.containsKey(replica) ? null : pools.loaded(tenant.name, replica),
                chosen != null && held.containsKey(chosen) ? chosen : null);
        CompletableFuture<Optional<Replica>> choice = new CompletableFuture<>();
        replicas.route(moving, replica -> choice.complete(Optional.ofNullable(replica)));
        Replica replica = choice.join().orElse(null);
        read = moving;
        chosen = replica;
        if (replica == null && moving.staleNanos() == 0) {
            pools.caughtUp(replicas);
        }
        Held connection = replica == null ? null : holdOn(replica);
        mayGoToPrimary = replica == null;
        return connection != null && (!inTransaction || connection.readCommitted) ? connection.connection : null;
    }

    private ReadRule ruleFor(Forecast statement) {
        return ReadRule.of(
                statement.reads(), statement.staleMillis(), tenant.config().maxStaleness());
    }

    private Level level() {
        Isolation level = tenant.config().defaults().isolation();
        if (level == Isolation.SERIALIZABLE) {
            return Level.SERIALIZABLE;
        }
        return (level == null ? replicas.isReadCommitted() : level == Isolation.READ_COMMITTED)
                ? Level.READ_COMMITTED
                : Level.OTHER;
    }

    private @Nullable Held holdOn(Replica replica) {
        Held known = held.get(replica);
        if (known != null) {
            return known;
        }
        try {
            Slot<Backend> slot = borrow(null);
            BorrowedConnection connection =
                    new BorrowedConnection(slot, slot.connection(), TenantPool.of(slot.pool()), this, null);
            try {
                connection.setAutoCommit(true);
            } catch (SQLException e) {
                connection.close();
                throw e;
            }
            Held made = new Held(connection, slot.connection().isReadCommitted());
            held.put(replica, made);
            return made;
        } catch (SQLException none) {
            return null;
        }
    }

    @Override
    public Lane lane() {
        return Lane.READ;
    }

    @Override
    public Slot<Backend> borrowForSlowRead(RunTicket ticket) throws SQLException {
        return borrow(ticket);
    }

    /** From the pool on the replica that has been chosen. */
    private Slot<Backend> borrow(@Nullable RunTicket ticket) throws SQLException {
        Replica replica = requireNonNull(chosen);
        Pool<Backend> pool = pools.load(tenant, replica);
        TenantPool lender = TenantPool.of(pool);
        long now = System.nanoTime();
        long deadline = now + tenant.config().acquireNanos();
        long patience = requireNonNull(read).queuePatience(deadline - now);
        Slot<Backend> slot =
                ticket == null ? pool.tryAcquire(Lane.READ, TenantPool.KEY, LaneSource.affinity(), null, now) : null;
        if (slot == null) {
            ParkedWaiter waiter = new ParkedWaiter(Lane.READ, LaneSource.affinity(), deadline, ticket);
            slot = pool.enqueue(waiter, now) ? waiter.awaitAtMost(pool, patience) : null;
        }
        if (slot == null) {
            replica.gaveNoConnection(pool, primary, System.nanoTime());
        } else if (lender.isTrusted(slot.connection(), System.nanoTime()) || lender.validate(slot, patience)) {
            lender.lend(slot);
            return slot;
        }
        throw new DatabaseUnavailableException("tenant \"" + lender.name + "\" has no connection to give", null);
    }

    @Override
    public void answered() {
        mayGoToPrimary = false;
        replicas.answered(chosen);
        pools.readOnReplica(replicas);
    }

    @Override
    public void failed(String sql, @Nullable String sqlState) {
        if (StandbyErrors.isLikelyAgain(sqlState, requireNonNull(read))) {
            keepOnPrimary(sql);
        }
    }

    @Override
    public void keepOnPrimary(String sql) {
        tenant.catalog().failedOnReplica(sql, System.nanoTime());
    }

    @Override
    public boolean beforePrimary(String sql, boolean hasSnapshot) {
        ReadRule rule = ruleFor(tenant.catalog().forecast(sql, false, System.nanoTime()));
        if (!mayGoToPrimary && rule.waitsOnPrimary(hasSnapshot)) {
            pools.awaitPrimary(replicas);
        }
        if (rule.readsData()) {
            replicas.answered(null);
        }
        mayGoToPrimary = false;
        return rule.readsData();
    }

    @Override
    public boolean keepsSnapshotsByDefault() {
        Isolation level = tenant.config().defaults().isolation();
        return level == Isolation.REPEATABLE_READ || level == Isolation.SERIALIZABLE;
    }

    @Override
    public BorrowedConnection borrowPrimary() throws SQLException {
        return source.borrow();
    }

    @Override
    public String toString() {
        return "connection of tenant \"" + tenant.name + "\"";
    }
}
