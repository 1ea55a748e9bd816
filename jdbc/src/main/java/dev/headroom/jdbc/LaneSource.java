package dev.headroom.jdbc;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.Pool;
import dev.headroom.core.admission.Slot;
import dev.headroom.core.running.RunRecord;
import dev.headroom.core.running.RunTicket;
import dev.headroom.core.running.Work;
import dev.headroom.fleet.locator.ReplicaSet;
import dev.headroom.jdbc.internal.handle.BorrowedConnection;
import dev.headroom.jdbc.internal.handle.Lender;
import dev.headroom.jdbc.internal.handle.MovingConnection;
import dev.headroom.jdbc.internal.session.Backend;
import dev.headroom.jdbc.internal.session.Failures;
import dev.headroom.jdbc.internal.threads.Clock;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGProperty;

/** Borrowing. Two sources for the same lane of the same tenant are equal, which transaction managers go by. */
final class LaneSource implements LaneDataSource, Lender {
    /** A borrow comes before its first statement is known. */
    private static final RunRecord ANY_STATEMENT = new RunRecord();

    /** The affinity of those that take turns at the running limit. They so share the few connections whose processes are warm. */
    private static final int NO_THREAD = 0;

    private final Pools pools;
    private final Clock clock;
    private final PoolName name;
    private final Lane lane;

    /** Null unless reads may go to replicas. */
    private final @Nullable ReplicaPools replicaPools;

    /** The tenant's pool when it was last looked up. One that has been unloaded since lends nothing. */
    private volatile @Nullable Pool<Backend> lastPool;

    private volatile int loginTimeout;

    LaneSource(Pools pools, PoolName name, Lane lane) {
        this.pools = pools;
        this.clock = pools.clock;
        this.name = name;
        this.lane = lane;
        replicaPools = name.kind() == PoolName.Kind.PLATFORM ? null : pools.replicas;
    }

    @Override
    public Connection getConnection() throws SQLException {
        Connection moving = replicaPools != null && lane == Lane.READ ? borrowMoving(replicaPools) : null;
        return moving != null ? moving : borrow();
    }

    /** Null where no replica can be of use, and while the tenant has yet to show that it exists. */
    private @Nullable Connection borrowMoving(ReplicaPools onReplicas) {
        Pool<Backend> pool = pools.loaded(name);
        ReplicaSet replicas = pool == null || pool.isProvisional()
                ? null
                : TenantPool.of(pool).replicas();
        if (pool == null || replicas == null || !replicas.isWatching()) {
            return null;
        }
        PoolConfig config = TenantPool.of(pool).config();
        return MovingConnection.open(
                new ReplicaBorrow(this, onReplicas, replicas, pool),
                config.defaults().autoCommit(),
                config.defaults().readOnly()
                        || Boolean.parseBoolean(config.address().get(PGProperty.READ_ONLY)));
    }

    /** On the primary. */
    BorrowedConnection borrow() throws SQLException {
        if (replicaPools != null) {
            replicaPools.catchUp();
        }
        Pool<Backend> pool = lastPool;
        if (pool == null || !pool.isLoaded()) {
            pool = pools.loaded(name);
            if (pool == null) {
                return borrowSlowly(null, null);
            }
            lastPool = pool;
        }
        RunTicket ticket = lane == Lane.WRITE ? pool.running().ticketFor(Work.BLOCKING_WRITE, ANY_STATEMENT) : null;
        long now = clock.recent();
        Slot<Backend> slot = ticket == null || ticket.tryAdmit(System.nanoTime())
                ? pool.tryAcquire(lane, TenantPool.KEY, affinity(), null, now)
                : null;
        return slot != null && TenantPool.of(slot.pool()).isTrusted(slot.connection(), now)
                ? lend(slot, ticket)
                : borrowSlowly(slot, ticket);
    }

    private BorrowedConnection lend(Slot<Backend> slot, @Nullable RunTicket ticket) {
        TenantPool tenant = TenantPool.of(slot.pool());
        tenant.lend(slot);
        return new BorrowedConnection(slot, slot.connection(), tenant, this, ticket);
    }

    private BorrowedConnection borrowSlowly(@Nullable Slot<Backend> unchecked, @Nullable RunTicket ticket)
            throws SQLException {
        try {
            return lend(await(unchecked, ticket), ticket);
        } catch (SQLException | RuntimeException | Error e) {
            if (ticket != null) {
                ticket.end(System.nanoTime());
            }
            throw e;
        }
    }

    @Override
    public Lane lane() {
        return lane;
    }

    @Override
    public Slot<Backend> borrowForSlowRead(RunTicket ticket) throws SQLException {
        Slot<Backend> slot = await(null, ticket);
        TenantPool.of(slot.pool()).lend(slot);
        return slot;
    }

    /** A thread that borrows again gets the connection that it had, without touching memory that others write. */
    @SuppressWarnings("deprecation") // Its successor needs Java 19.
    static int affinity() {
        return (int) Thread.currentThread().getId();
    }

    /** Loading, waiting, connecting and validating share one deadline. */
    private Slot<Backend> await(@Nullable Slot<Backend> unchecked, @Nullable RunTicket ticket) throws SQLException {
        long start = System.nanoTime();
        Slot<Backend> slot = unchecked;
        for (long now = start; ; now = System.nanoTime()) {
            Pool<Backend> pool = slot != null ? slot.pool() : pools.load(name);
            TenantPool tenant = TenantPool.of(pool);
            long deadline = start
                    + (loginTimeout > 0
                            ? TimeUnit.SECONDS.toNanos(loginTimeout)
                            : tenant.config().acquireNanos());
            if (slot == null) {
                ParkedWaiter waiter = new ParkedWaiter(lane, ticket != null ? NO_THREAD : affinity(), deadline, ticket);
                if (!pool.enqueue(waiter, now)) {
                    continue;
                }
                try {
                    slot = pools.await(waiter, pool, name);
                } catch (SQLException refusal) {
                    pools.queries.refused(name.name(), System.nanoTime() - start);
                    throw refusal;
                }
            }
            Backend backend = slot.connection();
            if (tenant.isTrusted(backend, clock.recent()) || tenant.validate(slot, deadline - System.nanoTime())) {
                backend.queries().waited(System.nanoTime() - start, slot.heldSince());
                return slot;
            }
            if (System.nanoTime() - deadline >= 0) {
                throw new DatabaseUnavailableException("tenant \"" + name + "\": its connections do not answer", null);
            }
            slot = null;
        }
    }

    @Override
    public <T extends @Nullable Object> List<T> query(String sql, Row.Mapper<T> mapper, @Nullable Object... parameters)
            throws SQLException {
        List<Row> rows = fetch(sql, parameters, null);
        List<T> mapped = new ArrayList<>(rows.size());
        for (Row row : rows) {
            mapped.add(mapper.map(row));
        }
        return mapped;
    }

    /** A read with no effect that meets a dead connection gets one more. */
    private List<Row> fetch(String sql, @Nullable Object[] parameters, @Nullable SQLException lost)
            throws SQLException {
        SQLException failure;
        try (Connection connection = lost == null ? getConnection() : borrow()) {
            if (lost != null && !((BorrowedConnection) connection).isSafeToRepeat(sql)) {
                throw lost;
            }
            long start = System.nanoTime();
            try (PreparedStatement statement = connection.prepareStatement(sql)) {
                for (int i = 0; i < parameters.length; i++) {
                    statement.setObject(i + 1, parameters[i]);
                }
                List<Row> rows = DetachedRow.copyOf(statement.executeQuery());
                if (!connection.getAutoCommit()) {
                    connection.commit();
                }
                return rows;
            } catch (SQLException e) {
                BorrowedConnection onPrimary = MovingConnection.primaryOf(connection);
                if (lost != null
                        || onPrimary == null
                        || !Failures.isAccident(e, System.nanoTime() - start)
                        || !onPrimary.isPureRead(sql)) {
                    throw e;
                }
                failure = e;
            }
        }
        return fetch(sql, parameters, failure);
    }

    @Override
    public Connection getConnection(String user, String password) throws SQLException {
        throw new SQLFeatureNotSupportedException("a pool has one login; give a tenant its own with a resolver");
    }

    /** Takes the place of {@code database.acquire_timeout} for this object, unless it is 0. */
    @Override
    public void setLoginTimeout(int seconds) {
        loginTimeout = seconds;
    }

    @Override
    public int getLoginTimeout() {
        return loginTimeout;
    }

    @Override
    public @Nullable PrintWriter getLogWriter() {
        return null;
    }

    @Override
    public void setLogWriter(@Nullable PrintWriter out) throws SQLException {
        if (out != null) {
            throw logsToSlf4j();
        }
    }

    @Override
    public Logger getParentLogger() throws SQLFeatureNotSupportedException {
        throw logsToSlf4j();
    }

    private static SQLFeatureNotSupportedException logsToSlf4j() {
        return new SQLFeatureNotSupportedException("Headroom logs through SLF4J");
    }

    @Override
    public <T> T unwrap(Class<T> type) throws SQLException {
        if (!isWrapperFor(type)) {
            throw new SQLException("it does not wrap a " + type.getName(), "0A000");
        }
        return type.cast(this);
    }

    @Override
    public boolean isWrapperFor(Class<?> type) {
        return type.isInstance(this);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof LaneSource that && pools == that.pools && name.equals(that.name) && lane == that.lane;
    }

    @Override
    public int hashCode() {
        return 31 * name.hashCode() + lane.hashCode();
    }

    @Override
    public String toString() {
        return (lane == Lane.READ ? "reads" : "writes") + " of tenant \"" + name + "\"";
    }
}
