package dev.headroom.core.running;

import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One transaction's part in a {@link RunningLimit}. Whoever has one must {@link #end} it. Any thread may call it.
 *
 * <pre>
 * NEW → QUEUED → ADMITTED      NEW → ADMITTED      any state → ENDED
 * </pre>
 */
public final class RunTicket {
    enum State {
        NEW,
        QUEUED,
        ADMITTED,
        ENDED
    }

    /** Decides what it waits for. */
    enum Kind {
        /** A read whose shape has no record yet. */
        NEW_READ,
        /** A slow read that has not been seen to compute. */
        WAITING_READ,
        COMPUTING_READ,
        WRITE,
        /** It is expected to pin its connection. */
        PIN,
        /** A connection that is pinned. */
        PINNED,
        /** A transaction that was under way when it came to a slow read. It is counted, and waits for nothing. */
        UNDER_WAY
    }

    final RunningShare share;

    /** See {@link Work#BLOCKING_WRITE}. */
    boolean overtakes;

    // Guarded by the limit's lock.
    Kind kind;
    RunRecord record;
    volatile State state = State.NEW;

    @Nullable
    LongConsumer onAdmitted;

    long arrivedAt;

    /** What a computing read was expected to take, until it has been answered. */
    long usualNanos;

    /** How long it may wait for a processor, and for one of its pool's connections. */
    long processorPatience;

    long sharePatience;

    /** The server's process while a statement of its runs there, or 0. */
    int pid;

    long startedAt;
    boolean seenWaiting;

    /** Whether it takes up one of the places that are limited, and when it stops doing so unless it is seen to compute. */
    boolean counted;

    long countedUntil;

    RunTicket(RunningShare share, Kind kind, RunRecord record) {
        this.share = share;
        this.kind = kind;
        this.record = record;
    }

    /** Returns false if the request has to wait, which it does in its pool's queue. */
    public boolean tryAdmit(long now) {
        return share.limit.tryAdmit(this, now);
    }

    public boolean isAdmitted() {
        return state == State.ADMITTED;
    }

    /**
     * Calls back with the time once it is admitted, outside the lock and on any thread, unless it ends first.
     *
     * @param patience from now until the request would be refused
     * @param overflowAfter when its pool would open one more connection for it
     */
    public void await(long patience, long overflowAfter, LongConsumer then, long now) {
        share.limit.await(this, patience, overflowAfter, then, now);
    }

    /** A request of the transaction has gone to the server's process with this number. */
    public void running(RunRecord statement, int serverPid, long now) {
        share.limit.running(this, statement, serverPid, now);
    }

    /** That request has been answered, and the transaction goes on. */
    public void answered(long now) {
        share.limit.answered(this, now);
    }

    /** Gives up its wait or its place. It may be called more than once. */
    public void end(long now) {
        share.limit.end(this, now);
    }

    public boolean isForWrite() {
        return kind == Kind.WRITE;
    }

    /** Why it has not been admitted, and what to do about that, for a refusal. */
    public String obstacle() {
        return share.obstacleOf(this);
    }

    public boolean isForRead() {
        return kind == Kind.NEW_READ || kind == Kind.WAITING_READ || kind == Kind.COMPUTING_READ;
    }
}
