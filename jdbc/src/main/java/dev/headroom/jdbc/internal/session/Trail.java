package dev.headroom.jdbc.internal.session;

import dev.headroom.sql.Effect;
import dev.headroom.sql.Effects;
import dev.headroom.sql.catalog.Assessment;
import dev.headroom.sql.catalog.Ledger;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.NativeQuery;
import org.postgresql.core.Parser;
import org.postgresql.core.TransactionState;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What the present borrower may have done to a session, judged from its SQL and from what the catalog says of the names
 * in it. The driver lets threads share a connection, so this does too.
 *
 * <p>The values behind currval and lastval are left by any INSERT, which must not cost a round trip. So they stay until
 * a later borrower is about to run something that may ask for them. Forgetting cannot spare that borrower's own, so
 * if the {@link SequenceHabit} says so they are also forgotten before a borrower makes any.
 */
public final class Trail {
    private static final Logger LOG = LoggerFactory.getLogger(Trail.class);

    private final BaseConnection driver;
    private final OwnStatements own;
    private final Knowledge knowledge;
    private final boolean behindForgetfulPooler;
    private final Texts texts = new Texts();
    private final Ledger ledger = new Ledger();

    /** Held across round trips, where a monitor would pin a virtual thread. */
    private final ReentrantLock lock = new ReentrantLock();

    private Reset needed = Reset.NOTHING;
    private boolean holdsOthersValues;
    private volatile boolean erred;

    Trail(BaseConnection driver, OwnStatements own, Knowledge knowledge, boolean behindForgetfulPooler) {
        this.behindForgetfulPooler = behindForgetfulPooler;
        this.driver = driver;
        this.own = own;
        this.knowledge = knowledge;
    }

    /** Takes the driver's statement too, if the text has parameters. */
    public void beforeRunning(String sql, @Nullable PreparedStatement bound) throws SQLException {
        lock.lock();
        try {
            Assessment statement = behindForgetfulPooler ? vet(sql) : assess(sql);
            if (statement.effects().has(Effect.READS_SEQUENCE)) {
                knowledge.sequences.asked();
            }
            if (holdsOthersValues && mustForgetBefore(statement)) {
                own.run("DISCARD SEQUENCES");
                holdsOthersValues = false;
            }
            ledger.add(statement);
            needed = needed.and(Reset.after(statement.analysis()));
            if (bound != null && !statement.analysis().boundSettings().isEmpty()) {
                needed = needed.and(Reset.afterBinding(bound.toString()));
            }
        } finally {
            lock.unlock();
        }
    }

    public boolean isPureRead(String sql) {
        lock.lock();
        try {
            return assess(sql).isPureRead();
        } finally {
            lock.unlock();
        }
    }

    private Assessment assess(String sql) {
        Assessment statement = texts.assess(sql, driver.getStandardConformingStrings());
        statement.update(knowledge.catalog);
        return statement;
    }

    private boolean inTransaction() {
        return own.transaction() != TransactionState.IDLE;
    }

    /**
     * Refuses what a {@link ForgetfulPooler} would pass on. A look on return would come too late, so a catalog that is
     * due for a check gets it first.
     */
    Assessment vet(String sql) throws SQLException {
        Assessment statement = assess(sql);
        if (statement.analysis().names().length > 0
                && !inTransaction()
                && !knowledge.catalog.isFresh(System.nanoTime())) {
            refreshCatalog();
            statement.update(knowledge.catalog);
        }
        if (ForgetfulPooler.stateOf(statement, inTransaction()) != null) {
            refuseState(sql);
        }
        return statement;
    }

    /** Goes statement by statement, so that a definition excuses no other. */
    private void refuseState(String sql) throws SQLException {
        for (NativeQuery part :
                Parser.parseJdbcSql(sql, driver.getStandardConformingStrings(), false, true, false, false)) {
            String state = ForgetfulPooler.stateOfOne(assess(part.nativeSql), inTransaction());
            if (state != null) {
                throw ForgetfulPooler.refusal(state);
            }
        }
    }

    private boolean mustForgetBefore(Assessment statement) {
        Effects effects = statement.effects();
        return own.transaction() != TransactionState.FAILED
                && (statement.mayReadSequence(inTransaction())
                        || (effects.has(Effect.ADVANCES_SEQUENCE)
                                && !ledger.effects().has(Effect.ADVANCES_SEQUENCE)
                                && knowledge.sequences.mayAsk()));
    }

    /** A statement failed, so the names in it need not exist. */
    public void erred() {
        erred = true;
    }

    public void needs(Reset reset) {
        lock.lock();
        try {
            needed = needed.and(reset);
        } finally {
            lock.unlock();
        }
    }

    /**
     * Ends the borrow, outside any transaction. The caller is to carry out the reset.
     *
     * @param setUpByUser whether the session starts with state that a borrower could have dropped
     */
    Reset finish(boolean setUpByUser) throws SQLException {
        lock.lock();
        try {
            if (erred) {
                erred = false;
                ledger.erred();
            }
            if (needed != Reset.RECONNECT && ledger.claimCatalogCheck(knowledge.catalog) && refreshCatalog()) {
                reconsider();
            }
            Effects effects = ledger.effects();
            Reset reset = needed.and(Reset.after(effects));
            if (setUpByUser && (reset != Reset.NOTHING || effects.has(Effect.RELEASES))) {
                // The user's set-up may well fail in a session that still has some of its effects.
                reset = reset.and(Reset.EVERYTHING);
            }
            holdsOthersValues =
                    reset != Reset.EVERYTHING && (holdsOthersValues || effects.has(Effect.ADVANCES_SEQUENCE));
            ledger.clear();
            needed = Reset.NOTHING;
            return reset;
        } finally {
            lock.unlock();
        }
    }

    private void reconsider() {
        ledger.reconsider(knowledge.catalog);
        if (ledger.effects().has(Effect.READS_SEQUENCE)) {
            knowledge.sequences.asked();
        }
    }

    /** Returns false if it could not be read. */
    private boolean refreshCatalog() throws SQLException {
        try {
            knowledge.refresh(own);
            return true;
        } catch (SQLException e) {
            if (driver.isClosed()) {
                throw e;
            }
            LOG.warn("The catalog could not be read, so a session is reset in full: {}", e.getMessage());
            own.rollBack();
            needed = needed.and(Reset.EVERYTHING);
            return false;
        }
    }
}
