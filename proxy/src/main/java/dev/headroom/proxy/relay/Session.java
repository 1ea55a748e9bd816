package dev.headroom.proxy.relay;

import static dev.headroom.wire.BackendMessages.IDLE;
import static java.util.Objects.requireNonNullElse;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.Pool;
import dev.headroom.core.admission.Refusal;
import dev.headroom.core.admission.Slot;
import dev.headroom.proxy.config.PoolMode;
import dev.headroom.proxy.io.Link;
import dev.headroom.proxy.io.Loop;
import dev.headroom.proxy.relay.Patience.Phase;
import dev.headroom.proxy.state.ClientStatements;
import dev.headroom.proxy.state.ReportedParameters;
import dev.headroom.proxy.state.SessionSettings;
import dev.headroom.proxy.state.Shape;
import dev.headroom.proxy.stats.Counter;
import dev.headroom.sql.Analysis;
import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.FrontendMessages;
import io.netty.buffer.ByteBuf;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A logged-in client, and the state that it would have on a connection of its own.
 *
 * <p>It is free, waiting (it has a claim), served (it has a lease), in a batch, or closed. While it is free {@link LocalReplies}
 * answers what needs no backend, and anything else makes it ask for one. A message stays in the input until somebody
 * has dealt with it, so waiting is only a matter of not reading on.
 */
final class Session implements Link.Reader, Claim.Claimant, Occupant, Cancellable {
    /** How long a Parse that comes alone waits before it is accepted unchecked. */
    private static final long PARSE_PATIENCE = TimeUnit.SECONDS.toNanos(1);

    final Seat seat;
    final Relay relay;
    final Link link;
    final Activity activity;
    final Cancels cancels = new Cancels(this);
    final Message message = new Message();
    final LocalReplies local = new LocalReplies(this);
    final Reads reads = new Reads(this);
    final ClientStatements statements = new ClientStatements();

    /** What RESET returns to. */
    final SessionSettings startup;

    final ReportedParameters startupReported;
    SessionSettings settings;
    PoolMode mode;

    /** The waiting request has had its notice. */
    boolean toldOfWait;

    /** Marks the one backend whose sequence values are this client's latest. */
    Object sequenceMark = this;

    @Nullable
    Subscriptions subscriptions;

    private final int number;
    private Destination destination;
    private ReportedParameters reported = ReportedParameters.NONE;
    private byte status = IDLE;
    private @Nullable Claim claim;
    private @Nullable Lease lease;

    /** Where its batch is, unless that is still waiting. */
    private @Nullable Backend batchedOn;

    private Intent intent = Intent.WRITE;
    private long deadline;
    private boolean waiting;
    private boolean sharesBatch;
    private boolean onlyParses;
    private boolean closed;
    private boolean latecomer;

    Session(
            Seat seat,
            Destination destination,
            int number,
            SessionSettings startup,
            ReportedParameters startupReported) {
        this.seat = seat;
        relay = seat.relay;
        link = seat.link;
        activity = new Activity(link, seat.welcome());
        this.destination = destination;
        this.number = number;
        this.startup = startup;
        this.startupReported = startupReported;
        settings = startup;
        mode = destination.route().mode();
    }

    void start() {
        link.setReader(this);
        seat.occupy(this);
        report(startupReported);
        seat.issueKey(this, number);
        BackendMessages.readyForQuery(link.out(), IDLE);
        activity.loggedIn();
        if (relay.exit().is(Shutdown.DRAIN)) {
            latecomer = true;
            link.loop().schedule(() -> link.execute(this::endGrace), Exit.GRACE.toNanos());
        }
    }

    @Override
    public void read(ByteBuf in) {
        activity.heard();
        if (message.isStreaming() && !closed) {
            if (!message.stream(in)) {
                return;
            }
            if (lease != null) {
                lease.progressed();
            }
        }
        while (!closed && !message.isStreaming() && in.isReadable()) {
            if (!message.frame(in, in.readerIndex(), destination.config().maxStatementBytes())) {
                link.expect(message.needed());
                return;
            }
            if (!handle()) {
                return;
            }
        }
    }

    /** Returns false if the message has to wait. */
    private boolean handle() {
        if (reads.isBatched()) {
            return false;
        }
        if (message.type() == FrontendMessages.TERMINATE) {
            if (lease == null || !lease.isAnswering()) {
                close(null);
            }
            return false;
        }
        message.obey(relay.config().clients());
        activity.offered(message);
        if (lease == null && (claim != null || !link.isWritable())) {
            return false;
        }
        Lease held = lease;
        if (held != null ? held.relay(message) : local.answer(message)) {
            activity.taken();
            return true;
        }
        return held == null && acquire();
    }

    /** Returns whether there was no need to wait. */
    private boolean acquire() {
        if (relay.exit().is(Shutdown.WAIT_FOR_SERVERS)) {
            close(Exit.NO_MORE_WORK);
            return false;
        }
        destination = destination.current();
        mode = destination.route().mode();
        Pool<Backend> pool = destination.pool();
        Loop loop = link.loop();
        Loop home = relay.loops.get(Tenant.of(pool).placement().loopFor(number));
        if (home != loop && subscriptions == null && link.canMove()) {
            link.move(home, () -> {});
            return false;
        }
        long now = System.nanoTime();
        if (reads.batch(message, Tenant.of(pool), now)) {
            return lease != null;
        }
        intent = Intent.of(this, message);
        Slot<Backend> slot = pool.tryAcquire(intent.lane(), destination.login(), loop.index(), settings, now);
        if (slot != null && Claim.isAtHand(slot, loop)) {
            attach(slot.connection());
            return true;
        }
        return await(pool, slot, now);
    }

    /**
     * A client that prepares while its other connections hold the pool would wait for ever. So a Parse that comes alone
     * is accepted unchecked: at once if one like it has been valid, and otherwise after a short wait.
     */
    private boolean await(Pool<Backend> pool, @Nullable Slot<Backend> slot, long now) {
        Lane lane = intent.lane();
        long deadline = deadline(now);
        onlyParses = local.canAcceptParses(message);
        if (onlyParses && slot == null && shape(analysis(message)).parses() && pool.isFull(lane)) {
            local.acceptParses();
            return true;
        }
        if (onlyParses && deadline - now > PARSE_PATIENCE) {
            deadline = now + PARSE_PATIENCE;
        }
        claim = new Claim(destination, lane, link.loop(), deadline, this).start(slot);
        beginWait();
        return false;
    }

    private void beginWait() {
        Duration notice = relay.config().clients().waitNotice();
        if (!notice.isZero()) {
            seat.lookAgainWithin(notice.toNanos());
        }
    }

    /** The request has joined a batch, which has this backend or is waiting for one. */
    void batched(@Nullable Backend backend) {
        batchedOn = backend;
        if (backend == null) {
            beginWait();
        } else {
            activity.served();
            sharesBatch = backend.currentHolder() instanceof Batch batch && batch.client() != null;
        }
    }

    @Override
    public void acquired(Backend backend) {
        claim = null;
        attach(backend);
        link.resume();
    }

    private void attach(Backend backend) {
        activity.served();
        reads.startAlone();
        lease = backend.lease;
        lease.begin(this, intent);
    }

    /** A batch passes its backend on. */
    void serveAlone(Backend backend) {
        intent = Intent.DECLARED_READ;
        acquired(backend);
    }

    /** A batch has sent the reply, all but the ReadyForQuery. */
    void answered(ReportedParameters current) {
        reads.consume();
        activity.taken();
        activity.add(Counter.BATCHED_READS, 1);
        activity.add(Counter.SHARED_READS, sharesBatch ? 1 : 0);
        report(current);
        ready(IDLE);
        rested(false);
    }

    /** The waiting request's deadline, however often it starts to wait. */
    long deadline(long now) {
        if (!waiting) {
            waiting = true;
            deadline = destination.deadline(now);
        }
        return deadline;
    }

    @Override
    public void refused(Refusal.Kind kind, ErrorResponse error) {
        claim = null;
        activity.waited();
        if (error.isFatal()) {
            close(error);
            return;
        }
        if (onlyParses) {
            local.acceptParses();
        } else {
            destination.tenant().refused(error);
            local.refuse(error);
        }
        link.resume();
    }

    /** The lease has come to rest: it has ended, or is kept between transactions. */
    void rested(boolean ended) {
        if (ended) {
            lease = null;
        }
        if (subscriptions != null) {
            subscriptions.deliver();
        }
        closeIfDraining();
        link.resume();
    }

    /** Runs {@code done} once the cancel can have no further effect. */
    @Override
    public void cancel(Runnable done) {
        cancels.cancel(done);
    }

    /** Leaves the queue or the batch. Returns false if it was in neither. */
    boolean stopWaiting() {
        boolean was = claim != null || reads.isBatched();
        reads.leave();
        if (claim != null) {
            claim.withdraw();
            claim = null;
        }
        return was;
    }

    @SuppressWarnings("ReferenceEquality") // They are interned.
    void report(ReportedParameters current) {
        if (current != reported) {
            current.writeChanges(reported, link.out());
            reported = current;
        }
    }

    void ready(byte transactionStatus) {
        status = transactionStatus;
        cancels.requestAnswered();
        toldOfWait = false;
        batchedOn = null;
        waiting = false;
        onlyParses = false;
        reads.finished();
        BackendMessages.readyForQuery(link.out(), transactionStatus);
        activity.answered(status != IDLE, lease != null && !lease.backend.replies.isEmpty());
    }

    Analysis analysis(Message of) {
        return of.analysis(relay.shapes(link.loop()), reported.dialect());
    }

    Shape shape(Analysis analysis) {
        return destination.tenant().shape(analysis, link.loop());
    }

    @Override
    public Link link() {
        return link;
    }

    Destination destination() {
        return destination;
    }

    ReportedParameters reported() {
        return reported;
    }

    /** Whether it is outside a transaction, with no reply under way. */
    boolean isAtRest() {
        return status == IDLE && (lease == null || lease.isResting());
    }

    boolean isClosed() {
        return closed;
    }

    @Nullable
    Lease lease() {
        return lease;
    }

    Phase phase() {
        if (claim != null || (reads.isBatched() && batchedOn == null)) {
            return Phase.WAITING;
        }
        if (lease != null && lease.isSettlingUnseen() && !link.hasInput()) {
            return Phase.IDLE;
        }
        if (reads.isBatched() || (lease != null && (lease.isAnswering() || !lease.backend.replies.isEmpty()))) {
            return Phase.RUNNING;
        }
        return isAtRest() ? Phase.IDLE : Phase.IDLE_IN_TRANSACTION;
    }

    @Override
    public Presence presence(long now) {
        return Presences.of(this, lease != null ? lease.backend : reads.isBatched() ? batchedOn : null, now);
    }

    @Override
    public long enforceTimeouts(long now) {
        return Patience.enforce(
                this,
                requireNonNullElse(seat.destination(), destination).route().timeouts(),
                now);
    }

    @Override
    public void reconfigured() {
        Destination latest = seat.destination();
        if (phase() == Phase.WAITING && (latest == null || !latest.login().equals(destination.login()))) {
            stopWaiting();
            link.resume();
        }
    }

    @Override
    public void shuttingDown(Shutdown form) {
        if (phase() == Phase.WAITING) {
            Occupant.super.shuttingDown(form);
        }
        closeIfDraining();
    }

    private void endGrace() {
        latecomer = false;
        closeIfDraining();
    }

    private void closeIfDraining() {
        if (relay.exit().is(Shutdown.DRAIN) && !latecomer && claim == null && isAtRest() && !link.hasInput()) {
            close(Relay.SHUTTING_DOWN);
        }
    }

    @Override
    public void writable() {
        link.resume();
        reads.resume();
        if (lease != null) {
            lease.backend.link.resume();
        }
        if (subscriptions != null) {
            subscriptions.deliver();
        }
    }

    @Override
    public void failed(Throwable cause) {
        close(Relay.explain(cause));
    }

    @Override
    public void closed() {
        close(null);
    }

    @Override
    public void close(@Nullable ErrorResponse error) {
        if (closed) {
            return;
        }
        closed = true;
        activity.countSent();
        seat.dismiss(error, !reads.isInMessage() && !(lease != null && lease.backend.isInMessage()));
        stopWaiting();
        if (subscriptions != null) {
            subscriptions.clear();
        }
        if (lease != null) {
            lease.abandon();
        }
    }
}
