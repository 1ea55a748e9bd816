package dev.headroom.proxy.session;

import dev.headroom.proxy.session.CatalogCheck.Finding;
import dev.headroom.wire.Recipient;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Makes sure of what the names in a lease's transactions hid. The check goes out in the same write as the request that
 * ends the transaction, so that it costs no round trip. After a COMMIT or a pure read it shares that request's Sync too.
 */
final class TransactionCheck {
    private final Backend backend;
    private final CatalogCheck catalog;
    private final SessionChanges changes;
    private final Consumer<Finding> onAnswer = this::answered;
    private int owed;

    /** Nothing of the client's has been sent after the last check. */
    private boolean coversAll;

    private @Nullable Runnable waiting;

    TransactionCheck(Lease lease) {
        backend = lease.backend;
        catalog = backend.catalog;
        changes = lease.changes;
    }

    /** Something of the client's is about to go out. */
    void outdate() {
        coversAll = false;
    }

    /** Whether one would be worth sending now. */
    boolean isDue() {
        return !coversAll && changes.usesNames() && canCheck() && !backend.replies.isSkipping();
    }

    /**
     * The Sync comes next, and nothing of the client's runs there.
     *
     * @param ended a COMMIT or a ROLLBACK has just gone out; otherwise a failure of the check fails the client's transaction
     */
    void sendAheadOfSync(boolean ended) {
        owed++;
        coversAll = true;
        catalog.checkWithin(ended ? Recipient.POOLER : Recipient.CLIENT_ON_ERROR, onAnswer);
    }

    /** The request that has just gone out should end the transaction. */
    void sendBehind() {
        if (isDue()) {
            owed++;
            coversAll = true;
            catalog.checkBehind(onAnswer);
        }
    }

    /** Whether a check has followed all that the client has sent. */
    boolean isSent() {
        return coversAll;
    }

    /** A look-up sets the client's settings aside, which the check is too short to do. */
    boolean canCheck() {
        return catalog.names.lastLookupSucceeded()
                && !backend.settings.hindersOwnStatements()
                && !changes.effects().settings().contains("default_transaction_deferrable");
    }

    /** The transaction has ended. Completes the changes and runs {@code then}, unless the backend is lost meanwhile. */
    void finish(Runnable then) {
        if (owed > 0) {
            waiting = then;
        } else if (!changes.usesNames() || (coversAll && catalog.names.explain(changes))) {
            then.run();
        } else if (!coversAll && !changes.outrunsCatalog() && canCheck()) {
            owed++;
            coversAll = true;
            waiting = then;
            catalog.check(onAnswer);
        } else {
            if (!coversAll) {
                backend.plans.dropAll();
            }
            coversAll = true;
            catalog.lookUp(changes, then);
        }
    }

    private void answered(Finding finding) {
        coversAll &= finding != Finding.SKIPPED;
        Runnable then = waiting;
        if (--owed == 0 && then != null) {
            waiting = null;
            if (backend.isUsable()) {
                finish(then);
            }
        }
    }
}
