package dev.headroom.proxy.session;

import static java.util.Objects.requireNonNull;

import dev.headroom.core.admission.Pool;
import dev.headroom.core.replicas.Read;
import dev.headroom.core.replicas.ReadRule;
import dev.headroom.core.replicas.ReadRule.Level;
import dev.headroom.core.replicas.Replica;
import dev.headroom.core.replicas.StandbyErrors;
import dev.headroom.fleet.locator.ReplicaSet;
import dev.headroom.proxy.pool.Destination;
import dev.headroom.sql.Analysis;
import dev.headroom.sql.Hint;
import dev.headroom.wire.ErrorResponse;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds the server for one client's request, before any pool is asked. Only a {@link PureRead} goes to a replica, and by itself: a
 * transaction around it stays {@linkplain DeferredTransaction deferred}. So the client never has anything there, and can always go on at
 * the primary.
 */
final class ReplicaRouting {
    private enum Stage {
        UNDECIDED,
        WAITING,
        /** A replica has failed it, and it has yet to wait for the primary. */
        RETURNING,
        DECIDED
    }

    private final Session session;
    private final ReplicaSet replicas;
    private final PureRead candidate;
    private Stage stage = Stage.UNDECIDED;
    private @Nullable Read read;
    private @Nullable Replica replica;
    private boolean countsAsRead;

    /** It has read on a replica, which may have shown it a commit before the primary would. */
    private boolean ahead;

    /** Tells the wait that is under way from those that have been left. */
    private int waits;

    private boolean asking;

    ReplicaRouting(Session session, ReplicaSet replicas) {
        this.session = session;
        this.replicas = replicas;
        candidate = new PureRead(session);
    }

    boolean isFor(@Nullable ReplicaSet others) {
        return replicas.equals(others);
    }

    /** Null if the request goes to the primary. */
    @Nullable
    Replica replica() {
        return replica;
    }

    /** Whether the request that starts with this message may ask for a backend. If not, the client is waiting. */
    boolean admits(ClientMessage first, long now) {
        if (stage == Stage.DECIDED && replica != null && !mayMove(first, now)) {
            fallBack();
        }
        if (stage == Stage.UNDECIDED) {
            start(first, now);
        } else if (stage == Stage.RETURNING) {
            awaitPrimary(requireNonNull(read).staleNanos() == 0, now);
        }
        return stage == Stage.DECIDED;
    }

    /** The same for a further request of a read-only transaction that has its backend on the primary. */
    boolean admitsOnPrimary(ClientMessage first) {
        if (stage == Stage.UNDECIDED) {
            ReadRule rule = ruleFor(LaneChoice.firstRun(session, first));
            countsAsRead = rule.readsData();
            awaitPrimary(rule.waitsOnPrimary(false), System.nanoTime());
        }
        return stage != Stage.WAITING;
    }

    private ReadRule ruleFor(@Nullable Shape shape) {
        Analysis begin = session.local.deferredBegin();
        long comment = shape == null ? -1 : shape.analysis().staleMillis();
        return ReadRule.of(
                shape != null && shape.readsData(),
                comment < 0 && begin != null ? begin.staleMillis() : comment,
                session.destination().route().maxStaleness());
    }

    private void start(ClientMessage first, long now) {
        Destination destination = session.destination();
        if (mayMove(first, now)) {
            Shape shape = requireNonNull(candidate.shape);
            Read moving = new Read(
                    shape.record.isSlow(),
                    ruleFor(shape).staleNanos(),
                    destination.server().pool(),
                    destination::poolOn,
                    null);
            read = moving;
            countsAsRead = true;
            await(then -> replicas.route(moving, then), now);
            return;
        }
        ReadRule rule = ruleFor(LaneChoice.firstRun(session, first));
        countsAsRead = rule.readsData();
        awaitPrimary(rule.waitsOnPrimary(false) || ahead, now);
    }

    private boolean mayMove(ClientMessage first, long now) {
        if (!session.batching.mayBatch()
                || session.batching.repeated != null
                || session.acquisition.isRedirected()
                || !candidate.recognize(first)
                || !requireNonNull(candidate.shape).suitsReplica(now)) {
            return false;
        }
        Analysis begin = session.local.deferredBegin();
        return (begin == null || begin.hint() != Hint.WRITE)
                && ReadRule.mayMove(
                        begin != null,
                        level(),
                        !session.destination().server().ids.isEmpty());
    }

    private Level level() {
        String level = session.deferred.defaultLevel();
        if (level.equals("serializable")) {
            return Level.SERIALIZABLE;
        }
        return session.deferred.namesReadCommitted()
                        || (level.equals(TransactionSuspension.READ_COMMITTED) && replicas.isReadCommitted())
                ? Level.READ_COMMITTED
                : Level.OTHER;
    }

    private void awaitPrimary(boolean needed, long now) {
        if (needed) {
            await(then -> replicas.returnToPrimary(() -> then.accept(null)), now);
        } else {
            stage = Stage.DECIDED;
        }
    }

    /** The answer may come at once, or later on another thread. */
    private void await(Consumer<Consumer<@Nullable Replica>> question, long now) {
        int wait = ++waits;
        Thread own = Thread.currentThread();
        stage = Stage.WAITING;
        asking = true;
        question.accept(chosen -> {
            if (own.equals(Thread.currentThread()) && asking) {
                decide(chosen);
            } else {
                session.link.execute(() -> goOn(wait, chosen));
            }
        });
        asking = false;
        if (stage == Stage.WAITING && session.lease() == null) {
            session.acquisition.deadline(now);
            session.enter(ClientPhase.WAITING);
        }
    }

    private void goOn(int wait, @Nullable Replica chosen) {
        if (wait == waits && stage == Stage.WAITING) {
            decide(chosen);
            if (session.phase() == ClientPhase.WAITING) {
                session.enter(ClientPhase.IDLE);
            }
            session.link.resume();
        }
    }

    private void decide(@Nullable Replica chosen) {
        stage = Stage.DECIDED;
        replica = chosen;
        ahead &= chosen != null || (read != null && read.staleNanos() > 0);
    }

    /** The request is in the queue of its pool. At a replica it stays there only for a while. */
    void queued() {
        if (replica != null) {
            int wait = waits;
            long now = System.nanoTime();
            session.link
                    .loop()
                    .schedule(
                            () -> session.link.execute(() -> leaveQueue(wait)),
                            requireNonNull(read).queuePatience(session.acquisition.deadline(now) - now));
        }
    }

    private void leaveQueue(int wait) {
        if (wait == waits && replica != null && session.phase().isWaiting()) {
            session.acquisition.leaveQueue();
            gotNoBackend();
        }
    }

    /** The replica's pool has not served the request, whose client is idle again. */
    void gotNoBackend() {
        Replica tried = requireNonNull(replica);
        Pool<?> pool = session.destination().poolOn(tried);
        if (pool != null) {
            tried.gaveNoConnection(pool, requireNonNull(read).primary(), System.nanoTime());
        }
        fallBack();
        session.link.resume();
    }

    /** Returns whether the error that a replica has given is a reason to ask the primary. The caller then {@linkplain #fallBack falls back}. */
    boolean isRepeatedAfter(ErrorResponse error) {
        if (StandbyErrors.isLikelyAgain(error.code(), requireNonNull(read))) {
            requireNonNull(candidate.shape).failedOnReplica(System.nanoTime());
        }
        return StandbyErrors.callsForPrimary(error.code());
    }

    /** The request is back in the client's input, and is to go to the primary. */
    void fallBack() {
        replica = null;
        stage = Stage.RETURNING;
    }

    /** The request is cancelled, or its client closed. */
    void stopWaiting() {
        countsAsRead = false;
        if (stage == Stage.WAITING) {
            stage = Stage.UNDECIDED;
            session.enter(ClientPhase.IDLE);
        }
    }

    /** The request has had its ReadyForQuery. */
    void finished() {
        if (countsAsRead) {
            replicas.answered(replica);
        }
        ahead |= replica != null;
        stage = Stage.UNDECIDED;
        waits++;
        read = null;
        replica = null;
        countsAsRead = false;
    }
}
