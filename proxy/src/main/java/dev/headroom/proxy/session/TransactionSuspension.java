package dev.headroom.proxy.session;

import static dev.headroom.wire.FrontendMessages.BIND;
import static dev.headroom.wire.FrontendMessages.EXECUTE;
import static dev.headroom.wire.FrontendMessages.FUNCTION_CALL;
import static dev.headroom.wire.FrontendMessages.PARSE;
import static dev.headroom.wire.FrontendMessages.QUERY;

import dev.headroom.proxy.pool.Answer;
import dev.headroom.sql.Analysis;
import dev.headroom.sql.Effect;
import dev.headroom.sql.Effects;
import dev.headroom.sql.catalog.Call;
import dev.headroom.sql.catalog.VerifiedNames;
import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.ErrorResponse;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gives back the backend of a {@link DeferredTransaction} that has had to run a read there. The transaction is ended only after the
 * check has shown, inside it, that the read was as pure as expected. If it was not, the transaction simply goes on.
 */
final class TransactionSuspension {
    static final String READ_COMMITTED = "read committed";
    private static final List<Call> QUESTIONS =
            List.of(VerifiedNames.check(), new Call("SELECT pg_catalog.current_setting('transaction_isolation')"));
    private static final Effects NOTHING_ELSE = Effects.of(Effect.OPENS_TRANSACTION);

    private final Lease lease;
    private final Backend backend;

    /** Set while all that the transaction has done could have been done outside it. */
    private @Nullable Analysis begin;

    private String beginSql = "";
    private boolean portalOpen;

    /** Until a read has been parsed, the transaction has no snapshot, and the questions would give it one. */
    private boolean hasRead;

    TransactionSuspension(Lease lease) {
        this.lease = lease;
        backend = lease.backend;
    }

    /** The client's next transaction is about to reach the backend. */
    void begin(Session client) {
        boolean possible = client.deferred.isPossible();
        begin = possible ? client.local.deferredBegin() : null;
        beginSql = possible ? client.local.deferredSql() : "";
        portalOpen = false;
        hasRead = false;
    }

    /** A statement of the client's own is about to be parsed, described or run. */
    void meets(Shape shape) {
        hasRead = true;
        if (begin != null && !DeferredTransaction.isIndifferent(shape)) {
            begin = null;
        }
    }

    /** A message is about to be sent. A portal that may have rows left needs its transaction. */
    void sending(ClientMessage message) {
        if (begin == null) {
            return;
        }
        byte type = message.type();
        boolean carriesValues = type == QUERY || type == PARSE || type == BIND;
        if (type == FUNCTION_CALL
                || (type == BIND && !message.isOfUnnamedPortal())
                || (carriesValues && (!message.isWhole() || message.mayNameTheMoment(message.size())))) {
            begin = null;
        }
        portalOpen = type == BIND || (portalOpen && !(type == EXECUTE && message.fetchesAll()));
    }

    /** Whether it is worth trying, now that the client has had its answer. */
    boolean isPossible() {
        Session client = lease.session();
        return begin != null
                && hasRead
                && !portalOpen
                && backend.status() == BackendMessages.IN_TRANSACTION
                && !client.link.input().isReadable()
                && backend.canceller.isQuiet()
                && lease.implicit.isClosed()
                && lease.pins().isEmpty()
                && lease.names.canCheck();
    }

    /** Ends in {@link Lease#settle} or {@link Lease#goOn}, unless the backend is lost, which the client then need not notice. */
    void start() {
        lease.session().local.resume(begin, beginSql);
        begin = null;
        backend.ask(QUESTIONS, this::answered);
    }

    private void answered(Answer answer) {
        Session client = lease.session();
        ErrorResponse error = answer.error();
        if (error != null) {
            // The server has failed the transaction, and the client has not been told.
            client.close(error.asFatal());
            lease.goOn();
            return;
        }
        VerifiedNames names = backend.catalog.names;
        boolean readCommitted = READ_COMMITTED.equals(answer.rows().get(1).get(0));
        if (client.deferred.showsServersDefault() && readCommitted) {
            backend.readCommittedAt = backend.link.loop().now();
        }
        boolean unchanged = backend.catalog.finding(answer.rows().get(0)) == CatalogCheck.Finding.UNCHANGED;
        if (readCommitted
                && unchanged
                && names.explain(lease.changes)
                && lease.changes.effects().isWithin(NOTHING_ELSE)) {
            client.deferred.read();
            backend.ask("COMMIT", committed -> lease.settle());
            lease.names.sendBehind();
        } else {
            client.local.handedOver();
            lease.goOn();
        }
    }
}
