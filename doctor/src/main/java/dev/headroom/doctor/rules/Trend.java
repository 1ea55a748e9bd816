package dev.headroom.doctor.rules;

import static dev.headroom.doctor.finding.Words.percent;
import static dev.headroom.doctor.finding.Words.time;

import dev.headroom.doctor.sample.Totals;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Waiting in each third of some span. A queue's waits grow slowly and then all at once, so their share of the time
 * moves long before their length nears a timeout.
 */
public record Trend(Duration span, Part first, Part middle, Part last) {
    /** Less waiting than this is not worth a word, however it grows. */
    public static final double NOTABLE_SHARE = 0.1;

    private static final Duration NOTABLE_WAIT = Duration.ofMillis(5);
    private static final int ENOUGH_REQUESTS = 10;
    private static final Duration SHORTEST_SPAN = Duration.ofSeconds(3);

    /** Some requests, with their time in the queue and the rest of their time. */
    public record Part(long requests, long waitMicros, long busyMicros) {
        public double share() {
            return waitMicros == 0 ? 0 : (double) waitMicros / (waitMicros + busyMicros);
        }

        /** Unlike the share, this can double at any height. */
        private double odds() {
            return (double) waitMicros / Math.max(1, busyMicros);
        }

        public Duration meanWait() {
            return Duration.ofNanos(1000 * (waitMicros / Math.max(1, requests)));
        }

        public boolean isNotable() {
            return share() >= NOTABLE_SHARE && meanWait().compareTo(NOTABLE_WAIT) >= 0;
        }
    }

    /** The shortest span over which a database's waiting has grown, if there is one. */
    static Optional<Trend> growing(Window window, String database) {
        Duration known =
                Duration.between(window.totals.get(0).at(), window.closing().at());
        return Stream.of(10, 30, 90, 300)
                .map(seconds -> known.toSeconds() < seconds ? known : Duration.ofSeconds(seconds))
                .filter(span -> span.compareTo(SHORTEST_SPAN) >= 0)
                .map(span -> over(span, window, database))
                .filter(Trend::isGrowing)
                .findFirst();
    }

    private static Trend over(Duration span, Window window, String database) {
        Instant end = window.closing().at();
        Totals start = window.nearest(end.minus(span));
        Totals second = window.nearest(end.minus(span.multipliedBy(2).dividedBy(3)));
        Totals third = window.nearest(end.minus(span.dividedBy(3)));
        return new Trend(
                Duration.between(start.at(), end),
                part(start, second, database),
                part(second, third, database),
                part(third, window.closing(), database));
    }

    private static Part part(Totals from, Totals to, String database) {
        var traffic = to.since(from, database);
        return new Part(traffic.transactions(), traffic.waitMicros(), traffic.transactionMicros());
    }

    public boolean isGrowing() {
        return first.requests > 0
                && last.requests >= ENOUGH_REQUESTS
                && last.isNotable()
                && last.odds() >= 2 * first.odds()
                && last.odds() >= 1.2 * middle.odds()
                && middle.share() >= first.share() - NOTABLE_SHARE / 2;
    }

    public String evidence() {
        return "In the thirds of " + time(span) + ", waiting was " + percent(first.share()) + ", "
                + percent(middle.share()) + " and " + percent(last.share())
                + " of the time. The average wait went from "
                + time(first.meanWait()) + " to " + time(last.meanWait()) + ".";
    }
}
