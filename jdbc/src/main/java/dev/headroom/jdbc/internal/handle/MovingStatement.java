package dev.headroom.jdbc.internal.handle;

import static java.util.Objects.requireNonNull;

import dev.headroom.core.replicas.StandbyErrors;
import dev.headroom.sql.Moments;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.SocketTimeoutException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.Oid;
import org.postgresql.jdbc.PgResultSet;
import org.postgresql.util.PSQLException;

/** A statement of a {@link MovingConnection}. The driver's own is made for each run on a replica, or once on the primary. */
final class MovingStatement implements InvocationHandler {
    private static final Set<String> ABOUT_RESULTS =
            Set.of("getResultSet", "getMoreResults", "getUpdateCount", "getLargeUpdateCount");

    private final MovingConnection connection;
    private final Method factory;
    private final Object[] factoryArguments;

    /** Null for a plain statement. */
    private final @Nullable String prepared;

    private final RecordedCalls recorded = new RecordedCalls();
    private final Statement face;

    /** The latest to have been made. Another thread may cancel it. */
    private volatile @Nullable Statement target;

    /** The one that has the results of its last run, if that was on a replica. It stays until the next run, also after a move. */
    private volatile @Nullable BorrowedStatement<?> onReplica;

    /** A result may be open that the driver's statement no longer shows. */
    private boolean keepsResult;

    private boolean onPrimary;
    private volatile boolean cancelled;
    private volatile boolean closed;

    private MovingStatement(
            MovingConnection connection, Method factory, Object[] arguments, @Nullable String prepared) {
        this.connection = connection;
        this.factory = factory;
        this.prepared = prepared;
        factoryArguments = arguments;
        face = (Statement) Proxy.newProxyInstance(
                Statement.class.getClassLoader(), new Class<?>[] {factory.getReturnType()}, this);
    }

    /** Takes the call of the connection that would make the driver's. */
    static Statement create(MovingConnection connection, Method factory, Object[] arguments, @Nullable String sql) {
        return new MovingStatement(connection, factory, arguments, sql).face;
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] given) throws Throwable {
        Object[] arguments = given == null ? new Object[0] : given;
        Statement real = target;
        String name = method.getName();
        if (method.getDeclaringClass() == Object.class) {
            return name.equals("equals") ? proxy == arguments[0] : ReflectiveHandle.call(this, method, arguments);
        }
        if (name.equals("isClosed")) {
            return isClosed();
        }
        if (name.equals("close") || name.equals("cancel")) {
            closed = closed || name.equals("close");
            cancelled = true;
            if (closed) {
                leaveReplica();
            }
            return real == null ? null : ReflectiveHandle.call(real, method, arguments);
        }
        connection.checkOpen();
        if (isClosed()) {
            throw new SQLException("the statement has been closed", "55000");
        }
        if (name.equals("getConnection")) {
            return connection.face;
        }
        if ((name.equals("unwrap") || name.equals("isWrapperFor")) && ((Class<?>) arguments[0]).isInstance(proxy)) {
            return name.equals("unwrap") ? proxy : true;
        }
        Statement withResults = onReplica;
        if (withResults != null && ABOUT_RESULTS.contains(name)) {
            keepsResult |= arguments.length > 0;
            return ReflectiveHandle.call(withResults, method, arguments);
        }
        if (name.startsWith("execute")) {
            leaveReplica();
        }
        if ((name.equals("executeQuery") || name.equals("execute"))
                && arguments.length == (prepared == null ? 1 : 0)
                && (prepared != null ? prepared : arguments[0]) instanceof String sql) {
            return run(sql, method, arguments);
        }
        if (name.startsWith("execute")) {
            connection.mayChangeTransaction();
        }
        return onPrimary
                ? ReflectiveHandle.call(requireNonNull(real), method, arguments)
                : offPrimary(method, arguments);
    }

    private boolean isClosed() throws SQLException {
        Statement real = target;
        Statement withResults = onReplica;
        return closed
                || connection.isClosed()
                || (real != null && real.isClosed())
                || (withResults != null && withResults.isClosed());
    }

    private @Nullable Object offPrimary(Method method, Object[] arguments) throws Throwable {
        String name = method.getName();
        Statement real = target;
        boolean asks = name.startsWith("get") || name.startsWith("is");
        if (recorded.record(method, arguments) || name.endsWith("Warnings") || (asks && real != null)) {
            return real == null ? null : ReflectiveHandle.call(real, method, arguments);
        }
        Object known = name.startsWith("get") ? recorded.valueOf("s" + name.substring(1)) : null;
        return known != null ? known : ReflectiveHandle.call(toPrimary(), method, arguments);
    }

    private @Nullable Object run(String sql, Method method, Object[] arguments) throws Throwable {
        cancelled = false;
        BorrowedConnection replica = onPrimary || needsTransaction(sql) ? null : connection.replicaFor(sql);
        if (replica != null) {
            try {
                BorrowedStatement<?> there = makeOn(replica);
                onReplica = there;
                connection.ranOnReplicas.add(this);
                boolean cursor = usesCursor(there.getFetchSize());
                failIfCancelled();
                Object result = cursor ? null : ReflectiveHandle.call(there, method, arguments);
                if (cursor || refersToLargeObjects(there)) {
                    connection.router.keepOnPrimary(sql);
                } else if (replica.suitedReplica()) {
                    connection.router.answered();
                    return result;
                }
            } catch (SQLException e) {
                if (isFinal(e)) {
                    throw e;
                }
                connection.router.failed(sql, e.getSQLState());
            }
            dropRun();
        }
        connection.beforePrimary(sql);
        Statement there = toPrimary();
        failIfCancelled();
        return ReflectiveHandle.call(there, method, arguments);
    }

    /** The driver ignores a cancel that comes before it is asked to run the statement. */
    private void failIfCancelled() throws SQLException {
        if (cancelled) {
            throw new SQLException("the statement was cancelled while it waited for a server", "57014");
        }
    }

    private boolean needsTransaction(String sql) {
        return connection.isInTransaction()
                && ((recorded.valueOf("setFetchSize") instanceof Integer rows && usesCursor(rows))
                        || Moments.areNamedIn(sql)
                        || recorded.mayNameTheMoment());
    }

    private boolean usesCursor(int fetchSize) {
        return fetchSize > 0 && connection.isInTransaction();
    }

    /** The driver reads those when they are asked for, and only inside a transaction. */
    private boolean refersToLargeObjects(Statement ran) throws SQLException {
        ResultSet rows = connection.isInTransaction() ? ran.getResultSet() : null;
        if (rows != null) {
            PgResultSet drivers = BorrowedConnection.driverResultSet(rows);
            for (int column = drivers.getMetaData().getColumnCount(); column > 0; column--) {
                if (drivers.getColumnOID(column) == Oid.OID) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Whether the borrower is to get a replica's error. */
    private boolean isFinal(SQLException error) {
        boolean isFinal = cancelled
                || connection.isClosed()
                || error.getCause() instanceof SocketTimeoutException
                || !StandbyErrors.callsForPrimary(error.getSQLState());
        if (isFinal && error instanceof PSQLException drivers && drivers.getServerErrorMessage() != null) {
            connection.readFailed();
        }
        return isFinal;
    }

    private Statement toPrimary() throws Throwable {
        if (!onPrimary) {
            makeOn(connection.primary());
            onPrimary = true;
        }
        return requireNonNull(target);
    }

    private BorrowedStatement<?> makeOn(BorrowedConnection borrowed) throws Throwable {
        BorrowedStatement<?> made =
                (BorrowedStatement<?>) requireNonNull(ReflectiveHandle.call(borrowed, factory, factoryArguments));
        made.standIn = face;
        recorded.replayOn(made);
        target = made;
        return made;
    }

    boolean ranOn(BorrowedConnection replica) {
        BorrowedStatement<?> there = onReplica;
        return there != null && there.borrow.equals(replica);
    }

    boolean hasOpenResult() throws SQLException {
        Statement there = onReplica;
        if (there == null || there.isClosed()) {
            return false;
        }
        ResultSet rows = there.getResultSet();
        return keepsResult || (rows != null && !rows.isClosed());
    }

    /** Closes the results of its last run there. The driver may have closed the statement on their completion. */
    void leaveReplica() throws SQLException {
        Statement there = onReplica;
        if (there != null && there.isClosed()) {
            closed = true;
        }
        dropRun();
    }

    private void dropRun() throws SQLException {
        Statement there = onReplica;
        if (there != null) {
            onReplica = null;
            keepsResult = false;
            target = onPrimary ? target : null;
            connection.ranOnReplicas.remove(this);
            there.close();
        }
    }

    @Override
    public String toString() {
        Statement real = target;
        return real != null ? real.toString() : "statement of " + connection;
    }
}
