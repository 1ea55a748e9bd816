package dev.headroom.core.running;

import dev.headroom.core.running.RunTicket.Kind;
import dev.headroom.core.running.RunTicket.State;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * What may run at once on one server, for all the pools that lead there. Any thread may call it.
 *
 * <p>Two kinds of transaction can be held back at their start: slow reads that compute, by {@link SlowReadLimit}, and short
 * writes, by {@link WriteLimit}. Nothing is ever refused here. A transaction that makes no progress stops counting, and one that has
 * used up half of its deadline starts anyway, so no wait here can be part of a deadlock.
 *
 * <p>Quick reads, and writes while they are not limited, only add their times to striped counters. All else is under this
 * object's lock, which is never held during a callback, and under which no pool's lock is taken.
 */
public final class RunningLimit {
    /** A slow read counts for four times its usual duration or this long, and for longer only while it is seen to compute. */
    private static final long READ_STALL = TimeUnit.MILLISECONDS.toNanos(100);

    private static final long SEEN_COMPUTING = TimeUnit.SECONDS.toNanos(1);
    private static final int STALL_FACTOR = 4;

    public final WaitEvents waitEvents = new WaitEvents(this);
    private final RunningLimits all;
    private final SlowThreshold threshold = new SlowThreshold();
    private final SlowReadLimit slowReadLimit;
    private final WriteLimit writeLimit;
    private final LongAdder quickCount = new LongAdder();
    private final LongAdder quickNanos = new LongAdder();
    private final LongAdder quickBestNanos = new LongAdder();
    private volatile boolean countsWrites;
    private volatile RunningStatus status = RunningStatus.UNLIMITED;

    private final Set<RunningShare> waiting = new LinkedHashSet<>();

    /** The reads that are admitted and not yet answered. */
    private final Set<RunTicket> reads = new LinkedHashSet<>();

    /** The writes that count, oldest first. */
    private final Set<RunTicket> writes = new LinkedHashSet<>();

    private final RunTimes quick = new RunTimes();
    private int readsCounted;
    private int readsQueued;
    private volatile int writesQueued;
    private long servedFloor;

    RunningLimit(RunningLimits all, long now) {
        this.all = all;
        slowReadLimit = new SlowReadLimit(all.wallClockOffset, now);
        writeLimit = new WriteLimit(now);
    }

    /** As of the last tick. Takes no lock. */
    public RunningStatus status() {
        return status;
    }

    public boolean isEnabled() {
        return all.isEnabled();
    }

    boolean countsWrites() {
        return countsWrites;
    }

    /** Returns whether it was a quick request. */
    boolean timed(RunRecord record, boolean read, long nanos) {
        threshold.judge(record, read, nanos);
        // A write that is quick at its best is what slow reads harm most when it is no longer.
        if (record.isQuick() || (!read && record.bestNanos() < threshold.slowAbove())) {
            timedQuick(record, nanos, 1);
        }
        return record.isQuick();
    }

    void timedQuick(RunRecord record, long nanos, int count) {
        long bounded = Math.max(1, Math.min(nanos, threshold.longestQuick()));
        quickCount.add(count);
        quickNanos.add(count * bounded);
        quickBestNanos.add(count * Math.min(bounded, record.bestNanos()));
    }

    // A ticket's life.

    boolean tryAdmit(RunTicket ticket, long now) {
        // While writes wait, one more has to wait too, and need not take the lock to learn that.
        boolean behindOthers = ticket.kind == Kind.WRITE && !ticket.overtakes && writesQueued > 0;
        return behindOthers ? ticket.isAdmitted() : admitIfRoom(ticket, now);
    }

    private synchronized boolean admitIfRoom(RunTicket ticket, long now) {
        if (ticket.state == State.NEW
                && (ticket.overtakes || ticket.share.hasNoneQueued(ticket.kind))
                && ticket.share.mayStart(ticket, now)) {
            arrive(ticket, now);
            admit(ticket, now);
        }
        return ticket.isAdmitted();
    }

    synchronized RunTicket admitAtOnce(RunTicket ticket, long now) {
        arrive(ticket, now);
        admit(ticket, now);
        return ticket;
    }

    void await(RunTicket ticket, long patience, long overflowAfter, LongConsumer then, long now) {
        List<LongConsumer> admitted;
        synchronized (this) {
            if (ticket.state == State.ENDED) {
                return;
            }
            ticket.onAdmitted = then;
            if (ticket.state == State.NEW) {
                arrive(ticket, now);
                ticket.processorPatience = patience / 2;
                ticket.sharePatience = Math.min(overflowAfter, patience - patience / 10);
                ticket.state = State.QUEUED;
                countQueued(ticket, 1);
                ticket.share.enqueue(ticket);
                waiting.add(ticket.share);
            }
            admitted = ticket.isAdmitted() ? List.of(then) : dispatch(now);
        }
        tell(admitted, now);
    }

    private void arrive(RunTicket ticket, long now) {
        ticket.arrivedAt = now;
        ticket.share.served = Math.max(ticket.share.served, servedFloor);
        if (ticket.kind == Kind.WRITE) {
            writeLimit.arrived(now);
        } else if (ticket.kind == Kind.COMPUTING_READ) {
            ticket.usualNanos = Math.max(1, ticket.record.usualNanos());
            threshold.countSlowRead(ticket.usualNanos, 1);
        }
    }

    private void admit(RunTicket ticket, long now) {
        RunningShare share = ticket.share;
        ticket.state = State.ADMITTED;
        ticket.startedAt = now;
        share.started(ticket, now);
        if (ticket.kind == Kind.WRITE) {
            ticket.countedUntil = now + writeLimit.stallNanos();
            writes.add(ticket);
            charge(share, writeLimit.usualNanos());
        } else if (ticket.kind == Kind.COMPUTING_READ) {
            reads.add(ticket);
            countRead(ticket, now);
            charge(share, ticket.record.usualNanos());
        }
    }

    private void charge(RunningShare share, long nanos) {
        servedFloor = share.served;
        share.served += nanos;
    }

    void running(RunTicket ticket, RunRecord statement, int pid, long now) {
        if (ticket.kind == Kind.WRITE && ticket.pid == 0) {
            // Nothing but its own end reads these.
            ticket.pid = pid;
            ticket.startedAt = now;
        }
        if (ticket.kind == Kind.PIN || ticket.kind == Kind.WRITE) {
            return;
        }
        synchronized (this) {
            if (ticket.isAdmitted()) {
                ticket.record = statement;
                ticket.pid = pid;
                ticket.seenWaiting = false;
                ticket.startedAt = now;
                reads.add(ticket);
                if (statement.computes()) {
                    countRead(ticket, now);
                }
            }
        }
    }

    void answered(RunTicket ticket, long now) {
        if (ticket.kind == Kind.WRITE || ticket.kind == Kind.PIN) {
            return;
        }
        List<LongConsumer> admitted;
        synchronized (this) {
            stopRead(ticket, now);
            if (ticket.kind == Kind.NEW_READ && ticket.isAdmitted()) {
                reclassify(ticket, ticket.record.isSlow() ? Kind.WAITING_READ : Kind.UNDER_WAY);
            }
            admitted = dispatch(now);
        }
        tell(admitted, now);
    }

    private static void reclassify(RunTicket ticket, Kind kind) {
        ticket.share.count(ticket, -1);
        ticket.kind = kind;
        ticket.share.count(ticket, 1);
    }

    void end(RunTicket ticket, long now) {
        List<LongConsumer> admitted;
        synchronized (this) {
            State before = ticket.state;
            ticket.state = State.ENDED;
            // Its queue drops it only later, and must not keep its client until then.
            ticket.onAdmitted = null;
            if (before == State.NEW || before == State.ENDED) {
                return;
            }
            if (before == State.QUEUED) {
                dequeued(ticket);
            } else {
                ticket.share.count(ticket, -1);
            }
            if (ticket.kind == Kind.WRITE) {
                writes.remove(ticket);
                writeLimit.left(ticket.pid == 0 ? 0 : now - ticket.startedAt, now);
            } else {
                stopRead(ticket, now);
            }
            admitted = dispatch(now);
        }
        tell(admitted, now);
    }

    private void stopRead(RunTicket ticket, long now) {
        if (ticket.counted && ticket.pid != 0) {
            slowReadLimit.finished(now - ticket.startedAt);
        }
        setCounted(ticket, false, now);
        reads.remove(ticket);
        ticket.pid = 0;
        if (ticket.usualNanos > 0) {
            threshold.countSlowRead(ticket.usualNanos, -1);
            ticket.usualNanos = 0;
        }
    }

    private void countRead(RunTicket ticket, long now) {
        ticket.countedUntil = now + Math.max(READ_STALL, STALL_FACTOR * ticket.record.usualNanos());
        setCounted(ticket, true, now);
    }

    private void setCounted(RunTicket ticket, boolean counted, long now) {
        if (ticket.counted != counted) {
            ticket.counted = counted;
            readsCounted += counted ? 1 : -1;
            slowReadLimit.runningChanged(readsCounted, now);
        }
    }

    // Who goes next.

    boolean hasRoomForSlowRead() {
        return !isEnabled() || slowReadLimit.admitsAnother();
    }

    double slowReadLimit() {
        return isEnabled() ? slowReadLimit.limit() : Double.POSITIVE_INFINITY;
    }

    int roomForWrites() {
        return isEnabled() ? writeLimit.inForce() - writes.size() : Integer.MAX_VALUE;
    }

    private List<LongConsumer> dispatch(long now) {
        List<LongConsumer> admitted = List.of();
        for (RunTicket next = next(now); next != null; next = next(now)) {
            dequeued(next);
            admit(next, now);
            admitted = admitted.isEmpty() ? new ArrayList<>(2) : admitted;
            if (next.onAdmitted != null) {
                admitted.add(next.onAdmitted);
            }
        }
        return admitted;
    }

    private static void tell(List<LongConsumer> admitted, long now) {
        for (int i = 0; i < admitted.size(); i++) {
            admitted.get(i).accept(now);
        }
    }

    private @Nullable RunTicket next(long now) {
        if (waiting.isEmpty()) {
            return null;
        }
        RunTicket best = null;
        for (RunningShare share : waiting) {
            RunTicket first = best == null || share.served < best.share.served ? share.next(now) : null;
            best = first != null ? first : best;
        }
        return best;
    }

    private void dequeued(RunTicket ticket) {
        countQueued(ticket, -1);
        if (--ticket.share.queued == 0) {
            waiting.remove(ticket.share);
        }
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // It is written only under the lock.
    private void countQueued(RunTicket ticket, int change) {
        if (ticket.kind == Kind.COMPUTING_READ) {
            readsQueued += change;
            slowReadLimit.queueChanged(readsQueued, ticket.processorPatience);
        } else if (ticket.kind == Kind.WRITE) {
            writesQueued += change;
        }
    }

    // What time and the server show.

    /** Takes what the server's processes were doing at some moment since {@code askedAt}. */
    void sampled(WaitEvents.Sample sample, long askedAt, long now) {
        List<LongConsumer> admitted;
        synchronized (this) {
            threshold.trivialRan(now - askedAt);
            int others = sample.longComputing().size();
            for (RunTicket read : reads) {
                // One that has started since stands for one of ours that has ended since.
                others -= sample.longComputing().contains(read.pid) || (read.counted && read.startedAt - askedAt > 0)
                        ? 1
                        : 0;
                Boolean computing = sample.computing().get(read.pid);
                if (computing != null && askedAt - read.startedAt > 0) {
                    read.record.sampled(computing);
                    read.seenWaiting = !computing;
                    read.countedUntil = now + SEEN_COMPUTING;
                    setCounted(read, computing && read.record.isSlow(), now);
                }
            }
            slowReadLimit.othersCompute(Math.max(0, others), now);
            admitted = dispatch(now);
        }
        tell(admitted, now);
    }

    void tick(long now) {
        List<LongConsumer> admitted;
        synchronized (this) {
            quick.count = (double) quickCount.sumThenReset();
            quick.nanos = (double) quickNanos.sumThenReset();
            quick.bestNanos = (double) quickBestNanos.sumThenReset();
            threshold.tick(readsCounted);
            boolean inDoubt = watchReads(now);
            writes.removeIf(write -> now - write.countedUntil > 0);
            slowReadLimit.update(quick, inDoubt, now);
            int writesBefore = writeLimit.inForce();
            // Each would take what the other does for a change in the server's load.
            writeLimit.update(
                    quick, slowReadLimit.isLimiting() || readsCounted > 1 || slowReadLimit.baseline.isPausing(), now);
            // While the limit is off no slow read is counted, though any number may run.
            if (writeLimit.inForce() != writesBefore || !isEnabled()) {
                slowReadLimit.baseline.forget();
            }
            countsWrites = writeLimit.isCounting();
            admitted = dispatch(now);
            status = isEnabled()
                    ? new RunningStatus(
                            slowReadLimit.limit(),
                            readsCounted,
                            readsQueued,
                            slowReadLimit.worstSlowdown(),
                            writeLimit.limit(),
                            writesQueued)
                    : RunningStatus.UNLIMITED;
        }
        tell(admitted, now);
    }

    /** Returns whether a slow read runs that does not count, though it may be computing. */
    private boolean watchReads(long now) {
        boolean inDoubt = false;
        boolean anySlow = false;
        boolean anyNew = false;
        for (RunTicket read : reads) {
            if (read.counted && now - read.countedUntil > 0) {
                setCounted(read, false, now);
            }
            if (read.pid != 0 && now - read.startedAt > threshold.slowAbove()) {
                if (read.kind == Kind.NEW_READ) {
                    read.record.ranSlowly();
                    reclassify(read, Kind.WAITING_READ);
                }
                anySlow = true;
                inDoubt |= !read.counted && !read.seenWaiting && (read.record.computes() || !read.record.isSampled());
                anyNew |= !read.record.isSampled();
            }
        }
        boolean pausing = slowReadLimit.baseline.isPausing();
        waitEvents.tick(
                anySlow || pausing, anyNew || pausing || slowReadLimit.isLimiting(), threshold.trivialNanos(), now);
        return inDoubt;
    }
}
