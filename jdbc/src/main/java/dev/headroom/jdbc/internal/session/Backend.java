package dev.headroom.jdbc.internal.session;

import static org.postgresql.PGProperty.ASSUME_MIN_SERVER_VERSION;
import static org.postgresql.PGProperty.CONNECT_TIMEOUT;
import static org.postgresql.PGProperty.LOGIN_TIMEOUT;
import static org.postgresql.PGProperty.SOCKET_TIMEOUT;

import dev.headroom.core.replicas.SessionFacts;
import dev.headroom.core.running.WaitEvents;
import dev.headroom.jdbc.internal.queries.ConnectionQueries;
import dev.headroom.sql.Cleanup;
import dev.headroom.sql.catalog.Call;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One connection to PostgreSQL. It belongs to whoever holds its slot; only {@link #close} may come from elsewhere. */
public final class Backend {
    private static final Logger LOG = LoggerFactory.getLogger(Backend.class);
    private static final long POLL_INTERVAL = TimeUnit.MILLISECONDS.toNanos(20);

    private final BaseConnection driver;
    private final BackendSocket backendSocket;
    private final @Nullable CancelGate gate;
    private final Defaults defaults;
    private final OwnStatements own;
    private final BorrowEffects changes;
    private final ConnectionQueries queries;
    private final int networkTimeout;
    private final int holdability;
    private final boolean readOnly;
    private @Nullable Thread describer;
    private boolean readCommitted;
    private boolean reconfigured;
    private boolean timeoutChanged;
    private long aliveAt;
    private long polledAt;

    private Backend(
            BaseConnection driver,
            BackendSocket backendSocket,
            Defaults defaults,
            PoolCatalog poolCatalog,
            int networkTimeout)
            throws SQLException {
        this.driver = driver;
        this.backendSocket = backendSocket;
        this.defaults = defaults;
        this.networkTimeout = networkTimeout;
        own = new OwnStatements(driver, defaults.patienceMillis());
        boolean transactionPooler = defaults.doubtsPooler()
                && TransactionPooler.isAhead(own, driver.getQueryExecutor().getApplicationName());
        queries = new ConnectionQueries(driver);
        changes = new BorrowEffects(driver, own, poolCatalog, transactionPooler, queries);
        if (transactionPooler) {
            checkDefaults();
        }
        // The URL can ask for it too.
        readOnly = defaults.readOnly() || driver.isReadOnly();
        holdability = driver.getHoldability();
        aliveAt = System.nanoTime();
        polledAt = aliveAt;
        gate = backendSocket.gate();
        if (gate != null) {
            gate.watch(() -> beginIsDue() && !own.isRunningOnThisThread() && describer != Thread.currentThread());
        }
    }

    private boolean beginIsDue() throws SQLException {
        return !driver.getAutoCommit() && own.transaction() == TransactionState.IDLE;
    }

    private void checkDefaults() throws SQLException {
        if (defaults.schema() != null || defaults.isolation() != null) {
            throw TransactionPooler.refusal("jdbc.schema and jdbc.transaction_isolation (use ALTER ROLE ... SET)");
        }
        if (defaults.initSql() != null) {
            changes.vet(defaults.initSql());
        }
    }

    /** Blocks until it has logged in and set the session up. */
    public static Backend open(Address address, BackendSocket backendSocket, Defaults defaults, PoolCatalog poolCatalog)
            throws SQLException {
        String seconds = String.valueOf(Math.min(Integer.MAX_VALUE / 1000, defaults.patienceMillis() / 1000 + 1));
        int networkTimeout = 1000 * Integer.parseInt(Objects.requireNonNullElse(address.get(SOCKET_TIMEOUT), "0"));
        BaseConnection driver = backendSocket.dial(address.withDefault(CONNECT_TIMEOUT, seconds)
                .with(SOCKET_TIMEOUT, seconds)
                // With a login timeout the driver would start a thread, out of BackendSocket's reach.
                .with(LOGIN_TIMEOUT, "0")
                // Puts application_name in the startup packet, where it saves a round trip and survives a reset.
                .withDefault(ASSUME_MIN_SERVER_VERSION, "9.4"));
        try {
            Backend backend = new Backend(driver, backendSocket, defaults, poolCatalog, networkTimeout);
            defaults.establish(driver);
            backend.changes.opened();
            backend.timeoutChanged = true;
            backend.restoreProperties();
            return backend;
        } catch (SQLException | RuntimeException e) {
            backendSocket.hangUp(driver, defaults.patienceMillis(), null);
            throw e;
        }
    }

    public BaseConnection driver() {
        return driver;
    }

    public ConnectionQueries queries() {
        return queries;
    }

    public BorrowEffects changes() {
        return changes;
    }

    /** When the server was last heard from. */
    public long aliveAt() {
        return aliveAt;
    }

    /**
     * Whether the server has spoken unasked, as it does when it shuts down or ends the session. Looking takes a system call,
     * so a connection that is in constant demand is spared it.
     */
    public boolean mayHaveBeenEnded(long now) {
        if (now - aliveAt < POLL_INTERVAL || now - polledAt < POLL_INTERVAL) {
            return false;
        }
        boolean spoke = backendSocket.hasInput();
        polledAt = spoke ? polledAt : now;
        return spoke;
    }

    /** Asks the server whether the connection still works. */
    public void ping(int timeoutMillis, long now) throws SQLException {
        try {
            own.run(Objects.requireNonNullElse(defaults.testQuery(), ""), timeoutMillis);
        } catch (SQLException e) {
            if (driver.getQueryExecutor().isClosed()) {
                // A server that does not answer this would not answer a hang-up either.
                backendSocket.cut();
            }
            throw e;
        }
        aliveAt = now;
    }

    /** For a new connection to a replica. */
    public SessionFacts identify() throws SQLException {
        SessionFacts found = SessionFacts.of(
                own.run(SessionFacts.SQL, defaults.patienceMillis()).get(0));
        readCommitted = found.isReadCommitted();
        return found;
    }

    /** Whether it has been seen to start its transactions at that level. Only one on a replica is asked. */
    public boolean isReadCommitted() {
        return readCommitted;
    }

    /** The rows of {@link WaitEvents#QUERY}. */
    public List<List<@Nullable String>> askWaitEvents() throws SQLException {
        return own.run(List.of(new Call(WaitEvents.AS_LOGIN_ROLE), new Call(WaitEvents.QUERY)));
    }

    /** Ends it without a word, also under the user's own socket factory. Any thread may call it. */
    public void cut() {
        backendSocket.cut();
        driver.getQueryExecutor().abort();
    }

    /** The borrower is about to make a call that may change a property of the driver's connection. */
    public void mayReconfigure() {
        reconfigured = true;
    }

    /** The driver describes a statement without a BEGIN, so a wait for a lock there must stay open to cancels. */
    public void describing(boolean starts) {
        describer = starts ? Thread.currentThread() : null;
    }

    public void setNetworkTimeout(int millis) throws SQLException {
        timeoutChanged = true;
        driver.setNetworkTimeout(Runnable::run, millis);
    }

    /**
     * Undoes what a borrower has done. That takes no round trip unless it left something on the server.
     *
     * @return false if only a new connection will do
     * @throws SQLException if the connection is broken
     */
    public boolean clean(long now) throws SQLException {
        if (driver.getQueryExecutor().isClosed()) {
            throw new SQLException("it was lost while in use", "08006");
        }
        if (gate != null && gate.hasStrayCancel()) {
            return false;
        }
        own.rollBack();
        Cleanup reset = changes.finish(defaults.initSql() != null);
        if (reset == Cleanup.RECONNECT) {
            return false;
        }
        if (reset != Cleanup.NOTHING) {
            reset(reset);
        }
        if (reconfigured || reset != Cleanup.NOTHING) {
            reconfigured = false;
            restoreProperties();
        }
        aliveAt = now;
        return true;
    }

    private void reset(Cleanup reset) throws SQLException {
        setNetworkTimeout(defaults.patienceMillis());
        driver.setAutoCommit(true);
        driver.setReadOnly(false);
        if (reset == Cleanup.RESET) {
            own.run(Cleanup.RESET_SQL + ";" + Cleanup.UNLISTEN_SQL);
        } else {
            own.run("DISCARD ALL");
        }
        driver.getQueryExecutor().getNotifications();
        defaults.establish(driver);
    }

    /** Outside a transaction none of these talks to the server, so none can open one. */
    private void restoreProperties() throws SQLException {
        if (driver.getAutoCommit() != defaults.autoCommit()) {
            driver.setAutoCommit(defaults.autoCommit());
        }
        if (driver.isReadOnly() != readOnly) {
            driver.setReadOnly(readOnly);
        }
        if (driver.getHoldability() != holdability) {
            driver.setHoldability(holdability);
        }
        if (!driver.getTypeMap().isEmpty()) {
            driver.setTypeMap(new HashMap<>());
        }
        if (timeoutChanged) {
            driver.setNetworkTimeout(Runnable::run, networkTimeout);
            timeoutChanged = false;
        }
        driver.clearWarnings();
    }

    /**
     * Blocks until the server has let the connection go, or has been given long enough to.
     *
     * @param inUse whether another thread may be in the middle of a statement, which is then cancelled
     * @param dials where a cancel's own connection is made
     */
    public void close(boolean inUse, Executor dials) {
        // A driver that has closed by itself may have stopped waiting for a statement, which the server still runs.
        boolean busy = inUse || driver.getQueryExecutor().isClosed();
        Canceller canceller = new Canceller(this::sendCancel, dials);
        if (inUse) {
            // A pooler forgets the key as soon as its client hangs up.
            canceller.cancel();
        }
        backendSocket.hangUp(driver, defaults.patienceMillis(), busy ? canceller::cancel : null);
        if (busy) {
            dials.execute(this::dispose);
        }
    }

    /** Only this frees the driver's timer thread. It waits for any cancel of the borrower's, so it holds up no place. */
    public void dispose() {
        try {
            driver.close();
        } catch (SQLException e) {
            LOG.debug("A connection did not close cleanly", e);
        }
    }

    /** Without a gate, a statement that may be behind a BEGIN is left to run. The borrow is over, so none can follow. */
    private void sendCancel() throws SQLException {
        if (gate != null || own.transaction() != TransactionState.IDLE || !beginIsDue()) {
            driver.getQueryExecutor().sendQueryCancel();
        }
    }
}
