package dev.headroom.proxy.relay;

import static dev.headroom.wire.BackendMessages.IDLE;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.Pool;
import dev.headroom.core.admission.Refusal;
import dev.headroom.core.admission.Slot;
import dev.headroom.proxy.config.PoolMode;
import dev.headroom.proxy.io.Link;
import dev.headroom.proxy.io.Loop;
import dev.headroom.proxy.state.ClientStatements;
import dev.headroom.proxy.state.ReportedParameters;
import dev.headroom.proxy.state.SessionSettings;
import dev.headroom.proxy.state.Shape;
import dev.headroom.sql.Analysis;
import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.Frames;
import dev.headroom.wire.FrontendMessages;
import dev.headroom.wire.SqlState;
import dev.headroom.wire.StartupPacket;
import io.netty.buffer.ByteBuf;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A logged-in client, and the state that it would have on a connection of its own.
 *
 * <p>It is free, waiting (it has a claim), served (it has a lease), in a batch, or closed. While it is free {@link LocalReplies}
 * answers what needs no backend, and anything else makes it ask for one. A message stays in the input until somebody
 * has dealt with it, so waiting is only a matter of not reading on.
 */
final class Session implements Link.Reader, Claim.Claimant {
    /** How long a Parse that comes alone waits before it is accepted unchecked. */
    private static final long PARSE_PATIENCE = TimeUnit.SECONDS.toNanos(1);

    private static final long CANCEL_RETRY = TimeUnit.MILLISECONDS.toNanos(20);
    private static final int CANCEL_TRIES = 250;
    private static final int SHORT_SECRET = 4;
    private static final int LONG_SECRET = 32;
    private static final ErrorResponse CANCELED =
            ErrorResponse.error(SqlState.QUERY_CANCELED, "canceling statement due to user request");

    final Relay relay;
    final Link link;
    final PoolMode mode;
    final Message message = new Message();
    final LocalReplies local = new LocalReplies(this);
    final Reads reads = new Reads(this);
    final ClientStatements statements = new ClientStatements();

    /** What RESET returns to. */
    final SessionSettings startup;

    final ReportedParameters startupReported;
    SessionSettings settings;

    /** Marks the one backend whose sequence values are this client's latest. */
    Object sequenceMark = this;

    @Nullable
    Subscriptions subscriptions;

    private final int number;
    private Destination destination;
    private ReportedParameters reported = ReportedParameters.NONE;
    private byte status = IDLE;
    private int requestsAnswered;
    private @Nullable Claim claim;
    private @Nullable Lease lease;
    private Intent intent = Intent.WRITE;
    private long deadline;
    private boolean waiting;
    private boolean onlyParses;
    private boolean closed;

    Session(
            Relay relay,
            Link link,
            Destination destination,
            int number,
            SessionSettings startup,
            ReportedParameters startupReported) {
        this.relay = relay;
        this.link = link;
        this.destination = destination;
        this.number = number;
        this.startup = startup;
        this.startupReported = startupReported;
        settings = startup;
        mode = destination.route().mode();
    }

    void start(int protocolVersion) {
        link.setReader(this);
        report(startupReported);
        int secret = protocolVersion >= StartupPacket.PROTOCOL_3_2 ? LONG_SECRET : SHORT_SECRET;
        Frames.write(link.out(), BackendMessages.BACKEND_KEY_DATA, relay.sessions.add(this, number, secret));
        ready(IDLE);
        closeIfDraining();
    }

    @Override
    public void read(ByteBuf in) {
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
        if (lease != null) {
            return lease.relay(message);
        }
        return claim == null && link.isWritable() && (local.answer(message) || acquire());
    }

    /** Returns whether there was no need to wait. */
    private boolean acquire() {
        destination = destination.current();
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
        return false;
    }

    @Override
    public void acquired(Backend backend) {
        claim = null;
        attach(backend);
        link.resume();
    }

    private void attach(Backend backend) {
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
        if (error.isFatal()) {
            close(error);
            return;
        }
        if (onlyParses) {
            local.acceptParses();
        } else {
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
    void cancel(Runnable done) {
        cancel(requestsAnswered, CANCEL_TRIES, done);
    }

    private void cancel(int request, int triesLeft, Runnable done) {
        if (closed || request != requestsAnswered || triesLeft == 0) {
            done.run();
        } else if (reads.isRunningAlone()) {
            reads.cancel(done);
        } else if (claim != null || reads.isBatched()) {
            stopWaiting();
            local.refuse(CANCELED);
            link.resume();
            done.run();
        } else if (lease != null && lease.canCancel()) {
            lease.cancel(done);
        } else if (link.hasInput() || (lease != null && lease.isAnswering())) {
            // The request is behind one of the pooler's own statements, which the cancel must not hit.
            link.loop().schedule(() -> link.execute(() -> cancel(request, triesLeft - 1, done)), CANCEL_RETRY);
        } else {
            done.run();
        }
    }

    private void stopWaiting() {
        reads.leave();
        if (claim != null) {
            claim.withdraw();
            claim = null;
        }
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
        requestsAnswered++;
        waiting = false;
        onlyParses = false;
        reads.finished();
        BackendMessages.readyForQuery(link.out(), transactionStatus);
    }

    Analysis analysis(Message of) {
        return of.analysis(relay.shapes(link.loop()), reported.dialect());
    }

    Shape shape(Analysis analysis) {
        return destination.tenant().shape(analysis, link.loop());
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

    void closeIfDraining() {
        if (relay.isDraining() && claim == null && isAtRest() && !link.hasInput()) {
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

    void close(@Nullable ErrorResponse error) {
        if (closed) {
            return;
        }
        closed = true;
        relay.sessions.remove(number);
        relay.dismiss(link, reads.isInMessage() || (lease != null && lease.backend.isInMessage()) ? null : error);
        stopWaiting();
        if (subscriptions != null) {
            subscriptions.clear();
        }
        if (lease != null) {
            lease.abandon();
        }
    }
}
