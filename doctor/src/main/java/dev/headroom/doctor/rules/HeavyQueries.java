package dev.headroom.doctor.rules;

import static dev.headroom.doctor.finding.Wording.count;
import static dev.headroom.doctor.finding.Wording.mean;
import static dev.headroom.doctor.finding.Wording.shorten;
import static dev.headroom.doctor.finding.Wording.time;

import dev.headroom.core.queries.QueryFilter;
import dev.headroom.core.queries.Tags;
import dev.headroom.core.queries.Throttle;
import dev.headroom.doctor.finding.Change;
import dev.headroom.doctor.finding.Finding.Kind;
import dev.headroom.doctor.sample.HeldBackend;
import dev.headroom.doctor.sample.PoolSample;
import dev.headroom.doctor.sample.Work;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The few endpoints or statements, if there are any, that held most of a pool while requests waited. Holders are told
 * apart by the tags that name an endpoint, and otherwise by the statement that began their transaction, since those are
 * what a throttle can hold up.
 */
final class HeavyQueries {
    private static final int FEW = 3;
    private static final double SHARE_OF_EACH = 0.2;
    private static final double SHARE_TOGETHER = 0.6;

    /** With holds this short, what fills the pool is the ordinary load, and a throttle would only slow that. */
    private static final Duration BRIEF = Duration.ofMillis(100);

    /** With holds this long, a larger pool is no cure even if nothing else is waiting just now. */
    private static final Duration LONG = Duration.ofSeconds(1);

    private static final int LONGEST_TEXT = 200;

    /** The causes whose remedy is a higher limit. */
    private static final Set<Kind> AT_A_LIMIT =
            Set.of(Kind.POOL_TOO_SMALL, Kind.POOL_FULL, Kind.READS_AT_ALLOWANCE, Kind.CAP_REACHED);

    private record Group(QueryFilter filter, List<HeldBackend> sightings) {
        Duration longest() {
            return Collections.max(sightings.stream().map(HeldBackend::held).toList());
        }

        /** A hold is seen half way through, on average. */
        Duration usual() {
            return sightings.stream()
                    .map(HeldBackend::held)
                    .sorted()
                    .toList()
                    .get(sightings.size() / 2)
                    .multipliedBy(2);
        }
    }

    private final PoolQueue queue;
    private final List<Group> heavy;

    HeavyQueries(PoolQueue queue) {
        this.queue = queue;
        Map<QueryFilter, List<HeldBackend>> byFilter = new LinkedHashMap<>();
        int sightings = 0;
        for (PoolQueue.Moment moment : queue.moments) {
            for (HeldBackend holder : moment.pool().holders()) {
                sightings++;
                if (holder.work() != null && !holder.pins().contains(HeldBackend.SESSION_MODE)) {
                    byFilter.computeIfAbsent(filterOf(holder.work()), filter -> new ArrayList<>())
                            .add(holder);
                }
            }
        }
        double all = sightings;
        List<Group> largest = byFilter.entrySet().stream()
                .map(entry -> new Group(entry.getKey(), entry.getValue()))
                .filter(group -> group.sightings.size() >= SHARE_OF_EACH * all)
                .sorted(Comparator.comparingInt(group -> -group.sightings.size()))
                .limit(FEW)
                .toList();
        int together =
                largest.stream().mapToInt(group -> group.sightings.size()).sum();
        heavy = together >= SHARE_TOGETHER * all ? largest : List.of();
    }

    private static QueryFilter filterOf(Work work) {
        List<String> endpoint = Tags.ofEndpoint(work.tags());
        return endpoint.isEmpty() ? QueryFilter.ofQuery(work.firstQueryId()) : QueryFilter.ofTags(endpoint);
    }

    /** The cause with their names in it, and with their throttles where those would help. */
    Cause explain(Cause cause) {
        List<String> evidence = new ArrayList<>(cause.evidence());
        // Requests that wait for their turn to run are not short of the connections that brief holders have.
        (cause.kind() == Kind.RUNNING_LIMIT ? culprits() : heavy).forEach(group -> evidence.add(evidence(group)));
        // A pinned client's later requests never wait.
        List<Group> culprits = cause.kind() == Kind.PINS ? List.of() : culprits();
        boolean raisesLimit =
                AT_A_LIMIT.contains(cause.kind()) || cause.changes().stream().anyMatch(change -> change.adds() > 0);
        List<Change> throttles =
                culprits.stream().map(group -> throttle(group, culprits.size())).toList();
        if (culprits.isEmpty() || !raisesLimit) {
            List<Change> changes =
                    Stream.concat(cause.changes().stream(), throttles.stream()).toList();
            return new Cause(cause.kind(), cause.summary(), evidence, cause.advice(), changes);
        }
        return new Cause(
                Kind.FEW_QUERIES,
                "Requests with " + name(culprits.get(0)) + (culprits.size() > 1 ? ", and a few others," : "")
                        + " are holding the connections of " + queue.name() + ".",
                evidence,
                "A larger pool would fill in the same way, and so would this one if you only ended them. Make that work"
                        + " shorter or rarer. Until then, limit it:",
                throttles);
    }

    /** Those of them that keep other work waiting, or that are slow enough to do so as soon as there is any. */
    private List<Group> culprits() {
        List<Group> slow = heavy.stream()
                .filter(group -> group.usual().compareTo(BRIEF) >= 0)
                .toList();
        boolean othersWait = queue.moments.stream()
                .flatMap(moment -> moment.pool().waiters().stream())
                .map(HeavyQueries::filterOf)
                .anyMatch(waiter -> slow.stream().noneMatch(group -> group.filter.equals(waiter)));
        return slow.stream()
                .filter(group -> othersWait || group.usual().compareTo(LONG) >= 0)
                .toList();
    }

    private static String name(Group group) {
        Long query = group.filter.query();
        return query == null
                ? (group.filter.tags().size() == 1 ? "the tag " : "the tags ") + String.join(",", group.filter.tags())
                : "query " + HexFormat.of().toHexDigits(query);
    }

    private String evidence(Group group) {
        Map<String, List<Work>> byQuery = group.sightings.stream()
                .flatMap(holder -> Stream.ofNullable(holder.work()))
                .collect(Collectors.groupingBy(Work::queryId, TreeMap::new, Collectors.toList()));
        Work commonest = Collections.max(byQuery.values(), Comparator.comparingInt(List::size))
                .get(0);

        return (group.filter.query() == null ? "Requests with " : "Transactions that began with ") + name(group)
                + " held " + mean((double) group.sightings.size() / queue.moments.size()) + " of "
                + mean(queue.average(pool -> pool.holders().size())) + " connections, each for up to "
                + time(group.longest())
                + ". Most of that time went to " + describe(commonest);
    }

    static String describe(Work work) {
        return "query " + work.queryId() + ": " + shorten(work.text(), LONGEST_TEXT);
    }

    /** Together they get what one alone would. */
    private Change throttle(Group group, int among) {
        Throttle throttle = Throttle.suggested(group.filter, queue.id.database(), queue.high(PoolSample::held) / among);
        return new Change(
                "throttles." + throttle.name() + ".max_connections",
                String.valueOf(throttle.maxConnections()),
                throttle.command(),
                "the console",
                0,
                "Keeps that work to " + count(throttle.maxConnections(), "connection")
                        + " from now on, so that other requests do not wait behind it. " + PoolIncrease.ADDS_NOTHING);
    }
}
