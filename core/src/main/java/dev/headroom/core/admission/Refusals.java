package dev.headroom.core.admission;

import dev.headroom.core.admission.Refusal.Kind;
import dev.headroom.core.admission.Refusal.Limit;
import dev.headroom.core.failover.SeveralPrimariesException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Works out which limit stood in a waiter's way, and words it. Guarded by the pool's lock. */
final class Refusals {
    /** A connect that has taken this long is not merely in progress. */
    private static final long UNANSWERED = TimeUnit.SECONDS.toNanos(1);

    private final Pool<?> pool;
    private final Slots<?> slots;
    private final Lanes<?> lanes;
    private final Backoffs backoffs;
    private final CommonCap cap;
    private final PoolGroups places;

    Refusals(Pool<?> pool, Slots<?> slots, Lanes<?> lanes, Backoffs backoffs, CommonCap cap, PoolGroups places) {
        this.pool = pool;
        this.slots = slots;
        this.lanes = lanes;
        this.backoffs = backoffs;
        this.cap = cap;
        this.places = places;
    }

    Refusal atDeadline(Waiter<?> waiter, long now) {
        if (pool.isPaused()) {
            return saturated(Limit.PAUSED, "the pool is paused", "resume it");
        }
        Budget budget = slots.budget();
        if (budget != null && isShortOfBudget(waiter, budget)) {
            Budget.Shortage shortage = budget.shortage();
            Limit limit = shortage.kind() == Kind.UNREACHABLE ? Limit.UNREACHABLE : Limit.FLEET_BUDGET;
            return refusal(shortage.kind(), limit, shortage.limit(), shortage.remedy(), shortage.cause());
        }
        if (slots.leased.size() >= slots.allowance()) {
            return fullPool();
        }
        if (isAtReadShare(waiter)) {
            return fullReadShare(
                    "reads hold their whole share, " + slots.readShare() + " of " + slots.allowance() + " connections");
        }
        if (waiter.held && waiter.ticket != null) {
            return fullReadShare(waiter.ticket.obstacle());
        }
        Backoff backoff = backoffs.of(waiter.key);
        if (backoff != null && backoff.kind() == OpenFailure.SERVER_FULL) {
            return refusal(
                    Kind.SATURATED,
                    Limit.SERVER,
                    "the server is at its own connection limit",
                    "raise max_connections or the role's or database's CONNECTION LIMIT on the server",
                    backoff.cause());
        }
        Slot<?> opening = slots.openingFor(waiter.key);
        boolean connecting = opening != null && slots.leased.size() == 0;
        if (backoff != null || (connecting && opening != null && now - opening.dialledAt >= UNANSWERED)) {
            return refusal(
                    Kind.UNREACHABLE,
                    Limit.UNREACHABLE,
                    "connections to the server are failing or timing out",
                    "check that the server is running and can be reached",
                    backoff == null ? null : backoff.cause());
        }
        Group group = opening == null ? places.fullFor(waiter.key) : null;
        if (group != null) {
            return saturated(
                    Limit.GROUP, group.name() + " is at its limit of " + group.limit(), "raise " + group.setting());
        }
        if (slots.total() < slots.allowance() && cap.free() == 0) {
            return saturated(
                    Limit.COMMON_CAP,
                    "the common cap of " + cap.limit() + " is reached",
                    "raise database.max_connections");
        }
        if (connecting || slots.total() < slots.allowance()) {
            return saturated(Limit.CONNECTING, "a connection was still being opened", "raise database.acquire_timeout");
        }
        return fullPool();
    }

    Refusal queueFull(Lane lane) {
        return refusal(
                Kind.QUEUE_FULL,
                Limit.QUEUE,
                "the " + (lane == Lane.READ ? "read" : "write") + " queue is at its length of "
                        + pool.limits().maxWaiters(),
                "raise database.max_waiters",
                null);
    }

    Refusal rejected(@Nullable Exception cause) {
        return new Refusal(Kind.REJECTED, Limit.REJECTED, about("the server rejected the connection"), cause);
    }

    Refusal closed() {
        return new Refusal(Kind.CLOSED, Limit.CLOSED, about("the pool is closed"), null);
    }

    private boolean isShortOfBudget(Waiter<?> waiter, Budget budget) {
        boolean atShare = isCapped() && budget.limit() < cap.limit();
        if (slots.leased.size() >= slots.allowance() || isAtReadShare(waiter)) {
            return atShare;
        }
        if (backoffs.of(waiter.key) != null) {
            return false;
        }
        return slots.total() < slots.allowance()
                ? budget.permits() == 0 && slots.opening.size() == 0
                : atShare && (slots.leased.size() > 0 || slots.opening.size() == 0);
    }

    private boolean isAtReadShare(Waiter<?> waiter) {
        return waiter.lane == Lane.READ && slots.leasedReads() >= slots.readShare();
    }

    private boolean isCapped() {
        return slots.allowance() < slots.size();
    }

    private Refusal fullReadShare(String what) {
        return saturated(Limit.READ_SHARE, what, raiseAllowance() + " or lower database.write_reserve_percent");
    }

    private Refusal fullPool() {
        return saturated(isCapped() ? Limit.COMMON_CAP : Limit.POOL_SIZE, atAllowance(), raiseAllowance());
    }

    private String atAllowance() {
        return isCapped()
                ? "the pool is at its share, " + slots.allowance() + ", of the common cap of " + cap.limit()
                : "the pool is at its size of " + pool.limits().size() + inOverflow();
    }

    private String inOverflow() {
        int extra = slots.size() - pool.limits().size();
        return extra > 0 ? " plus " + extra + " for long waits" : "";
    }

    private String raiseAllowance() {
        return "raise "
                + (isCapped() ? "database.max_connections" : pool.limits().sizeSetting());
    }

    private Refusal saturated(Limit limit, String what, String remedy) {
        return refusal(Kind.SATURATED, limit, what, remedy, null);
    }

    private Refusal refusal(Kind kind, Limit limit, String what, String remedy, @Nullable Exception cause) {
        SeveralPrimariesException split = SeveralPrimariesException.behind(cause);
        if (split != null) {
            return new Refusal(kind, limit, about(split.getMessage() + "; " + SeveralPrimariesException.REMEDY), cause);
        }
        String counts = slots.leased.size() + " leased, " + slots.idle.size() + " idle, " + slots.opening.size()
                + " opening, " + slots.closing.size() + " closing, " + (lanes.waiting() - 1) + " more waiting";
        String running = pool.running().limit().status().reason();
        return new Refusal(
                kind,
                limit,
                about(what + " (" + counts + "); " + remedy
                        + (running.isEmpty() ? "" : ". On this server, " + running)),
                cause);
    }

    private String about(String what) {
        return "tenant \"" + pool.name() + "\": " + what;
    }
}
