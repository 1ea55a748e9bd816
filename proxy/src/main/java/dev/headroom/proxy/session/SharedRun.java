package dev.headroom.proxy.session;

import static dev.headroom.wire.FrontendMessages.BIND;
import static dev.headroom.wire.FrontendMessages.EXECUTE;
import static dev.headroom.wire.FrontendMessages.QUERY;

import dev.headroom.proxy.session.SharedPlans.Plan;
import dev.headroom.proxy.stats.Counter;
import dev.headroom.sql.Access;
import dev.headroom.sql.Effect;
import dev.headroom.sql.Effects;
import dev.headroom.sql.catalog.Call;
import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.Frames;
import dev.headroom.wire.FrontendMessages;
import dev.headroom.wire.Recipient;
import dev.headroom.wire.ReplyObserver;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Runs a lease's request by one of its backend's {@link SharedPlans}, so that the client gets the replies that its own text would have.
 *
 * <p>All that can go wrong only for a shared plan shows before the statement runs, at its Bind or at the Describe of its witness: a
 * result or a column whose type has changed, or a value that its type cannot take. The client's own request is then sent instead. In a
 * transaction block those two stand under a savepoint, which is released before the statement runs and so takes no transaction id.
 * A statement with no result and no inferred type needs none, as it fails only where its text would.
 */
final class SharedRun {
    private static final Call SAVEPOINT = new Call("SAVEPOINT headroom_shared_plan");
    private static final Call RELEASE = new Call("RELEASE headroom_shared_plan");
    private static final String UNDO = "ROLLBACK TO headroom_shared_plan;" + RELEASE.sql();
    private static final ReplyObserver FAILING = new ReplyObserver() {};
    private static final Effects MAY_GO_BEFORE =
            PlanMatch.ORDINARY.with(Effects.of(Effect.OPENS_TRANSACTION, Effect.ROLLS_BACK));

    /** The classes of SQLSTATE for a cancel, a time limit, a deadlock and the server's own trouble. A second try would undo those. */
    private static final Set<String> FINAL_ERRORS = Set.of("40", "53", "55", "57", "58");

    private final Lease lease;
    private final Backend backend;
    private final ReplyObserver binding = new Binding(false, true);
    private final ReplyObserver lastBinding = new Binding(true, true);
    private final ReplyObserver saving = new Binding(false, false);
    private final ReplyObserver releasing = new Binding(true, false);
    private final ReplyObserver asForQuery = new AsForQuery();
    private final ReplyObserver committing = new Committing();

    /** The client's request, until it is known to be needed no more. */
    private final ByteBuf original = Unpooled.buffer(0);

    /** Replies that the server sends sooner than it would for a Query. */
    private final ByteBuf early = Unpooled.buffer(0);

    private @Nullable Plan plan;
    private int[] spans = {};
    private boolean forQuery;
    private boolean inBlock;
    private boolean underSavepoint;
    private boolean writes;
    private boolean awaitsBind;
    private boolean mustRetry;

    /** The client's error has failed only the savepoint, where it would have failed the transaction and freed its locks. */
    private boolean mustFail;

    private boolean holdsDescription;

    SharedRun(Lease lease) {
        this.lease = lease;
        backend = lease.backend;
    }

    /**
     * Returns whether it has sent the Bind of a shared plan for the request that starts with this Query or Parse. For a Query the caller
     * goes on with {@link #sendRest}. For a Parse it relays the rest as usual, but for the Bind.
     */
    boolean bind(ClientMessage first, Shape shape, boolean batchOpen) {
        Session client = lease.session();
        if (batchOpen || !isStateKnown()) {
            return false;
        }
        PlanMatch match = client.caches().shapes().planMatch;
        Plan found = match.find(client, first, shape, backend);
        // What a client sends behind it would have to wait for the outcome.
        if (found == null || first.buffer().writerIndex() > first.start() + match.length()) {
            return false;
        }
        boolean inferred = found.hasWitness;
        plan = found;
        forQuery = first.type() == QUERY;
        awaitsBind = !forQuery;
        writes = shape.analysis().access() != Access.READ;
        inBlock = lease.flow.sentAny() ? backend.status() != BackendMessages.IDLE : lease.implicit.isInBlock();
        underSavepoint = inBlock && (found.returnsRows || inferred);
        remember(first, match, found);
        if (underSavepoint) {
            backend.poolerStatements.send(SAVEPOINT, Recipient.POOLER, saving);
        }
        backend.requests.changing("");
        backend.requests.expect(BIND, Recipient.POOLER, inferred || underSavepoint ? binding : lastBinding);
        match.writeBind(backend.link.out(), found);
        if (inferred) {
            backend.requests.describe(found.witnessName, Recipient.POOLER, underSavepoint ? binding : lastBinding);
        }
        if (underSavepoint) {
            backend.poolerStatements.sendAside(RELEASE, releasing);
        }
        client.counters.add(Counter.SHARED_PLAN_RUNS, 1);
        return true;
    }

    /** Whether the session is as the plans were prepared for, and either outside a transaction or in a block that has not failed. */
    private boolean isStateKnown() {
        SessionChanges changes = lease.changes;
        boolean answered = lease.flow.sentAny()
                ? backend.replies.isEmpty() && backend.status() != BackendMessages.FAILED
                : changes.allTookEffect();
        return answered
                && lease.implicit.isClosed()
                && !backend.requests.hasRunWithin()
                && changes.effects().isWithin(MAY_GO_BEFORE)
                && !changes.changesSettings()
                && !changes.outrunsCatalog()
                && lease.pins().isEmpty()
                && lease.session().state.subscriptions == null;
    }

    private void remember(ClientMessage first, PlanMatch match, Plan found) {
        if (!inBlock || underSavepoint) {
            original.clear().writeBytes(first.buffer(), first.start(), match.length());
            return;
        }
        int count = 2 * found.template.holes();
        spans = spans.length < count ? new int[count] : spans;
        System.arraycopy(match.spans, 0, spans, 0, count);
    }

    /** Whether the Bind that comes next is the one that has been sent already. */
    boolean takeBind() {
        boolean taken = awaitsBind;
        awaitsBind = false;
        return taken;
    }

    /** Runs the portal for a Query. The caller sends the Sync, for this observer. */
    ReplyObserver sendRest() {
        backend.requests.expect(EXECUTE, Recipient.CLIENT, asForQuery);
        FrontendMessages.runPortal(backend.link.out());
        return committing;
    }

    /** Whether the client's own request may yet have to be sent, so that none may follow it. */
    boolean isUndecided() {
        return plan != null || mustRetry || mustFail;
    }

    /** A ReadyForQuery has come. Returns true, having sent what leads to another, if it is not the client's. */
    boolean retries() {
        if (mustFail) {
            mustFail = false;
            lease.activate();
            backend.requests.query(UNDO, Recipient.POOLER, null);
            backend.requests.provokeError(FAILING);
            backend.requests.sync(Recipient.CLIENT, null);
            return true;
        }
        if (!mustRetry) {
            return false;
        }
        mustRetry = false;
        lease.activate();
        if (underSavepoint) {
            backend.requests.query(UNDO, Recipient.POOLER, null);
        }
        if (forQuery) {
            backend.requests.expect(QUERY, Recipient.CLIENT, null);
            backend.link.out().writeBytes(original);
        } else {
            backend.requests.changing("");
            backend.requests.expect(EXECUTE, Recipient.CLIENT, new Parsing());
            backend.link.out().writeBytes(original, original.readableBytes() - Frames.HEADER);
            backend.requests.sync(Recipient.CLIENT, null);
        }
        return true;
    }

    /** A message from the server is about to go to the client. */
    void forwarding(ByteBuf in, int index) {
        if (holdsDescription && !backend.isContinuingMessage() && in.getByte(index) == BackendMessages.DATA_ROW) {
            sendEarlyReplies();
        }
    }

    private void sendEarlyReplies() {
        Session client = lease.client();
        if (client != null && !client.isClosed() && early.isReadable()) {
            lease.out().writeBytes(early);
        }
        dropEarlyReplies();
    }

    /** The client is about to be sent an error. */
    void dropEarlyReplies() {
        holdsDescription = false;
        early.clear();
    }

    private void send(byte type) {
        Session client = lease.client();
        if (client != null && !client.isClosed()) {
            Frames.write(lease.out(), type);
        }
    }

    /** A plan has failed before its statement ran. Returns whether the client's own request may be tried. */
    static boolean failedToBind(Backend backend, Plan plan, ErrorResponse error) {
        String kind = error.code().substring(0, 2);
        // A value that is wrong says nothing against the plan.
        if (!kind.equals("22")) {
            backend.plans.drop(plan);
        }
        return !FINAL_ERRORS.contains(kind);
    }

    /** The error is the one that the client's own text would have had, but for its position. */
    private void passOn(ErrorResponse error, Plan failed) {
        Session client = lease.client();
        if (client == null || client.isClosed()) {
            return;
        }
        // The client's Parse would have met all but a fault in its values.
        if (!forQuery && (error.code().startsWith("22") || error.code().startsWith("08"))) {
            send(BackendMessages.PARSE_COMPLETE);
        } else {
            client.state.statements.put("", null);
        }
        boolean moved = error.position() > 0 && inBlock && !underSavepoint;
        lease.sendError(moved ? error.at(failed.template.positionIn(spans, error.position())) : error);
    }

    /** Follows one of the messages ahead of the statement's run. */
    private final class Binding implements ReplyObserver {
        private final boolean last;
        private final boolean undoable;

        Binding(boolean last, boolean undoable) {
            this.last = last;
            this.undoable = undoable;
        }

        /** Reading a value can raise one. */
        @Override
        public boolean passesNotices() {
            return true;
        }

        @Override
        public void succeeded() {
            if (last) {
                plan = null;
                if (!forQuery) {
                    send(BackendMessages.PARSE_COMPLETE);
                    send(BackendMessages.BIND_COMPLETE);
                }
            }
        }

        @Override
        public void failed(@Nullable ErrorResponse error) {
            Plan failed = plan;
            plan = null;
            awaitsBind = false;
            if (error == null || failed == null) {
                return;
            }
            mustRetry = failedToBind(backend, failed, error) && undoable && (!inBlock || underSavepoint);
            if (!mustRetry) {
                mustFail = underSavepoint;
                passOn(error, failed);
            }
        }
    }

    /** For a Query the server describes a write's result only once it has run, and outside a block commits before it says so. */
    private final class AsForQuery implements ReplyObserver {
        @Override
        public boolean reply(byte type, ByteBuf body) {
            boolean description = type == BackendMessages.ROW_DESCRIPTION && writes;
            if (type == BackendMessages.COMMAND_COMPLETE && holdsDescription) {
                sendEarlyReplies();
            }
            if (description || (type == BackendMessages.COMMAND_COMPLETE && !inBlock)) {
                holdsDescription = description;
                early.writeByte(type)
                        .writeInt(Integer.BYTES + body.readableBytes())
                        .writeBytes(body);
                return false;
            }
            return type != BackendMessages.NO_DATA;
        }
    }

    private final class Committing implements ReplyObserver {
        @Override
        public void succeeded() {
            sendEarlyReplies();
        }

        @Override
        public void failed(@Nullable ErrorResponse error) {
            dropEarlyReplies();
        }
    }

    /** Follows the client's own Parse, Bind and Execute. */
    private final class Parsing implements ReplyObserver {
        private final Session client = lease.session();
        private boolean parsed;

        @Override
        public boolean reply(byte type, ByteBuf body) {
            parsed |= type == BackendMessages.PARSE_COMPLETE;
            return true;
        }

        @Override
        public void failed(@Nullable ErrorResponse error) {
            if (!parsed) {
                client.state.statements.put("", null);
            }
        }
    }
}
