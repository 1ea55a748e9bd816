package dev.headroom.jdbc.internal.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.headroom.sql.Effect;
import dev.headroom.sql.Effects;
import dev.headroom.sql.Sql;
import dev.headroom.sql.catalog.Assessment;
import dev.headroom.sql.catalog.Call;
import dev.headroom.sql.catalog.ExecutedStatements;
import dev.headroom.sql.catalog.Lookup;
import dev.headroom.sql.catalog.RoleSettings;
import dev.headroom.sql.catalog.VerifiedNames;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Puts the questions of {@link VerifiedNames} to one connection. The check goes with the borrower's commit if there is one,
 * and otherwise costs a round trip on return.
 */
final class NameCheck implements ExecutedStatements.Session {
    private static final Logger LOG = LoggerFactory.getLogger(NameCheck.class);
    private static final List<Call> CHECK = List.of(VerifiedNames.check());
    private static final List<Call> COMMIT_AND_CHECK = List.of(new Call("COMMIT"), VerifiedNames.check());

    private static final Call SESSION = new Call("SELECT pg_catalog.pg_backend_pid(), "
            + Sql.hex("pg_catalog.current_setting('search_path')") + ", " + Sql.hex("current_user") + ", "
            + Sql.hex("session_user"));

    private final BaseConnection driver;
    private final OwnStatements own;
    private final PoolCatalog poolCatalog;
    private final VerifiedNames names;
    private final Call roleSettings;
    private List<String> paths = List.of();

    /** Behind a pooler each transaction may have another backend, whose count says nothing of the last one. */
    private boolean keepsBackend;

    /** The borrower has run nothing since the last check. */
    private boolean coversAll;

    NameCheck(BaseConnection driver, OwnStatements own, PoolCatalog poolCatalog) {
        this.driver = driver;
        this.own = own;
        this.poolCatalog = poolCatalog;
        names = new VerifiedNames(
                poolCatalog.catalog,
                driver.getQueryExecutor().getServerVersion(),
                warning -> LOG.warn(
                        "Database \"{}\": {}",
                        driver.getQueryExecutor().getDatabase(),
                        new String(warning.getBytes(ISO_8859_1), UTF_8)));
        roleSettings = RoleSettings.version(raw(driver.getQueryExecutor().getUser()));
    }

    static String raw(String text) {
        return new String(text.getBytes(UTF_8), ISO_8859_1);
    }

    /** The pool's first connection notes the defaults that it was opened under. */
    void opened() throws SQLException {
        if (!poolCatalog.knowsRoleSettings()) {
            try {
                poolCatalog.sawRoleSettings(
                        own.run(List.of(roleSettings)).get(0).get(0));
            } catch (SQLException e) {
                rethrowIfLost(e);
            }
        }
    }

    /** Before the first statement of a borrow that may come to use a name, outside any transaction. */
    void renewIfDue() throws SQLException {
        long now = System.nanoTime();
        if ((!keepsBackend && !paths.isEmpty()) || !names.isRenewalDue(now)) {
            return;
        }
        List<Call> renewal = names.renew(now);
        try {
            if (paths.isEmpty()) {
                learnSession(own.run(List.of(SESSION)).get(0));
            }
            if (keepsBackend) {
                poolCatalog.sawRoleSettings(
                        own.run(List.of(roleSettings, renewal.get(0))).get(0).get(0));
                names.marked(own.run(renewal.subList(1, 2)).get(0));
            }
        } catch (SQLException e) {
            rethrowIfLost(e);
            names.marked(null);
        }
    }

    private void learnSession(List<@Nullable String> row) {
        keepsBackend = String.valueOf(driver.getQueryExecutor().getBackendPID()).equals(row.get(0));
        paths = row.subList(1, row.size()).stream()
                .map(hex -> Sql.unhex(requireNonNull(hex)))
                .toList();
    }

    /** Something of the borrower's is about to run. */
    void outdate() {
        coversAll = false;
    }

    /** Returns false, having done nothing, if the commit has to go by itself. */
    boolean commitWithCheck() throws SQLException {
        if (!canCheck() || own.transaction() != TransactionState.OPEN) {
            return false;
        }
        List<@Nullable String> row = own.commitThen(COMMIT_AND_CHECK);
        names.checked(row);
        coversAll = true;
        return true;
    }

    private boolean canCheck() {
        return keepsBackend && names.lastLookupSucceeded();
    }

    /** Completes a borrow's statements, outside any transaction. */
    void finish(ExecutedStatements executed) throws SQLException {
        complete(executed);
        coversAll = false;
    }

    /** The same in the middle of a borrow. */
    void complete(ExecutedStatements executed) throws SQLException {
        if (!keepsBackend && !executed.outrunsCatalog()) {
            executed.add(Effects.of(Effect.CATALOG_WAS_READ));
            return;
        }
        if (!coversAll && canCheck() && !executed.outrunsCatalog()) {
            coversAll = true;
            try {
                names.checked(own.run(CHECK).get(0));
            } catch (SQLException e) {
                rethrowIfLost(e);
                names.checked(null);
            }
        }
        if (!coversAll || !names.explain(executed)) {
            lookUp(executed);
        }
    }

    /** Adds to the statements what their names hide now. */
    void lookUp(ExecutedStatements executed) throws SQLException {
        Lookup lookup = names.lookUp(executed);
        if (own.transaction() != TransactionState.IDLE) {
            lookup.withinTransaction();
        }
        for (List<Call> round = lookup.next(System.nanoTime());
                !round.isEmpty();
                round = lookup.next(System.nanoTime())) {
            try {
                lookup.accept(own.run(round), System.nanoTime());
            } catch (SQLException e) {
                rethrowIfLost(e);
                List<Call> undo = lookup.failed(
                        requireNonNullElse(e.getSQLState(), ""),
                        raw(String.valueOf(e.getMessage())),
                        System.nanoTime());
                if (own.transaction() == TransactionState.FAILED) {
                    own.run(undo);
                }
            }
        }
    }

    /**
     * Behind a pooler, brings what is known of a statement's names up to date before it runs.
     *
     * @param evenInTransaction whether a new name has to be known by then
     */
    void refresh(Assessment statement, boolean evenInTransaction) throws SQLException {
        TransactionState transaction = own.transaction();
        if (keepsBackend || transaction == TransactionState.FAILED) {
            return;
        }
        poolCatalog.using(statement.analysis());
        ExecutedStatements due = new ExecutedStatements(this);
        if (!statement.isCovered() && evenInTransaction) {
            due.add(statement, poolCatalog.catalog);
        }
        if (transaction == TransactionState.IDLE) {
            poolCatalog
                    .claimRefresh(System.nanoTime())
                    .forEach(used -> due.add(new Assessment(used), poolCatalog.catalog));
        }
        if (due.usesNames()) {
            lookUp(due);
            statement.update(poolCatalog.catalog);
        }
    }

    /** The user's own set-up has run. */
    void forget() {
        names.forget();
    }

    private void rethrowIfLost(SQLException e) throws SQLException {
        if (driver.isClosed()) {
            throw e;
        }
    }

    @Override
    public List<String> paths() {
        return paths;
    }

    @Override
    public String encoding() {
        return "UTF8";
    }
}
