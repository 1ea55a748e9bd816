package dev.headroom.proxy.session;

import static java.util.Objects.requireNonNull;

import dev.headroom.core.admission.CloseReason;
import dev.headroom.core.admission.Lane;
import dev.headroom.core.admission.Refusal;
import dev.headroom.core.admission.Slot;
import dev.headroom.proxy.pool.BackendHolder;
import dev.headroom.proxy.pool.BackendWait;
import dev.headroom.proxy.pool.Destination;
import dev.headroom.proxy.pool.PooledConnection;
import dev.headroom.sql.Cleanup;
import dev.headroom.sql.Sql;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.ReplyObserver;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * {@link PureRead}s from several clients on one backend. They share the system calls and the
 * wake-ups, which is where a pooler's time goes.
 *
 * <p>Nothing waits for a batch to fill: a read joins the newest one if the work ahead of it is expected to be short, and
 * otherwise starts another. A reply is kept back until a {@link BatchCheck} has vouched for it, so until then its read can
 * leave and go elsewhere without a trace. The backend still answers a read that has left, and that reply is dropped. Its
 * transactions are read-only, so a read that runs twice has not written, whatever has become of the functions that it calls.
 *
 * <p>If a transaction turns out slow the batch is <em>isolated</em>: all members leave, but for one that had that transaction to
 * itself. A member whose reply is large leaves too.
 */
final class Batch implements BackendHolder, ReplyObserver, BackendWait.Listener {
    /** The most work that a read may find ahead of it. Small, so that a server with many cores still uses them. */
    static final long MAX_COST = TimeUnit.MICROSECONDS.toNanos(250);

    private static final int MAX_MEMBERS = 64;
    private static final String READ_ONLY_TRANSACTION = "25006";

    /** The backend goes back to the pool at least this often, for the pool to apply its limits. */
    private static final long MAX_AGE = TimeUnit.MILLISECONDS.toNanos(100);

    private final Batches batches;
    private final Batches.Kind kind;
    private final ArrayDeque<PureRead> members = new ArrayDeque<>(MAX_MEMBERS);
    private final BatchTimer timer;

    /** Those whose replies are complete, and wait for the check. */
    private final ArrayDeque<PureRead> answered = new ArrayDeque<>();

    private @Nullable BatchCheck check;
    private long replyBytes;
    private boolean ranSinceCheck;
    private boolean cancelled;
    private boolean concluding;
    private @Nullable BackendWait backendWait;
    private @Nullable Backend backend;
    private long cost;
    private long startedAt;
    private boolean watched;
    private boolean isolated;
    private boolean open = true;

    Batch(Batches batches, Batches.Kind kind) {
        this.batches = batches;
        this.kind = kind;
        timer = new BatchTimer(batches, kind.server);
    }

    boolean start(PureRead first, long now) {
        Destination destination = first.session.acquisition.serving();
        Slot<PooledConnection> slot = destination.tryAcquire(Lane.READ, batches.loop, kind.settings, now);
        if (slot != null && BackendWait.isAtHand(slot, batches.loop)) {
            take((Backend) slot.connection(), first, now);
            return sendFirst(first, now);
        }
        backendWait = BackendWait.start(
                destination, Lane.READ, batches.loop, first.session.acquisition.deadline(now), slot, this);
        return join(first, now);
    }

    boolean hasRoom(PureRead read, long now) {
        if (members.size() >= MAX_MEMBERS || cost + costOf(read) > Math.max(MAX_COST, batches.unnoticedCost())) {
            return false;
        }
        return backend == null
                || (now - startedAt < MAX_AGE
                        && !backend.slot.pool().hasWaiters()
                        && !backend.isUnwanted()
                        && !requireNonNull(check).isInDoubt()
                        && !isLate(now));
    }

    boolean join(PureRead read, long now) {
        if (backend != null && !read.canRunOn(backend)) {
            return false;
        }
        read.batch = this;
        read.session.acquisition.deadline(now);
        read.session.acquisition.batched(backend);
        read.sentAt = now;
        read.cost = costOf(read);
        cost += read.cost;
        members.add(read);
        if (backend != null) {
            requireNonNull(check).sending(read);
            read.sendTo(backend, this);
            if (members.size() + answered.size() > 1) {
                backend.lease.consecutive.end();
                watch();
            }
        }
        return true;
    }

    private long costOf(PureRead read) {
        return batches.always ? 1 : read.history.cost();
    }

    /** A backend that lacks the first member's statement, say, goes to that member, whose own lease prepares it. So does one that nobody shares. */
    private boolean sendFirst(PureRead first, long now) {
        Backend held = requireNonNull(backend);
        if (!first.canRunOn(held)
                || held.showsLogTo(kind.settings)
                || (held.lease.consecutive.holds() && !batches.always)) {
            end();
            first.leave();
            first.session.acquisition.serveAlone(held);
            return true;
        }
        held.catalog.renewIfDue();
        restoreSettings(held);
        return join(first, now);
    }

    private void take(Backend taken, PureRead first, long now) {
        backend = taken;
        taken.lease.consecutive.taken(first.session);
        taken.hold(this);
        check = new BatchCheck(taken, kind.settings, this);
        startedAt = now;
        timer.start(now);
    }

    /** Nobody waits for this. If it fails, what the members get under the wrong settings is never sent on. */
    private void restoreSettings(Backend held) {
        List<String> changes = held.changeSettings(kind.settings);
        if (!changes.isEmpty()) {
            held.requests.ask(Sql.ISOLATED + String.join(";", changes), answer -> {
                if (answer.error() != null && backend != null) {
                    abort();
                }
            });
        }
    }

    @Override
    public void acquired(PooledConnection pooled) {
        Backend taken = (Backend) pooled;
        backendWait = null;
        long now = System.nanoTime();
        List<PureRead> waiting = List.copyOf(members);
        members.clear();
        cost = 0;
        take(taken, waiting.get(0), now);
        sendFirst(waiting.get(0), now);
        for (PureRead read : waiting.subList(1, waiting.size())) {
            if (backend == null || !join(read, now)) {
                sendAway(read);
            }
        }
    }

    /** The deadline was the first member's. The others' may be later. */
    @Override
    public void refused(Refusal.Kind why, ErrorResponse error) {
        backendWait = null;
        end();
        long now = System.nanoTime();
        for (PureRead read = members.poll(); read != null; read = members.poll()) {
            read.leave();
            if ((why == Refusal.Kind.SATURATED || why == Refusal.Kind.UNREACHABLE)
                    && read.session.acquisition.deadline(now) - now > 0) {
                read.session.link.resume();
            } else {
                read.session.acquisition.refused(why, error);
            }
        }
    }

    @Override
    public void forward(ByteBuf in, int index, int length) {
        PureRead first = first();
        replyBytes += length;
        if (first != null && replyBytes > ReadHistory.SMALL_BYTES) {
            isolate();
            first.history.ran(0, first.history.cost(), 0, replyBytes);
            sendAlone(first);
            watch();
        } else if (first != null) {
            first.keepReply(in, index, length);
        }
    }

    @Override
    public void erred(ErrorResponse error) {
        PureRead first = first();
        if (first != null && kind.server.isReplica() && first.session.replicas().isRepeatedAfter(error)) {
            sendToPrimary(first);
            first = null;
        }
        if (first != null) {
            first.session.queries.erred(error);
        }
        // Those before it may have caused the error, and under SERIALIZABLE what they saw no longer holds.
        boolean shared = members.element().follows;
        boolean unbound = members.element().failedToBind(requireNonNull(backend), error);
        members.element().erred = true;
        if (shared) {
            sendAnsweredAway();
        }
        if (first != null && (shared || error.code().equals(READ_ONLY_TRANSACTION))) {
            first.history.reset();
            sendAlone(first);
        } else if (first != null && unbound) {
            sendAlone(first);
        }
    }

    @Override
    public boolean reply(byte type, ByteBuf body) {
        return members.element().takesReply(type, body);
    }

    /** The oldest member has had its last reply. */
    @Override
    public void succeeded() {
        PureRead read = removeOldest();
        read.firstSinceCheck = !ranSinceCheck;
        ranSinceCheck = true;
        if (read.batch == this) {
            answered.add(read);
            timer.answered(read);
        }
        if (cancelled) {
            // Running a cancelled read again would undo the cancel, and the check may be held up behind reads that have
            // left.
            deliver();
        }
    }

    /** An error is a reply like any other. Those after it in its transaction have not run. */
    @Override
    public void failed(@Nullable ErrorResponse error) {
        if (error != null) {
            succeeded();
        } else {
            sendAway(removeOldest());
        }
    }

    private PureRead removeOldest() {
        PureRead read = members.remove();
        cost -= read.cost;
        replyBytes = 0;
        return read;
    }

    /** The replies that have come so far are known to be right. */
    void deliver() {
        ranSinceCheck = false;
        for (PureRead read = answered.poll(); read != null && backend != null; read = answered.poll()) {
            read.sendReply();
            read.leave();
            read.session.answered(
                    kind.server.isReplica() ? read.session.state.reported : backend.reported(), read.erred);
        }
    }

    @Override
    public void progressed() {
        Backend held = requireNonNull(backend);
        BatchCheck vouching = requireNonNull(check);
        timer.arrived(System.nanoTime(), members.isEmpty());
        if (!members.isEmpty()) {
            if (first() == null) {
                watch();
            }
        } else if (!vouching.isUnderWay() && !held.canceller.isWaiting() && !concluding) {
            concluding = true;
            close();
            if (vouching.isInDoubt()) {
                vouching.lookUp(() -> lookedUp(held, vouching));
            } else {
                release(held);
            }
        }
    }

    private void lookedUp(Backend held, BatchCheck vouching) {
        // Any but the first may have seen what code that is gone again did.
        while (!answered.isEmpty() && (!answered.getLast().firstSinceCheck || answered.getLast().deferred)) {
            sendAway(answered.removeLast());
        }
        if (!vouching.repliesAreRight()) {
            abort();
            return;
        }
        deliver();
        if (Cleanup.after(vouching.effects()) == Cleanup.NOTHING) {
            release(held);
        } else {
            held.reset(true, () -> release(held));
        }
    }

    private void release(Backend held) {
        end();
        held.upkeep.release(false);
    }

    private void watch() {
        if (!watched) {
            watched = true;
            batches.watch(this);
        }
    }

    private boolean isLate(long now) {
        PureRead oldest = members.peek();
        return oldest != null && now - oldest.sentAt - kind.server.roundTrip() > batches.patience();
    }

    void checkForStall(long now) {
        watched = false;
        if (backend == null
                || members.isEmpty()
                || (first() != null && (isolated || members.size() + answered.size() == 1))) {
            return;
        }
        if (!isLate(now)) {
            watch();
        } else if (first() != null) {
            isolate();
        } else if (now - timer.lastArrival() > MAX_AGE) {
            // It is stuck on a read that nobody wants.
            abort();
        } else {
            isolate();
            watch();
        }
    }

    /** A member that is alone is not watched, but once it is slow it may be what a cancel or a kill was meant for. */
    private void isolateIfLate() {
        if (backend != null && !isolated && first() != null && isLate(System.nanoTime())) {
            isolate();
        }
    }

    private void isolate() {
        close();
        if (!isolated) {
            sendAnsweredAway();
        }
        isolated = true;
        // The server keeps a transaction's replies until its end, so any of its reads may be the slow one.
        PureRead oldest = members.element();
        List<PureRead> suspects = members.stream()
                .filter(read -> read.transaction == oldest.transaction)
                .toList();
        PureRead staying = suspects.size() == 1 && !oldest.follows ? oldest : null;
        // When every batch is late, the fault is the server's load. A read that really is slow shows that when it ends.
        if (!batches.isOverloaded()) {
            suspects.forEach(read -> read.history.reset());
        }
        suspects.stream()
                .filter(read -> read != staying && read.batch == this)
                .forEach(read -> read.session.batching.stalled());
        members.stream().filter(read -> read != staying).forEach(this::sendAway);
        if (staying == null) {
            watch();
        }
    }

    /** Whether the read has the backend to itself. Any other can simply leave when it is cancelled. */
    boolean runsAlone(PureRead read) {
        isolateIfLate();
        return isolated && read == first();
    }

    void cancel(Runnable done) {
        Backend held = requireNonNull(backend);
        cancelled = true;
        held.canceller.cancel(() -> {
            done.run();
            held.writable();
        });
    }

    /** The read's client has no more use for its reply. */
    void leave(PureRead read) {
        boolean wasFirst = read == first();
        read.leave();
        answered.remove(read);
        if (backend == null) {
            members.remove(read);
            cost -= read.cost;
            if (members.isEmpty() && backendWait != null) {
                backendWait.withdraw();
                end();
            }
        } else if (wasFirst) {
            watch();
        }
    }

    @Override
    public void lost(ErrorResponse fatal) {
        isolateIfLate();
        if (kind.server.isReplica() && !cancelled) {
            answered.forEach(this::sendToPrimary);
            members.forEach(this::sendToPrimary);
        }
        PureRead first = first();
        if (isolated && first != null && !mayRunElsewhere(first, fatal)) {
            first.session.close(fatal);
        } else if (first != null) {
            // It may be what killed the backend.
            first.session.batching.stopBatching();
        }
        sendAllAway();
    }

    private boolean mayRunElsewhere(PureRead alone, ErrorResponse fatal) {
        return requireNonNull(backend).canceller.isQuiet()
                && RequestRetry.isAccident(fatal)
                && alone.session.acquisition.mayTryAgain();
    }

    private void abort() {
        requireNonNull(backend).discard(CloseReason.DIRTY);
        sendAllAway();
    }

    private void sendAllAway() {
        end();
        sendAnsweredAway();
        members.forEach(this::sendAway);
    }

    void sendAnsweredAway() {
        answered.forEach(this::sendAway);
        answered.clear();
    }

    private void sendAlone(PureRead read) {
        if (read.batch == this) {
            read.session.batching.stopBatching();
            sendAway(read);
        }
    }

    private void sendToPrimary(PureRead read) {
        if (read.batch == this) {
            read.session.replicas().fallBack();
            sendAway(read);
        }
    }

    private void sendAway(PureRead read) {
        if (read.batch == this) {
            read.leave();
            read.session.link.resume();
        }
    }

    /** The client whose reply comes next, if any. */
    @Nullable
    Session client() {
        PureRead first = members.isEmpty() ? answered.peek() : first();
        return first == null ? null : first.session;
    }

    /** The member whose reply is coming, unless it has left. */
    private @Nullable PureRead first() {
        PureRead first = members.peek();
        return first != null && first.batch == this ? first : null;
    }

    private void close() {
        if (open) {
            open = false;
            batches.close(kind, this);
        }
    }

    private void end() {
        close();
        backend = null;
    }
}
