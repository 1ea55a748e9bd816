package dev.headroom.core.replicas;

import static java.util.Objects.requireNonNull;

import dev.headroom.core.failover.Server;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the server of each read, from what one primary and its replicas answer, and says when each is to be asked again. It lasts as
 * long as one connection to the primary. Not thread-safe.
 *
 * <p>A read goes to a replica that has replayed up to a position which the primary was <em>asked for after the read arrived</em>. Every
 * commit that anybody can have heard of lies before that position. One question to each server is under way at a time, and all the reads
 * that arrived before it share the answer. The replica is asked at the same time, so one that has been promoted or is silent gets none.
 *
 * <p>A read that goes to the primary instead first waits until that shows the replicas' {@link EarlyCommits}.
 *
 * <p>Remembering each client's last write would save the questions, but miss what it has heard from other connections.
 */
public final class ReplicaChoice {
    /** No wait is longer. The rules below end nearly all of them sooner. */
    private static final long LONGEST_WAIT = TimeUnit.SECONDS.toNanos(1);

    /** A server that somebody waits for is asked again after this fraction of the time that it has been behind. */
    private static final int BACKOFF = 8;

    private static final long STALLED = TimeUnit.SECONDS.toNanos(1);
    private static final long SHORTEST_PAUSE = TimeUnit.MICROSECONDS.toNanos(20);
    private static final long UNWATCHED_PAUSE = TimeUnit.MILLISECONDS.toNanos(10);

    /** The longer of the headers that a page of the WAL can have. No record both starts and ends within so many bytes of a page. */
    private static final int PAGE_HEADER = 40;

    private static final class Waiter {
        final long since;
        final Consumer<@Nullable Replica> then;

        /** Null once it is bound for the primary. */
        @Nullable
        Read read;

        /** The replica whose answer alone it waits for. */
        @Nullable
        Replica confirming;

        @Nullable
        Replica outcome;

        Waiter(long since, Consumer<@Nullable Replica> then) {
            this.since = since;
            this.then = then;
        }
    }

    private final Questions questions = new Questions();
    private final List<Replica> replicas = new ArrayList<>();
    private final List<Waiter> waiters = new ArrayList<>();
    private final long pageSize;
    private ServerFacts primary;
    private @Nullable Snapshot snapshot;

    /** Every commit that the snapshot shows lies before it. */
    private long position;

    private int turn;
    private boolean news;

    public ReplicaChoice(ServerFacts primary, long pageSize) {
        this.primary = primary;
        this.pageSize = pageSize;
    }

    // Those who wait. Each method adds to the callbacks those that are due, for the caller to run outside its lock.

    /** {@code then} is given the replica, or null for the primary. */
    public void route(Read read, Consumer<@Nullable Replica> then, long now, List<Runnable> callbacks) {
        Waiter waiter = new Waiter(now, then);
        waiter.read = read;
        if (enter(waiter, now, callbacks) && waiter.read != null) {
            news |= questions.want();
        }
    }

    /** Waits until the primary shows all that a replica can have shown to anybody by now. */
    public void returnToPrimary(Runnable then, long now, List<Runnable> callbacks) {
        enter(new Waiter(now, none -> then.run()), now, callbacks);
    }

    /**
     * A connection has logged in to the replica's address. It leads to the same run of the same server if that has the same start time,
     * and still answers on its older connection.
     */
    public void confirm(Replica replica, String started, Consumer<Boolean> then, long now, List<Runnable> callbacks) {
        if (!started.equals(replica.facts.session().started())) {
            callbacks.add(() -> then.accept(false));
            return;
        }
        Waiter waiter = new Waiter(now, confirmed -> then.accept(confirmed != null));
        waiter.confirming = replica;
        enter(waiter, now, callbacks);
    }

    /** Returns whether it has to wait. */
    private boolean enter(Waiter waiter, long now, List<Runnable> callbacks) {
        if (isDecided(waiter, now, callbacks)) {
            return false;
        }
        waiters.add(waiter);
        for (Replica replica : replicas) {
            news |= replica.fault == null && replica.questions.want();
        }
        return true;
    }

    /** Whether a question has become due since the last call, other than by an answer. */
    public boolean takeNews() {
        boolean was = news;
        news = false;
        return was;
    }

    /** Call it after each answer, and every 50 ms or so. */
    public void review(long now, List<Runnable> callbacks) {
        waiters.removeIf(waiter -> isDecided(waiter, now, callbacks));
    }

    private boolean isDecided(Waiter waiter, long now, List<Runnable> callbacks) {
        boolean decided = now - waiter.since > LONGEST_WAIT || decide(waiter, now);
        if (decided) {
            callbacks.add(() -> waiter.then.accept(waiter.outcome));
        }
        return decided;
    }

    private boolean decide(Waiter waiter, long now) {
        Replica confirming = waiter.confirming;
        if (confirming != null) {
            boolean over = confirming.isGone() || confirming.fault != null;
            waiter.outcome = !over && confirming.questions.hasAnswerAskedAfter(waiter.since) ? confirming : null;
            return over || waiter.outcome != null;
        }
        Read read = waiter.read;
        if (read != null) {
            if ((read.held() != null && seekReplica(waiter, read, read.held(), false, now))
                    || seekReplica(waiter, read, null, true, now)
                    || (read.queuesAtReplica() && seekReplica(waiter, read, null, false, now))) {
                return waiter.outcome != null;
            }
            waiter.read = null;
            if (read.staleNanos() > 0) {
                return true;
            }
        }
        return primaryShowsAllFrom(waiter.since, now);
    }

    /** Returns whether some replica is worth waiting for. If one needs no wait, it is the waiter's outcome. A held one is the only candidate. */
    private boolean seekReplica(Waiter waiter, Read read, @Nullable Replica held, boolean withRoom, long now) {
        boolean hope = false;
        long from = waiter.since - read.staleNanos();
        for (int i = 0; i < replicas.size(); i++) {
            Replica replica = replicas.get((turn + i) % replicas.size());
            if (!isInUse(replica, now)
                    || (held != null && !held.equals(replica))
                    // A backend that has been cut goes on waiting, so further reads would use up the replica's
                    // connections.
                    || !replica.blocked.isEmpty()
                    || replica.isRestingFor(read.primary(), now)
                    || (withRoom && !read.hasRoomAt(replica))) {
                continue;
            }
            if (replica.progress.hasAllFrom(from)
                    && replica.questions.hasAnswerAskedAfter(from)
                    && (read.staleNanos() > 0 || showsAllThatOthersDid(replica, from, now))) {
                turn = (turn + 1) % replicas.size();
                waiter.outcome = replica;
                return true;
            }
            hope |= replica.progress.lag() <= read.patience() && !questions.isSilent(now);
        }
        return hope;
    }

    /** Another replica may have shown somebody a commit that the primary still hides. */
    private boolean showsAllThatOthersDid(Replica replica, long time, long now) {
        if (replica.written.hasAllFrom(time)) {
            return true;
        }
        for (Replica other : replicas) {
            if (!other.equals(replica)
                    && isInUse(other, now)
                    && !(other.early.areShownFrom(time) && replica.progress.hasAllFrom(other.early.shownBy() - 1))) {
                return false;
            }
        }
        return true;
    }

    private boolean primaryShowsAllFrom(long time, long now) {
        for (Replica replica : replicas) {
            if (isInUse(replica, now) && !replica.early.areShownFrom(time)) {
                return questions.isSilent(now);
            }
        }
        return true;
    }

    private boolean isInUse(Replica replica, long now) {
        return replica.fault == null
                && replica.questions.hasAnswered()
                && !replica.questions.isSilent(now)
                && !isAhead(replica);
    }

    private boolean isAhead(Replica replica) {
        return replica.early.hiddenFor(questions.answerAskedAt()) > Questions.SILENT;
    }

    // The primary.

    /** The time until the primary is to be asked. */
    public long primaryDueIn(long now) {
        long pause = Long.MAX_VALUE;
        for (Replica replica : replicas) {
            if (!waiters.isEmpty() && replica.fault == null && replica.early.areAnyHidden()) {
                pause = Math.min(pause, replica.early.hiddenFor(questions.answerAskedAt()) / BACKOFF);
            }
        }
        return questions.dueIn(pause, now);
    }

    public void askPrimary(long now) {
        questions.ask(now);
    }

    /**
     * Takes the answer to the question that is under way.
     *
     * @param inserted the position at which WAL is inserted, which alone covers commits that have not been flushed
     * @param snapshotText as it was before the position was read
     */
    public void primaryAnswered(long inserted, String snapshotText, long now) {
        long askedAt = questions.answered(now);
        // At the start of a page the position is past the header, where replay does not get without a further record.
        long end = inserted % pageSize <= PAGE_HEADER ? inserted - inserted % pageSize : inserted;
        // If no transaction has ended, no read can see what has been written since. Nor need that have been flushed and
        // sent.
        if (snapshot == null || !snapshot.text.equals(snapshotText)) {
            snapshot = new Snapshot(snapshotText);
            position = end;
        }
        for (Replica replica : replicas) {
            if (replica.fault == null && replica.progress.position() > inserted && replica.answeredAt - askedAt < 0) {
                replica.diverged = true;
                replica.compareWith(primary);
            }
            replica.progress.primaryWasAt(position, snapshot.firstUnfinished, askedAt, now);
            replica.written.primaryWasAt(end, Long.MAX_VALUE, askedAt, now);
            replica.early.compareWith(snapshot, askedAt);
        }
    }

    public void primarySaid(ServerFacts facts) {
        primary = facts;
        replicas.forEach(replica -> replica.compareWith(primary));
    }

    /** What the login that asks finds on the primary. Each replica in use has the same settings for that login. */
    public SessionFacts primarySession() {
        return primary.session();
    }

    /** The connection to the primary has ended. */
    public void end(long now, List<Runnable> callbacks) {
        List.copyOf(replicas).forEach(replica -> remove(replica, now));
        review(now, callbacks);
    }

    // The replicas. They come once the primary has answered.

    public Replica add(Server server, ServerFacts facts) {
        Replica replica = new Replica(server, facts);
        replica.compareWith(primary);
        replicas.add(replica);
        return replica;
    }

    public void remove(Replica replica, long now) {
        replicas.remove(replica);
        replica.end(now);
    }

    public boolean hasAnswered(Replica replica) {
        return replica.questions.hasAnswered();
    }

    public boolean isSilent(Replica replica, long now) {
        return replica.questions.isSilent(now);
    }

    public long dueIn(Replica replica, long now) {
        ReplayProgress awaited = replica.progress.isBehind() || waiters.isEmpty() ? replica.progress : replica.written;
        long pause = replica.fault == null && awaited.isBehind()
                ? Math.max(waiters.isEmpty() ? UNWATCHED_PAUSE : SHORTEST_PAUSE, awaited.lag() / BACKOFF)
                : Long.MAX_VALUE;
        return replica.questions.dueIn(pause, now);
    }

    /** Returns the primary's snapshot, for the replica to say which further commits it shows. Null if it is of another history. */
    public @Nullable String ask(Replica replica, long now) {
        replica.questions.ask(now);
        return replica.fault == null ? requireNonNull(snapshot).text : null;
    }

    /**
     * What a standby says of its replay.
     *
     * @param oldestUnfinished the xmin of its snapshot
     * @param timeline the one that it receives, or 0 if it does not tell
     * @param earlyCommits null if it was given no snapshot
     */
    @SuppressWarnings("ArrayRecordComponent") // Never changed and never compared.
    public record Replayed(long position, long oldestUnfinished, long timeline, long @Nullable [] earlyCommits) {}

    public void answered(Replica replica, Replayed replayed, long now) {
        long[] earlyCommits = replayed.earlyCommits;
        long askedAt = replica.questions.answered(now);
        replica.answeredAt = now;
        replica.progress.replayed(replayed.position, replayed.oldestUnfinished, askedAt);
        replica.written.replayed(replayed.position, replayed.oldestUnfinished, askedAt);
        if (earlyCommits != null) {
            replica.early.seen(earlyCommits, askedAt, requireNonNull(snapshot), questions.answerAskedAt());
        }
        if (replayed.timeline > replica.timeline) {
            replica.timeline = replayed.timeline;
            replica.compareWith(primary);
        }
    }

    /** If so, it is worth asking which sessions wait for a lock there. The primary may have released that long ago. */
    public boolean isStalled(Replica replica) {
        return replica.progress.lag() > STALLED;
    }

    public void said(Replica replica, ServerFacts facts, Set<Integer> blocked) {
        replica.blocked = blocked;
        replica.facts = facts;
        replica.timeline = Math.max(replica.timeline, facts.timeline());
        replica.compareWith(primary);
    }

    /** With no reads counted. */
    public ServerReads describe(Replica replica, long now) {
        ReplicaState state = replica.fault;
        String detail = replica.detail;
        Duration lag = state == null ? replica.lag() : null;
        if (state == null && (!replica.questions.hasAnswered() || replica.questions.isSilent(now))) {
            state = ReplicaState.UNREACHABLE;
            detail = "it does not answer";
            lag = null;
        } else if (state == null && isAhead(replica)) {
            state = ReplicaState.AHEAD;
            detail = "it shows commits that the primary does not yet";
        } else if (state == null) {
            state = replica.progress.lag() > Read.SLOW_PATIENCE ? ReplicaState.LAGGING : ReplicaState.SERVING;
            detail = replica.blocked.isEmpty() ? detail : "sessions wait for a lock that its replay has yet to release";
        }
        return new ServerReads(replica.toString(), ServerReads.Role.REPLICA, state, detail, lag, 0, 0);
    }
}
