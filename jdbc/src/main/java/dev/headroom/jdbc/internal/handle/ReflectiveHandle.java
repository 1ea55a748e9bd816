package dev.headroom.jdbc.internal.handle;

import dev.headroom.sql.Cleanup;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Reader;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Wrapper;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;
import org.postgresql.copy.CopyOperation;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.QueryExecutor;
import org.postgresql.core.TypeInfo;
import org.postgresql.largeobject.LargeObjectManager;

/**
 * Stands in for the driver's less busy objects, and for those that {@code unwrap} gives: metadata, large objects, the
 * driver's own interfaces and the copy API. Reflection is cheap beside what these do.
 *
 * <p>What cannot be guarded, such as one of the driver's classes, is handed out as it is. The connection is then closed
 * when the borrow ends, so that even this reaches nobody else.
 */
final class ReflectiveHandle implements InvocationHandler {
    private static final Set<String> TAKE_SQL = Set.of("startCopy", "execSQLQuery", "execSQLUpdate");

    /** Calls of the driver's own interfaces, other than getters, that leave nothing behind. */
    private static final Set<String> HARMLESS = Set.of(
            "addDataType",
            "binaryTransferSend",
            "cancelQuery",
            "createArrayOf",
            "encodeString",
            "escapeIdentifier",
            "escapeLiteral",
            "escapeString",
            "createFastpathParameters",
            "haveMinimumServerVersion");

    private static final ClassValue<Class<?>[]> INTERFACES = new ClassValue<>() {
        @Override
        protected Class<?>[] computeValue(Class<?> type) {
            Set<Class<?>> interfaces = new LinkedHashSet<>();
            for (Class<?> each = type; each != null; each = each.getSuperclass()) {
                interfaces.addAll(List.of(each.getInterfaces()));
            }
            return interfaces.toArray(Class<?>[]::new);
        }
    };

    private final Object target;
    private final BorrowedConnection borrow;

    /** If there is one, it takes the calls of JDBC's own interfaces. */
    private final @Nullable Handle<?> handle;

    private ReflectiveHandle(Object target, BorrowedConnection borrow, @Nullable Handle<?> handle) {
        this.target = target;
        this.borrow = borrow;
        this.handle = handle;
    }

    /** What a borrower gets in place of a value that the driver returned. */
    static Object wrap(Object value, BorrowedConnection borrow, @Nullable Statement owner) {
        if (value instanceof String || value instanceof Number) {
            return value;
        } else if (value instanceof ResultSet rows) {
            return new BorrowedResultSet(borrow, rows, owner);
        } else if (value instanceof ResultSetMetaData columns) {
            return new BorrowedColumns(borrow, columns);
        } else if (value instanceof Connection) {
            return borrow;
        } else if (value instanceof Array array) {
            return BorrowedArray.copied(borrow, array);
        } else if (value instanceof InputStream || value instanceof OutputStream || value instanceof Reader) {
            return Streams.guard(value, borrow);
        }
        boolean holdsConnection = value instanceof Wrapper
                || value instanceof Blob
                || value instanceof Clob
                || value instanceof CopyOperation
                || value instanceof QueryExecutor
                || value instanceof TypeInfo;
        return holdsConnection ? guard(value, borrow, null) : value;
    }

    static <T> T unwrap(Object target, Class<T> type, BorrowedConnection borrow, @Nullable Handle<?> handle)
            throws SQLException {
        if (!type.isInstance(target)) {
            throw new SQLException("it does not wrap a " + type.getName(), "0A000");
        }
        if (type.isInterface()) {
            return type.cast(guard(target, borrow, handle));
        }
        borrow.needs(Cleanup.RECONNECT);
        return type.cast(target);
    }

    private static Object guard(Object target, BorrowedConnection borrow, @Nullable Handle<?> handle) {
        Class<?> type = target.getClass();
        return Proxy.newProxyInstance(
                type.getClassLoader(), INTERFACES.get(type), new ReflectiveHandle(target, borrow, handle));
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] given) throws Throwable {
        Object[] arguments = given == null ? new Object[0] : given;
        if (method.getDeclaringClass() == Object.class) {
            return method.getName().equals("equals") ? proxy == arguments[0] : call(this, method, arguments);
        }
        if (handle != null && method.getDeclaringClass().isInstance(handle)) {
            return call(handle, method, arguments);
        }
        borrow.enter();
        try {
            return borrow.isOver() ? afterBorrow(method) : callDriver(proxy, method, arguments);
        } finally {
            borrow.leave();
        }
    }

    private @Nullable Object callDriver(Object proxy, Method method, Object[] arguments) throws Throwable {
        String name = method.getName();
        if (name.equals("unwrap")) {
            return unwrap(target, (Class<?>) arguments[0], borrow, handle);
        }
        if (proxy instanceof BaseConnection guarded && name.matches("get(Copy|LargeObject|Fastpath)API")) {
            return apiOver(guarded, name);
        }
        noteEffects(method, arguments);
        Object result;
        try {
            result = call(
                    target,
                    method,
                    Arrays.stream(arguments).map(Handle::toDriver).toArray());
        } catch (SQLException e) {
            borrow.erred(null);
            throw e;
        }
        if (result instanceof CopyOperation copy) {
            borrow.openResources().copying(copy);
        }
        return result == null ? null : wrap(result, borrow, null);
    }

    /** These are classes, but reach the connection only through the interface that they are built on. */
    @SuppressWarnings("deprecation") // Large objects still use the fast path.
    private Object apiOver(BaseConnection guarded, String getter) throws SQLException {
        if (getter.equals("getCopyAPI")) {
            return new CopyManager(guarded);
        }
        if (getter.equals("getLargeObjectAPI")) {
            return new LargeObjectManager(guarded);
        }
        return new org.postgresql.fastpath.Fastpath(guarded);
    }

    /** Notes what a call of the driver's own interfaces may do to the session. */
    private void noteEffects(Method method, Object[] arguments) throws SQLException {
        String name = method.getName();
        boolean getter = name.startsWith("get") || name.startsWith("is");
        if (TAKE_SQL.contains(name)) {
            borrow.beforeRunning((String) arguments[0], null);
        } else if (name.equals("fastpathCall")) {
            borrow.needs(Cleanup.DISCARD);
        } else if (name.equals("executeWithFlags") || name.startsWith("getReplication")) {
            borrow.needs(Cleanup.RECONNECT);
        } else if ((target instanceof PGConnection || target instanceof QueryExecutor)
                && !getter
                && !HARMLESS.contains(name)) {
            borrow.needs(Cleanup.RECONNECT);
        }
    }

    private static @Nullable Object afterBorrow(Method method) throws SQLException {
        if (method.getName().equals("free")) {
            return null;
        }
        if (method.getName().equals("isActive")) {
            return false;
        }
        SQLException returned = BorrowedConnection.returned();
        if (List.of(method.getExceptionTypes()).contains(SQLException.class)) {
            throw returned;
        }
        throw new IllegalStateException(returned.getMessage(), returned);
    }

    static @Nullable Object call(Object receiver, Method method, Object[] arguments) throws Throwable {
        try {
            return method.invoke(receiver, arguments);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }
}
