package dev.headroom.jdbc.internal.session;

import dev.headroom.jdbc.internal.queries.ConnectionQueries;
import dev.headroom.sql.Access;
import dev.headroom.sql.Analysis;
import dev.headroom.sql.Analysis.BoundSetting;
import dev.headroom.sql.Cleanup;
import dev.headroom.sql.Effect;
import dev.headroom.sql.Effects;
import dev.headroom.sql.Hint;
import dev.headroom.sql.catalog.Assessment;
import dev.headroom.sql.catalog.ExecutedStatements;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.concurrent.locks.ReentrantLock;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.NativeQuery;
import org.postgresql.core.Parser;
import org.postgresql.core.TransactionState;

/**
 * What the present borrower may have done to a session, judged from its SQL and from what the catalog says of the names
 * in it. The driver lets threads share a connection, so this does too.
 *
 * <p>The values behind currval and lastval are left by any INSERT, which must not cost a round trip. So they stay until
 * a later borrower is about to run something that may ask for them. Forgetting cannot spare that borrower's own, so
 * if the {@link SequenceUsage} says so they are also forgotten before a borrower makes any.
 */
public final class BorrowEffects {
    private static final Pattern QUOTED_WORD = Pattern.compile("'(\\w+)'");

    private final BaseConnection driver;
    private final OwnStatements own;
    private final PoolCatalog poolCatalog;
    private final boolean behindTransactionPooler;
    private final AnalysisCache texts = new AnalysisCache();
    private final NameCheck names;
    private final ConnectionQueries queries;
    private final ExecutedStatements executed;

    /** Held across round trips, where a monitor would pin a virtual thread. */
    private final ReentrantLock lock = new ReentrantLock();

    private Cleanup needed = Cleanup.NOTHING;
    private boolean holdsOthersValues;
    private volatile boolean erred;

    BorrowEffects(
            BaseConnection driver,
            OwnStatements own,
            PoolCatalog poolCatalog,
            boolean behindTransactionPooler,
            ConnectionQueries queries) {
        this.queries = queries;
        this.behindTransactionPooler = behindTransactionPooler;
        this.driver = driver;
        this.own = own;
        this.poolCatalog = poolCatalog;
        names = new NameCheck(driver, own, poolCatalog);
        executed = new ExecutedStatements(names);
    }

    void opened() throws SQLException {
        names.opened();
    }

    /** Sends nothing to the server. */
    public Expectation expect(String sql) {
        lock.lock();
        try {
            return expect(assess(sql));
        } finally {
            lock.unlock();
        }
    }

    private Expectation expect(Assessment statement) {
        return new Expectation(
                poolCatalog.recordOf(statement.analysis()),
                statement.access() == Access.READ && statement.analysis().hint() != Hint.WRITE);
    }

    /** Takes the driver's statement too, if the text has parameters. */
    public Expectation beforeRunning(String sql, @Nullable PreparedStatement bound) throws SQLException {
        lock.lock();
        try {
            Assessment statement = behindTransactionPooler ? vet(sql) : prepareFor(sql);
            if (statement.effects().has(Effect.READS_SEQUENCE)) {
                poolCatalog.sequences.asked();
            }
            if (holdsOthersValues && mustForgetBefore(statement)) {
                own.run("DISCARD SEQUENCES");
                holdsOthersValues = false;
            }
            executed.add(statement, poolCatalog.catalog);
            names.outdate();
            needed = needed.and(Cleanup.afterCommands(statement.analysis()));
            noteValues(statement.analysis(), bound);
            queries.sending(sql, statement.analysis().shape());
            return expect(statement);
        } finally {
            lock.unlock();
        }
    }

    private Assessment prepareFor(String sql) throws SQLException {
        Assessment statement = assess(sql);
        boolean usesNames = !statement.analysis().references().isEmpty();
        boolean opens = !driver.getAutoCommit() || statement.effects().has(Effect.OPENS_TRANSACTION);
        if (usesNames || (opens && !inTransaction())) {
            if (!executed.usesNames() && !inTransaction()) {
                names.renewIfDue();
            }
            names.refresh(statement, behindTransactionPooler);
        }
        return statement;
    }

    /** Any value of a statement may be the name of a setting that no reset undoes, or a search path. */
    private void noteValues(Analysis statement, @Nullable PreparedStatement bound) {
        boolean namesSettings = !statement.boundSettings().isEmpty();
        if (!namesSettings && !statement.effects().has(Effect.CHANGES_PATH)) {
            return;
        }
        if (bound == null) {
            statement.paths().forEach(path -> executed.addPath(path.text()));
            return;
        }
        String spelledOut = NameCheck.raw(bound.toString());
        boolean computed = Stream.concat(
                        statement.paths().stream(),
                        statement.boundSettings().stream().map(BoundSetting::value))
                .anyMatch(value -> value.parameter() == 0 && value.text() == null);
        executed.addPath(computed ? null : spelledOut);
        if (namesSettings) {
            QUOTED_WORD
                    .matcher(spelledOut)
                    .results()
                    .forEach(word -> executed.add(Effects.ofSetting(word.group(1), true)));
        }
    }

    /** Returns false, having done nothing, if the driver is to commit as usual. */
    public boolean commit() throws SQLException {
        lock.lock();
        try {
            return executed.usesNames() && !driver.getAutoCommit() && names.commitWithCheck();
        } finally {
            lock.unlock();
        }
    }

    /** Whether a read that may have run on a lost connection cannot have written there, by what its names hide now. */
    public boolean isSafeToRepeat(String sql) throws SQLException {
        lock.lock();
        try {
            ExecutedStatements earlier = new ExecutedStatements(names);
            earlier.add(prepareFor(sql), poolCatalog.catalog);
            names.lookUp(earlier);
            return !earlier.mayHaveWritten();
        } finally {
            lock.unlock();
        }
    }

    /** Makes the check that would otherwise come on return. Call it outside any transaction. */
    public boolean suitedReplica() throws SQLException {
        lock.lock();
        try {
            names.complete(executed);
            return Assessment.suitedReplica(executed.effects());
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
        statement.update(poolCatalog.catalog);
        return statement;
    }

    private boolean inTransaction() {
        return own.transaction() != TransactionState.IDLE;
    }

    /**
     * Refuses what a {@link TransactionPooler} would pass on. A look on return would come too late.
     */
    Assessment vet(String sql) throws SQLException {
        Assessment statement = prepareFor(sql);
        if (TransactionPooler.stateOf(statement, inTransaction()) != null) {
            refuseState(sql);
        }
        return statement;
    }

    /** Goes statement by statement, so that a definition excuses no other. */
    private void refuseState(String sql) throws SQLException {
        for (NativeQuery part :
                Parser.parseJdbcSql(sql, driver.getStandardConformingStrings(), false, true, false, false)) {
            String state = TransactionPooler.stateOfOne(assess(part.nativeSql), inTransaction());
            if (state != null) {
                throw TransactionPooler.refusal(state);
            }
        }
    }

    private boolean mustForgetBefore(Assessment statement) {
        Effects effects = statement.effects();
        return own.transaction() != TransactionState.FAILED
                && (statement.mayReadSequence(inTransaction())
                        || (effects.has(Effect.ADVANCES_SEQUENCE)
                                && !executed.effects().has(Effect.ADVANCES_SEQUENCE)
                                && poolCatalog.sequences.mayAsk()));
    }

    /** A statement failed, so the names in it need not exist. */
    public void erred() {
        erred = true;
    }

    public void needs(Cleanup reset) {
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
    Cleanup finish(boolean setUpByUser) throws SQLException {
        lock.lock();
        try {
            if (erred) {
                erred = false;
                executed.erred();
            }
            if (needed != Cleanup.RECONNECT && executed.usesNames() && !behindTransactionPooler) {
                names.finish(executed);
            }
            Effects effects = executed.effects();
            if (effects.has(Effect.READS_SEQUENCE)) {
                poolCatalog.sequences.asked();
            }
            Cleanup reset = needed.and(Cleanup.afterSharingStatements(effects));
            if (setUpByUser && (reset != Cleanup.NOTHING || effects.has(Effect.RELEASES))) {
                // The user's set-up may well fail in a session that still has some of its effects.
                reset = reset.and(Cleanup.DISCARD);
                names.forget();
            }
            holdsOthersValues =
                    reset != Cleanup.DISCARD && (holdsOthersValues || effects.has(Effect.ADVANCES_SEQUENCE));
            executed.clear();
            needed = Cleanup.NOTHING;
            return reset;
        } finally {
            lock.unlock();
        }
    }
}
