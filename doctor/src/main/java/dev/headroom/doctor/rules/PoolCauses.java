package dev.headroom.doctor.rules;

import static dev.headroom.doctor.finding.Wording.count;
import static dev.headroom.doctor.finding.Wording.mean;
import static dev.headroom.doctor.finding.Wording.time;

import dev.headroom.core.admission.PoolLimits;
import dev.headroom.doctor.finding.Change;
import dev.headroom.doctor.finding.Finding.Kind;
import dev.headroom.doctor.rules.PoolQueue.Moment;
import dev.headroom.doctor.sample.HeldBackend;
import dev.headroom.doctor.sample.PoolSample;
import dev.headroom.doctor.sample.PoolSample.Obstacle;
import dev.headroom.doctor.sample.PoolerSample.Cap;
import dev.headroom.doctor.sample.PoolerSample.Share;
import dev.headroom.doctor.sample.ServerSample;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Why requests wait at one pool. The limit that they wait at is blamed last: raising it is no cure while its backends
 * do no work, or the server can do no more.
 */
final class PoolCauses {
    private final PoolQueue queue;
    private final Moment moment;
    private final PoolSample pool;
    private final PoolerSettingNames settingNames;
    private final BackendActivity activity;
    private final PoolIncrease increase;
    private final @Nullable ServerLoad load;

    PoolCauses(PoolQueue queue) {
        this.queue = queue;
        moment = queue.example();
        pool = moment.pool();
        settingNames = PoolerSettingNames.of(moment.pooler());
        activity = new BackendActivity(queue);
        increase = new PoolIncrease(queue);
        List<ServerSample> servers = queue.moments.stream()
                .map(Moment::server)
                .filter(Objects::nonNull)
                .toList();
        load = servers.isEmpty() || activity.isElsewhere() ? null : ServerLoad.of(servers);
    }

    boolean isElsewhere() {
        return activity.isElsewhere();
    }

    Cause find() {
        BlockingLimit limit = queue.limit();
        if (limit == BlockingLimit.PAUSE) {
            return paused(queue.name());
        }
        if (limit == BlockingLimit.CONNECTING) {
            return cannotConnect();
        }
        if (limit == BlockingLimit.SERVER) {
            return ServerLimitRules.turningAway(queue);
        }
        return new HeavyQueries(queue).explain(whileHeld(limit));
    }

    private Cause whileHeld(BlockingLimit limit) {
        if (limit == BlockingLimit.RUNNING) {
            return heldBack();
        }
        Stalls culprit = activity.culprit().orElse(null);
        // Long statements that saturate the server are told as that, since moving them to another pool would not help.
        if (load != null && load.isSaturated() && (culprit == null || culprit.equals(activity.longHolds))) {
            return saturated(load);
        }
        return culprit != null ? stalled(culprit) : atLimit(limit);
    }

    private Cause heldBack() {
        Map<String, Long> waiters = queue.moments.stream()
                .flatMap(each -> each.pool().waiters().stream())
                .collect(Collectors.groupingBy(HeavyQueries::describe, TreeMap::new, Collectors.counting()));
        List<String> evidence = new ArrayList<>(withLoad("On its server, " + pool.heldBack() + "."));
        waiters.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .ifPresent(most -> evidence.add("What waited most was " + most.getKey()));
        return new Cause(
                Kind.RUNNING_LIMIT,
                "Requests of " + queue.name() + " wait for their turn to run, and not for a connection.",
                evidence,
                "A larger pool would change nothing. Make those statements cheaper, or the server larger.",
                List.of());
    }

    static Cause paused(String pool) {
        String advice = "Run RESUME on the console, with the database's name if it was paused by name.";
        return new Cause(Kind.PAUSED, "The " + pool + " is paused.", List.of(), advice, List.of());
    }

    private Cause atLimit(BlockingLimit limit) {
        Share share = moment.pooler().share();
        if (limit == BlockingLimit.BUDGET && share != null) {
            return PoolerLimitRules.budget(share, queue.window, settingNames, more());
        }
        Cap cap = limit == BlockingLimit.CAP ? BlockingLimit.fullCap(moment).orElse(null) : null;
        return cap != null ? capReached(cap) : limit == BlockingLimit.READ_SHARE ? readsAtAllowance() : full();
    }

    private Cause stalled(Stalls culprit) {
        StallCauses causes = new StallCauses(
                queue.name(), queue.average(PoolSample::held), moment.pooler().timeout());
        if (culprit.equals(activity.locked)) {
            return causes.locks(culprit);
        }
        if (culprit.equals(activity.longHolds)) {
            return causes.longHolds(culprit, load != null && !load.unseen());
        }
        if (culprit.equals(activity.idle) && areMostlyDeferrable()) {
            return causes.idleAfterReads(culprit, settingNames);
        }
        int stalled = (int) Math.ceil(culprit.average());
        return culprit.equals(activity.idle)
                ? causes.idleTransactions(culprit, settingNames, () -> roomFor(stalled))
                : causes.pins(culprit, settingNames, () -> roomFor(stalled));
    }

    private boolean areMostlyDeferrable() {
        List<HeldBackend> idle = queue.moments.stream()
                .flatMap(each -> each.pool().holders().stream())
                .filter(holder -> holder.state() == HeldBackend.State.IDLE_IN_TRANSACTION)
                .toList();
        return 2
                        * idle.stream()
                                .map(HeldBackend::work)
                                .filter(work -> work != null && work.deferrable())
                                .count()
                > idle.size();
    }

    private List<Change> roomFor(int more) {
        Share share = moment.pooler().share();
        if (queue.limit() == BlockingLimit.BUDGET && share != null) {
            return PoolerLimitRules.budget(share, queue.window, settingNames, more)
                    .changes();
        }
        return BlockingLimit.fullCap(moment)
                .filter(cap -> queue.limit() == BlockingLimit.CAP)
                .map(cap -> increase.raise(cap, more))
                .orElseGet(() -> increase.resize(pool.size() + more));
    }

    /**
     * How many more backends the waiters could use. A queue that has built up overstates that, so a pool is at most
     * doubled, and never taken past what the server's processors can serve.
     */
    private int more() {
        int held = Math.max(1, queue.high(PoolSample::held));
        double most = load == null || !load.hasRoom() ? held : held * Math.min(1, load.room() - 1);
        return Math.max(1, Math.min(queue.high(PoolSample::waiting), (int) most));
    }

    /** It stays within the fleet's budget, if that leaves any room to grow. */
    private int largerSize() {
        int wanted = pool.size() + more();
        int most = increase.largestWithinBudget();
        return most > pool.size() ? Math.min(wanted, most) : wanted;
    }

    private Cause saturated(ServerLoad load) {
        int enough = Math.max(2, (int) Math.ceil(pool.size() * 2 * load.room()));
        boolean shrinks = load.isOverloaded() && enough < pool.size();
        return new Cause(
                Kind.DATABASE_SATURATED,
                "The database is saturated, and a larger " + queue.name() + " would make it slower.",
                List.of(load.evidence()),
                "Make the statements cheaper, or the server larger: pg_stat_statements shows where its time goes."
                        + (shrinks
                                ? " Meanwhile let requests wait in the pooler, where they slow nobody:"
                                : " Leave the pool as it is:"),
                increase.resize(shrinks ? enough : pool.size()));
    }

    private Cause full() {
        List<String> evidence = new ArrayList<>();
        evidence.add("All of its " + count(pool.size(), "connection") + " were in use.");
        if (load != null && load.hasRoom()) {
            evidence.add(load.evidence());
            return new Cause(
                    Kind.POOL_TOO_SMALL,
                    "The " + queue.name() + " is too small, and the database has room.",
                    evidence,
                    "Raise the pool's size, and look again:",
                    increase.resize(largerSize()));
        }
        if (activity.running.average() > 0
                && activity.running.longest().duration().compareTo(Duration.ofSeconds(1)) >= 0) {
            evidence.add(activity.running.evidence(queue.average(PoolSample::held), "in a statement"));
        }
        if (load != null) {
            evidence.add(load.evidence());
        }
        return new Cause(
                Kind.POOL_FULL,
                "The " + queue.name() + " is full of running statements.",
                evidence,
                "If the database is saturated, or they wait for locks, a larger pool would hurt. Neither could be"
                        + " seen from here. If you know that the database has room, raise the size:",
                increase.resize(largerSize()));
    }

    private Cause readsAtAllowance() {
        int wanted = pool.readShare() + more();
        int mostReads = PoolLimits.readShare(increase.largestWithinBudget(), pool.reservePercent());
        int reads = mostReads > pool.readShare() ? Math.min(wanted, mostReads) : wanted;
        int writes = Math.max(1, queue.high(each -> each.held() - each.reading()));
        String evidence = "Reads may use " + pool.readShare() + " of the pool's " + count(pool.size(), "connection")
                + (pool.reading() < pool.readShare()
                        ? ", and slow ones held all of those that they may."
                        : ", and were using that many.")
                + " The rest are kept for writes, which used "
                + mean(queue.average(each -> each.held() - each.reading())) + " on average and did not wait.";
        List<Change> changes;
        if (reads + writes <= pool.size()) {
            int percent = IntStream.iterate(pool.reservePercent(), each -> each - 1)
                    .filter(each -> PoolLimits.readShare(pool.size(), each) >= reads)
                    .findFirst()
                    .orElseThrow();
            String effect = "Keeps " + count(pool.size() - PoolLimits.readShare(pool.size(), percent), "connection")
                    + " for writes alone. It applies to every pool. " + PoolIncrease.ADDS_NOTHING;
            changes = List.of(settingNames.writeReserve().to(percent, 0, effect));
        } else {
            changes = increase.resize(IntStream.iterate(pool.size() + 1, each -> each + 1)
                    .filter(each -> PoolLimits.readShare(each, pool.reservePercent()) >= reads)
                    .findFirst()
                    .orElseThrow());
        }
        return new Cause(
                Kind.READS_AT_ALLOWANCE,
                "Reads have used up their share of the " + queue.name() + ".",
                withLoad(evidence),
                "The write reserve is doing its job. To let " + reads + " reads run at once" + ifRoom(),
                changes);
    }

    private Cause capReached(Cap cap) {
        String name = settingNames.cap(cap).name();
        int wanted = Math.max(1, Math.min(more(), pool.size() - pool.held()));
        return new Cause(
                Kind.CAP_REACHED,
                "The " + queue.name() + " is held back by " + name + ", and not by its own size.",
                withLoad("It held " + mean(queue.average(PoolSample::held)) + " of its " + pool.size()
                        + " connections. The pools under that cap had " + cap.used() + " of " + cap.limit() + "."),
                "A larger pool would change nothing. Raise the cap" + ifRoom(),
                increase.raise(cap, wanted));
    }

    private List<String> withLoad(String evidence) {
        return load == null ? List.of(evidence) : List.of(evidence, load.evidence());
    }

    private String ifRoom() {
        return load != null && load.hasRoom() ? ":" : ", if the database has room:";
    }

    private Cause cannotConnect() {
        String what = pool.obstacle() == Obstacle.UNREACHABLE
                ? "Its attempts to connect were failing."
                : "No limit of the pooler was in the way, yet a request waited " + time(queue.longestWait()) + ".";
        return new Cause(
                Kind.CANNOT_CONNECT,
                "The " + queue.name() + " is not getting connections from the server.",
                List.of("It held " + pool.held() + " of its " + count(pool.size(), "connection") + ". " + what),
                "Check that the server is up, can be reached, and has a connection to spare. The pooler's log has the"
                        + " error. No setting of the pool will help.",
                List.of());
    }
}
