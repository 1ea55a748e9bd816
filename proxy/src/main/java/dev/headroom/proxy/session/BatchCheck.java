package dev.headroom.proxy.session;

import static java.util.Objects.requireNonNull;

import dev.headroom.proxy.session.CatalogCheck.Finding;
import dev.headroom.sql.Effect;
import dev.headroom.sql.Effects;
import dev.headroom.sql.catalog.Assessment;
import dev.headroom.sql.catalog.Call;
import dev.headroom.sql.catalog.ExecutedStatements;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.Recipient;
import dev.headroom.wire.ReplyObserver;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Makes sure that a batch's reads had no effect. Those that are sent in one turn of the loop form one read-only transaction,
 * which ends in a check and a single Sync, so that the server answers them all in one write. If a check leaves any doubt,
 * their names are looked up once the backend owes nothing.
 */
final class BatchCheck implements ExecutedStatements.Session, ReplyObserver {
    private static final Call READ_ONLY = new Call("SELECT pg_catalog.set_config('transaction_read_only', 'on', true)");

    /** PostgreSQL has refused any write to a table, and nothing else here is state that its client would miss. */
    private static final Effects HARMLESS =
            Effects.of(Effect.WRITES, Effect.VOLATILE, Effect.RUNS_ROUTINE, Effect.REPLACED, Effect.CATALOG_WAS_READ);

    private final Backend backend;
    private final SessionSettings settings;
    private final Batch batch;
    private final ExecutedStatements executed = new ExecutedStatements(this);
    private final Runnable endTransaction = this::endTransaction;
    private final Consumer<Finding> onChecked = this::note;
    private Finding finding = Finding.UNCHANGED;
    private int transactions;
    private boolean transactionOpen;
    private boolean readOnly;
    private int owed;
    private boolean inDoubt;
    private long explainedBytes;

    BatchCheck(Backend backend, SessionSettings settings, Batch batch) {
        this.backend = backend;
        this.settings = settings;
        this.batch = batch;
    }

    /** A read is about to be sent. */
    void sending(PureRead read) {
        Shape shape = requireNonNull(read.shape);
        executed.add(shape, backend.tenant.catalog());
        read.follows = transactionOpen;
        if (!transactionOpen) {
            transactionOpen = true;
            transactions++;
            readOnly = false;
            backend.link.loop().execute(endTransaction);
        }
        read.transaction = transactions;
        // A read that uses no name at all, such as SELECT 1, can hide nothing.
        if (!readOnly && !shape.analysis().references().isEmpty()) {
            readOnly = true;
            backend.poolerStatements.send(READ_ONLY, Recipient.POOLER, backend.poolerStatements.forgetting);
        }
    }

    private void endTransaction() {
        transactionOpen = false;
        if (backend.isUsable()) {
            owed++;
            if (executed.usesNames()) {
                backend.catalog.checkWithin(Recipient.POOLER, onChecked);
            }
            backend.requests.sync(Recipient.POOLER, this);
        }
    }

    private void note(Finding found) {
        finding = found;
    }

    /** A transaction has ended. */
    @Override
    public void succeeded() {
        Finding found = finding;
        finding = Finding.UNCHANGED;
        checked(found);
    }

    /** Under SERIALIZABLE a commit can fail, and what its reads saw does not hold then. */
    @Override
    public void failed(@Nullable ErrorResponse error) {
        if (backend.isUsable()) {
            batch.sendAnsweredAway();
            succeeded();
        }
    }

    private void checked(Finding found) {
        if (found == Finding.SKIPPED) {
            // A read has failed. Any later check vouches for all that came before it.
            if (owed == 1 && !transactionOpen) {
                backend.catalog.check(this::checked);
            } else {
                owed--;
            }
            return;
        }
        owed--;
        inDoubt |= found == Finding.IN_DOUBT || (executed.bytes() != explainedBytes && !isExplained());
        if (!inDoubt) {
            batch.deliver();
        }
    }

    private boolean isExplained() {
        explainedBytes = executed.bytes();
        return backend.catalog.names.explain(executed) && executed.effects().isEmpty() && suitServer();
    }

    private boolean suitServer() {
        return !backend.server.isReplica() || Assessment.suitedReplica(executed.effects());
    }

    boolean isUnderWay() {
        return transactionOpen || owed > 0;
    }

    boolean isInDoubt() {
        return inDoubt;
    }

    /** Runs {@code then} unless the backend is lost meanwhile. */
    void lookUp(Runnable then) {
        backend.catalog.lookUp(executed, then);
    }

    /** After the look-up, whether the first read can neither have seen another's state nor left any of its own. */
    boolean repliesAreRight() {
        return executed.effects().without(HARMLESS).isEmpty()
                && suitServer()
                && !backend.defined.showOthers(executed.effects().readSettings(), settings);
    }

    Effects effects() {
        return executed.effects();
    }

    @Override
    public List<String> paths() {
        return backend.pathsOf(settings);
    }

    @Override
    public String encoding() {
        return backend.reported().get("client_encoding");
    }
}
