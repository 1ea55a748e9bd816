package dev.headroom.jdbc.internal.handle;

import dev.headroom.core.admission.Slot;
import dev.headroom.core.running.RunTicket;
import dev.headroom.jdbc.internal.session.Backend;
import dev.headroom.sql.Cleanup;
import dev.headroom.sql.Sql;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.sql.CallableStatement;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLClientInfoException;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.jdbc.PgResultSet;

/**
 * One borrow. A new one is made each time, so that a borrower who keeps it cannot reach the connection's next holder.
 * Like the driver's connection it is for one thread at a time, but any thread may close or abort it.
 */
public final class BorrowedConnection extends ForwardingConnection<BaseConnection> {
    private static final VarHandle STATE = stateHandle();
    private static final int OVER = Integer.MIN_VALUE;
    static final String INVALID_ARGUMENT = "22023";

    private final Lender lender;
    private Slot<Backend> slot;
    private Backend backend;
    private BorrowListener listener;

    /** Null until it is needed. */
    private @Nullable BorrowRunning running;

    /** Something ties it to its connection, beyond the two properties that a {@link ConnectionExchange} carries over. */
    private boolean tied;

    /** It has given out an array, which needs it for longer than its result set does. */
    boolean hasLentArray;

    /** Null unless it has had to wait for the running limit. */
    private volatile @Nullable ConnectionExchange exchange;

    /** {@link #OVER}, and the number of calls under way that may reach the server. */
    private volatile int state;

    /** Null until the connection is first touched. */
    private @Nullable OpenResources openResources;

    public BorrowedConnection(
            Slot<Backend> slot, Backend backend, BorrowListener listener, Lender lender, @Nullable RunTicket ticket) {
        super(null, backend.driver());
        this.lender = lender;
        running = ticket == null ? null : new BorrowRunning(lender.lane(), ticket);
        this.slot = slot;
        this.backend = backend;
        this.listener = listener;
    }

    private static VarHandle stateHandle() {
        try {
            return MethodHandles.lookup().findVarHandle(BorrowedConnection.class, "state", int.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }

    @Override
    public void close() {
        int before = end();
        if (before < 0) {
            return;
        }
        // The driver learns of a transaction only from the reply, so nothing is known while a call is under way.
        if (before == 0 && (openResources == null || openResources.close())) {
            listener.takeBack(slot, openResources != null);
            endRunning();
        } else {
            abortConnection();
        }
    }

    @Override
    public void abort(@Nullable Executor executor) throws SQLException {
        if (executor == null) {
            throw new SQLException("the executor is null", INVALID_ARGUMENT);
        }
        if (end() >= 0) {
            abortConnection();
        }
    }

    private void endRunning() {
        if (running != null) {
            running.end();
        }
    }

    private void abortConnection() {
        ConnectionExchange begun = exchange;
        if (begun == null || begun.leavesConnection()) {
            listener.abort(slot);
            endRunning();
        }
    }

    private int end() {
        return (int) STATE.getAndBitwiseOr(this, OVER);
    }

    /** Starts a call that may reach the server. The caller checks afterwards that the borrow is not over. */
    void enter() {
        var unused = (int) STATE.getAndAdd(this, 1);
    }

    void leave() {
        if ((int) STATE.getAndAdd(this, -1) == 1 && running != null) {
            backend.queries().answered();
            running.returned(slot);
        }
    }

    private interface Call<E extends Exception> {
        void run() throws E;
    }

    /** For the calls that are not generated. */
    private <E extends Exception> void counted(Call<E> call) throws E {
        enter();
        try {
            call.run();
        } finally {
            leave();
        }
    }

    @Override
    public boolean isClosed() throws SQLException {
        return isOver() || (!lacksConnection() && used().isClosed());
    }

    @Override
    public boolean isValid(int seconds) throws SQLException {
        if (seconds < 0) {
            throw new SQLException("the timeout is negative", INVALID_ARGUMENT);
        }
        try {
            return super.isValid(seconds);
        } catch (SQLException returned) {
            return false;
        }
    }

    public boolean isOver() {
        return state < 0;
    }

    boolean lacksConnection() {
        ConnectionExchange begun = exchange;
        return begun != null && begun.isEmpty();
    }

    void checkOpen() throws SQLException {
        if (isOver() || lacksConnection()) {
            throw returned();
        }
    }

    static SQLException returned() {
        return new SQLNonTransientConnectionException("the connection has been returned to the pool", "08003");
    }

    @Override
    BaseConnection target() throws SQLException {
        used();
        tied = true;
        backend.mayReconfigure();
        return target;
    }

    /** For calls that leave the connection's own properties and warnings alone. */
    private BaseConnection used() throws SQLException {
        checkOpen();
        openResources();
        return target;
    }

    OpenResources openResources() {
        if (openResources == null) {
            openResources = new OpenResources();
            noteFirstUse();
        }
        return openResources;
    }

    void noteFirstUse() {
        listener.firstUse(slot);
    }

    void beforeRunning(@Nullable String sql, @Nullable PreparedStatement bound) throws SQLException {
        checkOpen();
        if (sql != null) {
            running().sending(backend.changes().beforeRunning(sql, bound), slot);
        }
    }

    private BorrowRunning running() {
        if (running == null) {
            running = new BorrowRunning(lender.lane(), null);
        }
        return running;
    }

    boolean mayExchange() {
        return !tied && running().hasNotStarted();
    }

    /** It keeps this very connection from now on. */
    void tie() {
        tied = true;
    }

    /**
     * Waits if the running limit holds back a borrow that starts with this statement. Returns whether it did, and so has another connection.
     *
     * @param madeFor the one statement object that the caller can make again, if any
     */
    boolean awaitTurn(@Nullable String sql, @Nullable Statement madeFor) throws SQLException {
        used();
        if (sql == null || !mayExchange() || !openResources().holdsOnly(madeFor)) {
            return false;
        }
        RunTicket ticket = running()
                .ticketToAwait(backend.changes().expect(sql), slot.pool().running());
        if (ticket != null) {
            ConnectionExchange begun = new ConnectionExchange(this);
            exchange = begun;
            counted(() -> begun.run(lender, ticket));
        }
        return ticket != null;
    }

    /** This and the next two are for its exchange. */
    void giveBack() {
        openResources().close();
        openResources = new OpenResources();
        listener.takeBack(slot, true);
    }

    void moveTo(Slot<Backend> next, BorrowListener itsListener) {
        slot = next;
        backend = next.connection();
        target = backend.driver();
        listener = itsListener;
    }

    void endWithoutConnection() {
        end();
        endRunning();
    }

    /** For the properties that an exchange carries over. */
    private BaseConnection reconfigured() throws SQLException {
        used();
        backend.mayReconfigure();
        return target;
    }

    @Override
    public boolean getAutoCommit() throws SQLException {
        return used().getAutoCommit();
    }

    @Override
    public void setAutoCommit(boolean on) throws SQLException {
        notingFailure(() -> reconfigured().setAutoCommit(on));
    }

    @Override
    public boolean isReadOnly() throws SQLException {
        return used().isReadOnly();
    }

    @Override
    public void setReadOnly(boolean on) throws SQLException {
        notingFailure(() -> reconfigured().setReadOnly(on));
    }

    /** A borrow whose exchange was refused has run nothing. An error here would hide that refusal from the caller of a framework. */
    @Override
    public void rollback() throws SQLException {
        if (!(lacksConnection() && isOver())) {
            notingFailure(() -> {
                BaseConnection driver = target();
                ending(false);
                driver.rollback();
            });
        }
    }

    private void ending(boolean commits) {
        if (running != null) {
            backend.queries().ending(commits);
        }
    }

    private void notingFailure(Call<SQLException> call) throws SQLException {
        counted(() -> {
            try {
                call.run();
            } catch (SQLException e) {
                throw failed(e);
            }
        });
    }

    interface Description<T> {
        T get() throws SQLException;
    }

    <T> T describe(Description<T> description) throws SQLException {
        checkOpen();
        backend.describing(true);
        try {
            return description.get();
        } finally {
            backend.describing(false);
        }
    }

    @Override
    public void commit() throws SQLException {
        notingFailure(() -> {
            BaseConnection driver = target();
            ending(true);
            if (!backend.changes().commit()) {
                driver.commit();
            }
        });
    }

    /** Whether a read that may have run on a lost connection cannot have written there. It asks the server. */
    public boolean isSafeToRepeat(String sql) throws SQLException {
        used();
        tied = true;
        return backend.changes().isSafeToRepeat(sql);
    }

    /** Whether it had no effect when its names were last looked up. */
    public boolean isPureRead(String sql) {
        return backend.changes().isPureRead(sql);
    }

    /** Whether all that it has run did nothing that a replica would do otherwise. It asks the server. */
    boolean suitedReplica() throws SQLException {
        enter();
        try {
            checkOpen();
            return backend.changes().suitedReplica();
        } finally {
            leave();
        }
    }

    /** A statement failed. */
    void erred(@Nullable String sqlState) {
        if (!isOver() && !lacksConnection()) {
            backend.queries().erred(sqlState);
            backend.changes().erred();
        }
    }

    void needs(Cleanup reset) throws SQLException {
        target();
        backend.changes().needs(reset);
    }

    /** This and the next show {@code BorrowEffects} a statement like the one that the driver sends. */
    @Override
    public void setSchema(String schema) throws SQLException {
        counted(() -> beforeRunning("SET search_path = " + Sql.identifier(String.valueOf(schema)), null));
        super.setSchema(schema);
    }

    @Override
    public void setTransactionIsolation(int level) throws SQLException {
        counted(() -> beforeRunning("SET default_transaction_isolation = 0", null));
        super.setTransactionIsolation(level);
    }

    @Override
    public void setNetworkTimeout(Executor executor, int millis) throws SQLException {
        counted(() -> {
            target();
            backend.setNetworkTimeout(millis);
        });
    }

    /** The driver shares its map with the caller, who could fill it after the borrow. */
    @Override
    public Map<String, Class<?>> getTypeMap() throws SQLException {
        return new HashMap<>(super.getTypeMap());
    }

    @Override
    public void setTypeMap(@Nullable Map<String, Class<?>> types) throws SQLException {
        super.setTypeMap(types == null ? new HashMap<>() : new HashMap<>(types));
    }

    @Override
    public void setClientInfo(String name, String value) throws SQLClientInfoException {
        changeClientInfo(() -> target.setClientInfo(name, value));
    }

    @Override
    public void setClientInfo(Properties properties) throws SQLClientInfoException {
        changeClientInfo(() -> target.setClientInfo(properties));
    }

    /** The driver gives out the object that it keeps. */
    @Override
    public Properties getClientInfo() throws SQLException {
        return (Properties) target().getClientInfo().clone();
    }

    private void changeClientInfo(Call<SQLClientInfoException> change) throws SQLClientInfoException {
        counted(() -> {
            try {
                needs(Cleanup.RESET);
            } catch (SQLException e) {
                throw new SQLClientInfoException(e.getMessage(), e.getSQLState(), Map.of(), e);
            }
            change.run();
        });
    }

    @Override
    public java.sql.Array createArrayOf(String type, Object[] elements) throws SQLException {
        return new BorrowedArray(this, target().createArrayOf(type, elements));
    }

    @Override
    public Statement createStatement() throws SQLException {
        return plain(used().createStatement());
    }

    @Override
    public Statement createStatement(int type, int concurrency) throws SQLException {
        return plain(used().createStatement(type, updating(concurrency)));
    }

    @Override
    public Statement createStatement(int type, int concurrency, int holdability) throws SQLException {
        return plain(used().createStatement(type, updating(concurrency), holdability));
    }

    @Override
    public PreparedStatement prepareStatement(String sql) throws SQLException {
        return prepared(sql, preparing(sql).prepareStatement(sql));
    }

    @Override
    public PreparedStatement prepareStatement(String sql, int generatedKeys) throws SQLException {
        return prepared(sql, preparing(sql).prepareStatement(sql, generatedKeys));
    }

    @Override
    public PreparedStatement prepareStatement(String sql, int[] keyColumns) throws SQLException {
        return prepared(sql, preparing(sql).prepareStatement(sql, keyColumns));
    }

    @Override
    public PreparedStatement prepareStatement(String sql, String[] keyColumns) throws SQLException {
        return prepared(sql, preparing(sql).prepareStatement(sql, keyColumns));
    }

    @Override
    public PreparedStatement prepareStatement(String sql, int type, int concurrency) throws SQLException {
        return prepared(sql, preparing(sql).prepareStatement(sql, type, updating(concurrency)));
    }

    @Override
    public PreparedStatement prepareStatement(String sql, int type, int concurrency, int holdability)
            throws SQLException {
        return prepared(sql, preparing(sql).prepareStatement(sql, type, updating(concurrency), holdability));
    }

    @Override
    public CallableStatement prepareCall(String sql) throws SQLException {
        return callable(sql, preparing(sql).prepareCall(sql));
    }

    @Override
    public CallableStatement prepareCall(String sql, int type, int concurrency) throws SQLException {
        return callable(sql, preparing(sql).prepareCall(sql, type, updating(concurrency)));
    }

    @Override
    public CallableStatement prepareCall(String sql, int type, int concurrency, int holdability) throws SQLException {
        return callable(sql, preparing(sql).prepareCall(sql, type, updating(concurrency), holdability));
    }

    /** An updatable result set writes with SQL of the driver's own, which may fire triggers. */
    private int updating(int concurrency) throws SQLException {
        if (concurrency == ResultSet.CONCUR_UPDATABLE) {
            needs(Cleanup.DISCARD);
        }
        return concurrency;
    }

    private BaseConnection preparing(@Nullable String sql) throws SQLException {
        awaitTurn(sql, null);
        return target;
    }

    Statement plain(Statement statement) {
        return new BorrowedStatement<>(this, openResources().add(statement));
    }

    private PreparedStatement prepared(String sql, PreparedStatement statement) {
        BorrowedPreparedStatement<?> prepared =
                new BorrowedPreparedStatement<>(this, openResources().add(statement));
        prepared.of(sql);
        return prepared;
    }

    private CallableStatement callable(String sql, CallableStatement statement) {
        BorrowedCallableStatement call =
                new BorrowedCallableStatement(this, openResources().add(statement));
        call.of(sql);
        return call;
    }

    @Override
    public String toString() {
        return "connection of tenant \"" + slot.pool().name() + "\"" + (isOver() ? " (returned)" : "");
    }

    /** The driver's own result set behind one that a borrow handed out, for the pool to copy. */
    public static PgResultSet driverResultSet(ResultSet borrowed) throws SQLException {
        return (PgResultSet) ((BorrowedResultSet) borrowed).target();
    }
}
