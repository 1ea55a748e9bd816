package dev.headroom.proxy.session;

import dev.headroom.proxy.server.ReportedParameters;
import dev.headroom.sql.Analysis;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.Recipient;
import dev.headroom.wire.SqlState;
import java.util.ArrayList;
import java.util.List;

/**
 * Brings a backend to where its client believes the session is, ahead of each transaction: its settings, its channels,
 * and the BEGIN or the failure that {@link LocalReplies} has already told it of.
 */
final class SessionRestore {
    private final Lease lease;
    private final Backend backend;
    private final RequestRelay requests;
    private final SetupStatements setup;
    private boolean needed;
    private boolean discardedAll;

    SessionRestore(Lease lease, RequestRelay requests) {
        this.lease = lease;
        this.requests = requests;
        backend = lease.backend;
        setup = new SetupStatements(backend, this::failed);
    }

    /** The next request is the first of a transaction. */
    void require() {
        needed = true;
        discardedAll = false;
    }

    /** The client's DISCARD ALL leaves the backend at the server's defaults, and the client at its startup settings. */
    void discarded() {
        needed = true;
        discardedAll = true;
    }

    boolean isNeeded() {
        return needed;
    }

    boolean isUnconfirmed() {
        return setup.isUnconfirmed() || backend.catalog.isRenewing();
    }

    /** Whether a cancel would miss the client's own statement. */
    boolean isInTheWay() {
        return needed || setup.mayBeRunning() || backend.catalog.isRenewing();
    }

    /** The parameters that the client is to be told of. */
    ReportedParameters reported() {
        return discardedAll ? lease.session().state.startupReported.onServerOf(backend.reported()) : backend.reported();
    }

    /** Returns false if what was sent has to be seen to succeed first. */
    boolean send() {
        Session client = lease.session();
        if (!discardedAll && lease.implicit.isUntouched() && !lease.changes.usesNames()) {
            backend.catalog.renewIfDue();
        }
        List<String> others = lease.handover.relisten();
        if (lease.sequences.mustForgetFor(client.state.sequenceMark)) {
            others = new ArrayList<>(others);
            others.add(SequenceValues.FORGET);
            lease.sequences.forgotten();
        }
        SessionSettings before = backend.settings;
        if (setup.restore(client.state.settings, others)
                && (before.hasTightTimeout() || client.state.settings.hasTightTimeout())) {
            return false;
        }
        needed = false;
        discardedAll = false;
        if (lease.replica != null) {
            // The transaction stays deferred.
            return true;
        }
        Analysis begin = client.local.deferredBegin();
        if (client.local.hasFailedTransaction()) {
            lease.changes.erred();
            lease.implicit.sentBegin();
            backend.requests.query("BEGIN; SELECT 1 / 0 AS transaction_was_refused", Recipient.POOLER, null);
        } else if (begin != null) {
            lease.implicit.sentBegin();
            setup.run(client.local.deferredSql());
            requests.note(client.shape(begin));
            if (client.deferred.hasRead()) {
                // It takes the first snapshot, after which the server refuses to change the isolation level.
                setup.run("SELECT");
            }
        }
        lease.suspension.begin(client);
        client.local.handedOver();
        return true;
    }

    /** If nothing of the client's is on this backend, a time limit that stopped the setup costs only the backend. */
    private void failed(ErrorResponse error) {
        Session client = lease.session();
        if (lease.replica != null
                ? lease.replica.survivesLoss(false)
                : lease.isUntouched() && error.code().equals(SqlState.QUERY_CANCELED)) {
            lease.discard();
            return;
        }
        client.close(ErrorResponse.fatal(error.code(), "the session's settings could not be restored")
                .detail(error.message()));
    }
}
