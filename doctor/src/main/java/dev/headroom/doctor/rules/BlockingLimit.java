package dev.headroom.doctor.rules;

import dev.headroom.doctor.rules.PoolQueue.Moment;
import dev.headroom.doctor.sample.PoolSample;
import dev.headroom.doctor.sample.PoolSample.Obstacle;
import dev.headroom.doctor.sample.PoolerSample;
import dev.headroom.doctor.sample.PoolerSample.Cap;
import dev.headroom.doctor.sample.PoolerSample.Share;
import java.util.Optional;

/** What stands between a pool's waiters and a backend. It is worked out from figures that both poolers give. */
enum BlockingLimit {
    PAUSE,
    SIZE,
    /** The limit on what runs at once on the server. */
    RUNNING,
    READ_SHARE,
    CAP,
    BUDGET,
    SERVER,
    /** Nothing but the time that it takes to connect, or to hand a backend over. */
    CONNECTING;

    static BlockingLimit at(Moment moment) {
        PoolSample pool = moment.pool();
        if (pool.obstacle() == Obstacle.PAUSED) {
            return PAUSE;
        }
        if (pool.heldBack() != null && !pool.heldBack().isEmpty()) {
            return RUNNING;
        }
        boolean full = pool.held() >= pool.allowance();
        // Slow reads and pins are held back a little before the share is used up.
        boolean readsFull =
                pool.heldBack() != null || (pool.waitingWrites() == 0 && pool.reading() >= pool.readShare());
        if (full || readsFull) {
            if (pool.allowance() < pool.size()) {
                return isBudgetTighter(moment.pooler()) ? BUDGET : CAP;
            }
            return full ? SIZE : READ_SHARE;
        }
        if (pool.obstacle() == Obstacle.SERVER_FULL) {
            return SERVER;
        }
        if (pool.obstacle() == Obstacle.UNREACHABLE || pool.connections() >= pool.size()) {
            return CONNECTING;
        }
        Share share = moment.pooler().share();
        if (share != null && (!share.serving() || moment.pooler().connections() >= share.connections())) {
            return BUDGET;
        }
        if (fullCap(moment).isPresent()) {
            return CAP;
        }
        return moment.server() != null
                        && ConnectionLimit.over(moment.server(), pool).anyMatch(ConnectionLimit::isReached)
                ? SERVER
                : CONNECTING;
    }

    private static boolean isBudgetTighter(PoolerSample pooler) {
        Share share = pooler.share();
        return share != null
                && pooler.caps().stream()
                        .noneMatch(cap -> cap.scope() == Cap.Scope.ALL && cap.limit() <= share.connections());
    }

    /** A pool that is held to a share of the common cap is at that cap, though others have yet to use theirs. */
    static Optional<Cap> fullCap(Moment moment) {
        PoolSample pool = moment.pool();
        return moment.pooler().caps().stream()
                .filter(cap -> cap.covers(pool.id()))
                .filter(cap ->
                        cap.used() >= cap.limit() || (cap.scope() == Cap.Scope.ALL && pool.allowance() < pool.size()))
                .findFirst();
    }
}
