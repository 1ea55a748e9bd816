package dev.headroom.jdbc.internal.handle;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A borrow whose reads may run on replicas. It starts with no connection. Each pure read runs by itself, in autocommit, which under READ
 * COMMITTED gives what it would inside the borrower's transaction. The first call that needs more takes a connection to the primary, begins
 * the transaction there, and keeps it to the end.
 *
 * <p>Lending a replica's connection for the whole borrow would be simpler. But then a write, an unlogged table, a replica that falls behind or
 * one that dies would each be the borrower's problem.
 */
public final class MovingConnection implements InvocationHandler {
    final ReadRouter router;
    final Connection face;

    /** Guarded by this. */
    private final List<BorrowedConnection> held = new ArrayList<>();

    /** The statements whose last run was on a replica. */
    final Set<MovingStatement> ranOnReplicas = ConcurrentHashMap.newKeySet();

    private volatile @Nullable BorrowedConnection primary;
    private volatile boolean closed;
    private boolean autoCommit;
    private boolean readOnly;

    /** A read has failed, and with it the transaction. */
    private boolean failed;

    /** Its transactions are known to see one snapshot throughout. */
    private boolean keepsSnapshots;

    /** The one on the primary has taken that. */
    private boolean hasSnapshot;

    private MovingConnection(ReadRouter router, boolean autoCommit, boolean readOnly) {
        this.router = router;
        keepsSnapshots = router.keepsSnapshotsByDefault();
        this.autoCommit = autoCommit;
        this.readOnly = readOnly;
        face = (Connection)
                Proxy.newProxyInstance(Connection.class.getClassLoader(), new Class<?>[] {Connection.class}, this);
    }

    /** The flags are the pool's defaults. */
    public static Connection open(ReadRouter router, boolean autoCommit, boolean readOnly) {
        return new MovingConnection(router, autoCommit, readOnly).face;
    }

    /** The primary's connection behind any that a pool has lent, or null if it has none. */
    public static @Nullable BorrowedConnection primaryOf(Connection lent) {
        return lent instanceof BorrowedConnection plain
                ? plain
                : ((MovingConnection) Proxy.getInvocationHandler(lent)).primary;
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] given) throws Throwable {
        Object[] arguments = given == null ? new Object[0] : given;
        BorrowedConnection real = primary;
        return switch (method.getName()) {
            case "equals" -> proxy == arguments[0];
            case "hashCode", "toString" -> ReflectiveHandle.call(this, method, arguments);
            case "close" -> {
                end().forEach(BorrowedConnection::close);
                yield null;
            }
            case "abort" -> {
                abort((Executor) arguments[0]);
                yield null;
            }
            case "isClosed" -> closed || (real != null && real.isClosed());
            case "isValid" -> !closed && primary().isValid((Integer) arguments[0]);
            case "unwrap" -> ((Class<?>) arguments[0]).isInstance(proxy) ? proxy : onPrimary(method, arguments);
            case "isWrapperFor" -> ((Class<?>) arguments[0]).isInstance(proxy) ? true : onPrimary(method, arguments);
            case "createStatement" ->
                givesPlainResults(arguments, 0) ? statement(method, arguments, null) : onPrimary(method, arguments);
            case "prepareStatement" ->
                arguments[0] instanceof String sql && givesPlainResults(arguments, 1)
                        ? statement(method, arguments, sql)
                        : onPrimary(method, arguments);
            default -> real == null ? withoutConnection(method, arguments) : onPrimary(method, arguments);
        };
    }

    private @Nullable Object onPrimary(Method method, Object[] arguments) throws Throwable {
        String name = method.getName();
        hasSnapshot &= name.startsWith("get") || name.startsWith("is");
        Object result = ReflectiveHandle.call(primary(), method, arguments);
        if (name.equals("setTransactionIsolation")) {
            keepsSnapshots = (Integer) arguments[0] >= Connection.TRANSACTION_REPEATABLE_READ;
        }
        return result;
    }

    private Statement statement(Method factory, Object[] arguments, @Nullable String sql) throws SQLException {
        checkOpen();
        return MovingStatement.create(this, factory, arguments, sql);
    }

    /** The arguments from this index on are none, or a type of result set and its concurrency. */
    private static boolean givesPlainResults(Object[] arguments, int from) {
        return arguments.length == from
                || (arguments.length == from + 2 && arguments[from + 1].equals(ResultSet.CONCUR_READ_ONLY));
    }

    private @Nullable Object withoutConnection(Method method, Object[] arguments) throws Throwable {
        checkOpen();
        String name = method.getName();
        if (name.equals("getAutoCommit") || name.equals("isReadOnly")) {
            return name.equals("getAutoCommit") ? autoCommit : readOnly;
        }
        if (name.equals("setAutoCommit") && !failed) {
            autoCommit = (Boolean) arguments[0];
        } else if (name.equals("setReadOnly") && !failed) {
            readOnly = (Boolean) arguments[0];
        } else if (name.equals("rollback") && arguments.length == 0 && !autoCommit) {
            failed = false;
        } else if (!(name.equals("commit") && !autoCommit && !failed) && !name.endsWith("Warnings")) {
            return onPrimary(method, arguments);
        }
        return null;
    }

    void checkOpen() throws SQLException {
        if (closed) {
            throw BorrowedConnection.returned();
        }
    }

    boolean isClosed() {
        return closed;
    }

    boolean isInTransaction() {
        return !autoCommit;
    }

    /** Null if the statement has to run on the primary. */
    @Nullable
    BorrowedConnection replicaFor(String sql) throws SQLException {
        BorrowedConnection replica = primary != null || failed ? null : router.replicaFor(sql, !autoCommit);
        if (replica != null) {
            hold(replica);
            giveBackAllBut(replica);
        }
        return replica;
    }

    /** A borrow that waited with connections that it does not need would keep others, or itself, from one under database.max_connections. */
    private void giveBackAllBut(@Nullable BorrowedConnection wanted) throws SQLException {
        for (BorrowedConnection replica : heldNow()) {
            if (!replica.equals(wanted) && !isNeeded(replica)) {
                for (MovingStatement statement : ranOnReplicas) {
                    if (statement.ranOn(replica)) {
                        statement.leaveReplica();
                    }
                }
                replica.close();
                synchronized (this) {
                    held.remove(replica);
                }
            }
        }
    }

    private boolean isNeeded(BorrowedConnection replica) throws SQLException {
        for (MovingStatement statement : ranOnReplicas) {
            if (statement.ranOn(replica) && statement.hasOpenResult()) {
                return true;
            }
        }
        return replica.hasLentArray;
    }

    /** Blocks until the statement may run there. */
    void beforePrimary(String sql) throws SQLException {
        boolean reads = router.beforePrimary(sql, hasSnapshot);
        if (!reads) {
            mayChangeTransaction();
        }
        hasSnapshot = keepsSnapshots && !primary().getAutoCommit();
    }

    /** It runs SQL that could end the transaction or set its level. */
    void mayChangeTransaction() {
        keepsSnapshots = false;
        hasSnapshot = false;
    }

    /** A replica has given the error that the primary would have. */
    void readFailed() {
        failed = !autoCommit;
    }

    BorrowedConnection primary() throws SQLException {
        checkOpen();
        BorrowedConnection real = primary;
        if (real == null) {
            giveBackAllBut(null);
            real = hold(router.borrowPrimary());
            primary = real;
            real.setAutoCommit(autoCommit);
            real.setReadOnly(readOnly);
            if (failed) {
                failTransaction(real);
            }
        }
        return real;
    }

    private static void failTransaction(Connection real) {
        try (Statement statement = real.createStatement()) {
            statement.execute("SELECT 1 / 0 AS transaction_failed_on_a_replica");
        } catch (SQLException expected) {
            // The borrower has had the first error, and the next statement meets what follows from it.
        }
    }

    /** Another thread may have closed the borrow during the wait for this connection. */
    private BorrowedConnection hold(BorrowedConnection borrowed) throws SQLException {
        synchronized (this) {
            if (!closed) {
                if (!held.contains(borrowed)) {
                    held.add(borrowed);
                }
                return borrowed;
            }
        }
        borrowed.close();
        throw BorrowedConnection.returned();
    }

    private synchronized List<BorrowedConnection> end() {
        closed = true;
        return heldNow();
    }

    private synchronized List<BorrowedConnection> heldNow() {
        return List.copyOf(held);
    }

    private void abort(@Nullable Executor executor) throws SQLException {
        if (executor == null) {
            throw new SQLException("the executor is null", BorrowedConnection.INVALID_ARGUMENT);
        }
        for (BorrowedConnection each : end()) {
            each.abort(executor);
        }
    }

    @Override
    public String toString() {
        return router + (closed ? " (returned)" : "");
    }
}
