package dev.headroom.core.running;

import dev.headroom.core.running.RunTicket.Kind;
import dev.headroom.core.running.RunTicket.State;
import java.util.ArrayDeque;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One pool's side of its server's {@link RunningLimit}. It also keeps those who hold a connection for long, slow reads and pins, from
 * taking the connections that quick reads and writes need. Any thread may call its public methods.
 */
public final class RunningShare {
    /** The sizes of a pool. They are read without its lock. */
    public interface PoolSizes {
        /** The connections that it may hold now. */
        int allowance();

        /** How many of those reads may hold. */
        int readShare();

        /** How many connections pins may hold. */
        int pinShare();
    }

    /** For this long after a quick read, slow ones leave an eighth of the read share to such reads. */
    private static final long QUICK_READS_EXPECTED = TimeUnit.MINUTES.toNanos(1);

    private static final int QUICK_READS_PART = 8;

    /** If no slow read has started for this long, those that hold the share may be waiting for one that is held back. */
    private static final long STUCK = TimeUnit.SECONDS.toNanos(10);

    /** For this long, a {@linkplain Work#BLOCKING_WRITE thread that sleeps} leaves the last place to one that is running. */
    private static final long PASSED_OVER = TimeUnit.MILLISECONDS.toNanos(25);

    /** While slow reads are limited, this many reads of new shapes may run at once, or as many as that limit. */
    private static final int NEW_READS = 4;

    final RunningLimit limit;
    private final PoolSizes pool;
    private volatile long quickReadAt;

    // Guarded by the limit's lock.
    private final Map<Kind, ArrayDeque<RunTicket>> queues = new EnumMap<>(Kind.class);
    private int slowReads;
    private int newReads;
    private long slowReadStartedAt;
    private volatile int pins;
    private volatile int pinned;
    int queued;

    /** The server's time that it has been given. The pool that has had least goes next. */
    long served;

    RunningShare(RunningLimit limit, PoolSizes pool, long now) {
        this.limit = limit;
        this.pool = pool;
        quickReadAt = now - QUICK_READS_EXPECTED;
        slowReadStartedAt = now;
    }

    public RunningLimit limit() {
        return limit;
    }

    /** For a request that starts a transaction. Null, as for most, if it has nothing to wait for. Takes no lock. */
    public @Nullable RunTicket ticketFor(Work work, RunRecord first) {
        if (!limit.isEnabled()) {
            return null;
        }
        Kind kind = switch (work) {
            case READ -> first.isQuick() ? null : kindOfRead(first);
            case WRITE, BLOCKING_WRITE -> limit.countsWrites() && !first.isSlow() ? Kind.WRITE : null;
            case PIN -> Kind.PIN;
        };
        if (kind == null) {
            return null;
        }
        RunTicket ticket = new RunTicket(this, kind, first);
        ticket.overtakes = work == Work.BLOCKING_WRITE;
        return ticket;
    }

    private static Kind kindOfRead(RunRecord record) {
        return record.computes() ? Kind.COMPUTING_READ : record.isSlow() ? Kind.WAITING_READ : Kind.NEW_READ;
    }

    /** For a slow read in a transaction that has begun, and so must not wait. */
    public RunTicket ticketUnderWay(RunRecord read, long now) {
        return limit.admitAtOnce(new RunTicket(this, Kind.UNDER_WAY, read), now);
    }

    /** For a connection that has just been pinned, until it no longer is. */
    public RunTicket ticketOfPin(long now) {
        return limit.admitAtOnce(new RunTicket(this, Kind.PINNED, new RunRecord()), now);
    }

    /** Why a transaction that has begun may not pin its connection, or null if it may. It cannot wait, as it holds one. */
    public @Nullable String obstacleToPin() {
        return limit.isEnabled() && pinned >= pool.pinShare() ? pinObstacle() : null;
    }

    /** Takes the time from sending a request until its answer. Takes no lock, and as a rule writes nothing that threads share. */
    public void ran(RunRecord record, boolean read, long nanos, long now) {
        if (limit.timed(record, read, nanos) && read && now - quickReadAt > QUICK_READS_EXPECTED / 8) {
            quickReadAt = now;
        }
    }

    /** The same for reads that shared a connection. Each is known to be quick, and their time says little about any one. */
    public void ranTogether(RunRecord last, int count, long nanos, long now) {
        last.ranQuickly();
        limit.timedQuick(last, nanos, count);
        if (now - quickReadAt > QUICK_READS_EXPECTED / 8) {
            quickReadAt = now;
        }
    }

    void enqueue(RunTicket ticket) {
        queues.computeIfAbsent(ticket.kind, unused -> new ArrayDeque<>()).add(ticket);
        queued++;
    }

    /** Whether a request of this kind would have nobody ahead of it. */
    boolean hasNoneQueued(Kind kind) {
        ArrayDeque<RunTicket> queue = queues.get(kind);
        return queue == null || oldest(queue) == null;
    }

    /** The one that has waited longest among those that may start, if any. A new shape goes first, as it may well be quick. */
    @Nullable
    RunTicket next(long now) {
        RunTicket next = null;
        for (ArrayDeque<RunTicket> queue : queues.values()) {
            RunTicket first = oldest(queue);
            if (first != null
                    && (next == null || (next.kind != Kind.NEW_READ && first.arrivedAt - next.arrivedAt < 0))
                    && mayStart(first, now)) {
                next = first;
            }
        }
        return next;
    }

    /** Those that have left the queue are dropped only here, which keeps leaving cheap. */
    private static @Nullable RunTicket oldest(ArrayDeque<RunTicket> queue) {
        while (!queue.isEmpty() && queue.element().state != State.QUEUED) {
            queue.remove();
        }
        return queue.peek();
    }

    boolean mayStart(RunTicket ticket, long now) {
        long waited = ticket.state == State.QUEUED ? now - ticket.arrivedAt : Long.MIN_VALUE;
        boolean hasProcessor = waited >= ticket.processorPatience || hasProcessorFor(ticket, waited);
        return hasProcessor
                && (ticket.kind == Kind.PIN
                        ? hasRoomForPin()
                        : waited >= ticket.sharePatience
                                || hasRoomFor(ticket, now)
                                || (waited >= STUCK && now - slowReadStartedAt >= STUCK));
    }

    private boolean hasProcessorFor(RunTicket ticket, long waited) {
        return switch (ticket.kind) {
            case NEW_READ -> newReads < Math.max(NEW_READS, limit.slowReadLimit());
            case COMPUTING_READ -> limit.hasRoomForSlowRead();
            case WRITE ->
                limit.roomForWrites()
                        > (ticket.overtakes && ticket.state == State.QUEUED && waited < PASSED_OVER ? 1 : 0);
            case WAITING_READ, PIN, PINNED, UNDER_WAY -> true;
        };
    }

    private boolean hasRoomForPin() {
        return pins < pool.pinShare() || !limit.isEnabled();
    }

    private boolean hasRoomFor(RunTicket ticket, long now) {
        if (!ticket.isForRead() || !limit.isEnabled()) {
            return true;
        }
        int share = pool.readShare();
        int forQuick =
                share > 1 && now - quickReadAt < QUICK_READS_EXPECTED ? Math.max(1, share / QUICK_READS_PART) : 0;
        if (forQuick == 0 && share == pool.allowance()) {
            return true;
        }
        int held = slowReads + newReads;
        return ticket.kind == Kind.NEW_READ
                ? newReads == 0 || held < share - pins - forQuick / 2
                : slowReads == 0 || held < share - pins - forQuick;
    }

    void started(RunTicket ticket, long now) {
        count(ticket, 1);
        if (ticket.kind == Kind.WAITING_READ || ticket.kind == Kind.COMPUTING_READ) {
            slowReadStartedAt = now;
        }
    }

    /** Counts a ticket in, or with -1 out, under its present kind. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // It is written only under the lock.
    void count(RunTicket ticket, int change) {
        switch (ticket.kind) {
            case NEW_READ -> newReads += change;
            case WAITING_READ, COMPUTING_READ -> slowReads += change;
            case PIN -> pins += change;
            case PINNED -> {
                pins += change;
                pinned += change;
            }
            case WRITE, UNDER_WAY -> {}
        }
    }

    String obstacleOf(RunTicket ticket) {
        return ticket.kind == Kind.PIN
                ? pinObstacle()
                : "slow reads hold their whole share of " + pool.allowance() + " connections";
    }

    private String pinObstacle() {
        return "pinned clients hold " + pins + " connections, which is all but the write reserve";
    }
}
