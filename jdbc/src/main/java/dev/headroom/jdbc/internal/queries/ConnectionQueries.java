package dev.headroom.jdbc.internal.queries;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.headroom.core.admission.Admission;
import dev.headroom.core.queries.Caller;
import dev.headroom.core.queries.Query;
import dev.headroom.core.queries.QueryHolder;
import dev.headroom.core.queries.QueryRecorder;
import dev.headroom.core.queries.StatementTimer;
import dev.headroom.core.queries.TagReader;
import dev.headroom.core.queries.Tags;
import dev.headroom.sql.Dialect;
import dev.headroom.sql.QueryText;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;

/**
 * Times the statements of one connection's borrowers. A borrow counts as one transaction, since it holds the connection
 * until it is closed. The borrower's thread calls it, and the pools' clock looks at it meanwhile.
 */
public final class ConnectionQueries {
    private static final Dialect BACKSLASHES = Dialect.of("off", "UTF8");

    /** A borrow is timed by a coarse clock, so a shorter time before its first statement is not counted. */
    private static final long NOTABLE_DELAY = Admission.TICK.multipliedBy(2).toNanos();

    private final BaseConnection driver;

    /** Null until the first borrower has used the connection. */
    private volatile @Nullable Timing timing;

    // The wait of the borrow that was granted at that time, if it had one.
    private long waitedNanos;
    private long grantedAt;

    /** Only the borrower writes it, and so can read it without the lock for each row that it fetches. */
    private boolean running;

    public ConnectionQueries(BaseConnection driver) {
        this.driver = driver;
    }

    /** The slot's {@code heldSince} tells this borrow from a later one that did not wait. */
    public void waited(long nanos, long heldSince) {
        waitedNanos = nanos;
        grantedAt = heldSince;
    }

    /** A borrower touches the connection for the first time. */
    public void firstUse(QueryTracker tracker, String tenant, long heldSince) {
        Timing current = timing;
        if (current == null) {
            current = new Timing(tracker, tenant);
            timing = current;
        }
        synchronized (current.stripe) {
            current.borrower = Thread.currentThread();
            current.since = heldSince;
            current.waitNanos = heldSince == grantedAt ? waitedNanos : 0;
        }
    }

    /** The shape is that of the statement's analysis. */
    public void sending(String sql, long shape) {
        Timing current = timing;
        if (current != null) {
            Query query = current.tracker.query(sql, shape, dialect());
            boolean mayBeTagged = TagReader.mayBeTagged(sql, 0, sql.length(), String::charAt);
            current.send(query, mayBeTagged ? sql.getBytes(UTF_8) : null);
        }
    }

    /** The driver sends nothing for either unless a transaction is open. */
    public void ending(boolean commits) {
        Timing current = timing;
        if (current != null && driver.getTransactionState() != TransactionState.IDLE) {
            current.send(commits ? current.tracker.commit : current.tracker.rollback, null);
        }
    }

    public void erred(@Nullable String sqlState) {
        Timing current = timing;
        if (running && current != null) {
            synchronized (current.stripe) {
                current.timer.erred(sqlState);
            }
        }
    }

    /** A call into the driver has returned. */
    public void answered() {
        Timing current = running ? timing : null;
        if (current != null) {
            long now = System.nanoTime();
            synchronized (current.stripe) {
                running = false;
                current.timer.answered(true, now);
            }
        }
    }

    /** The borrow is over. */
    public void returned(long now) {
        Timing current = timing;
        if (current != null) {
            synchronized (current.stripe) {
                current.chargeDelay(now);
                current.timer.released(now);
                current.borrower = null;
                running = false;
            }
        }
    }

    /** Charges the time so far. Returns false if the connection is gone. */
    boolean review() {
        Timing current = timing;
        if (current == null) {
            return true;
        }
        synchronized (current.stripe) {
            long now = System.nanoTime();
            current.chargeDelay(now);
            current.timer.accrue(now);
            return current.borrower != null || !driver.getQueryExecutor().isClosed();
        }
    }

    @Nullable
    QueryHolder holder() {
        Timing current = timing;
        if (current == null) {
            return null;
        }
        synchronized (current.stripe) {
            return current.borrower == null
                    ? null
                    : new QueryHolder(
                            current.tenant,
                            driver.getQueryExecutor().getBackendPID(),
                            current.caller().application,
                            current.borrower.getName(),
                            running,
                            Duration.ofNanos(Math.max(0, System.nanoTime() - current.since)),
                            Objects.requireNonNullElse(current.timer.current(), Query.NONE_YET),
                            current.timer.currentTags().pairs());
        }
    }

    private Dialect dialect() {
        return driver.getStandardConformingStrings() ? Dialect.STANDARD : BACKSLASHES;
    }

    /** Guarded by its stripe. */
    private final class Timing implements StatementTimer.Client, TagReader.Tokens {
        final StatementTimer timer = new StatementTimer(this);
        final QueryTracker tracker;
        final QueryTracker.Stripe stripe;
        final String tenant;

        @Nullable
        Thread borrower;

        long since;
        long waitNanos;
        private Caller caller;

        Timing(QueryTracker tracker, String tenant) {
            this.tracker = tracker;
            this.tenant = tenant;
            caller = new Caller(tenant, null, "", driver.getQueryExecutor().getApplicationName());
            stripe = tracker.add(ConnectionQueries.this, caller.application);
        }

        /** @param text null if it has no comment at either end */
        void send(Query query, byte @Nullable [] text) {
            long now = System.nanoTime();
            synchronized (stripe) {
                if (borrower != null) {
                    chargeDelay(now);
                    timer.waited(waitNanos);
                    waitNanos = 0;
                    timer.sent(query, text == null ? Tags.NONE : stripe.tags().read(text, text.length, this), now);
                    running = true;
                }
            }
        }

        void chargeDelay(long now) {
            if (borrower != null && now - since >= NOTABLE_DELAY) {
                timer.heldFor(Query.NONE_YET, Tags.NONE, since);
            }
        }

        @Override
        public QueryRecorder recorder() {
            return stripe.recorder();
        }

        @Override
        public Caller caller() {
            String application = driver.getQueryExecutor().getApplicationName();
            if (!application.equals(caller.application)) {
                caller = new Caller(tenant, null, "", application);
            }
            return caller;
        }

        @Override
        public int endOfLast(byte[] sql, int length) {
            return QueryText.endOfLastToken(sql, length, dialect());
        }

        @Override
        public String toString() {
            return "a borrower of tenant \"%s\" on thread \"%s\""
                    .formatted(tenant, borrower == null ? "" : borrower.getName());
        }
    }
}
