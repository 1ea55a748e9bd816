package dev.headroom.core.fleet;

import dev.headroom.core.admission.Budget;
import dev.headroom.core.admission.Budget.Shortage;
import dev.headroom.core.admission.Refusal;
import dev.headroom.core.fleet.Quota.Books;
import dev.headroom.core.fleet.Standing.State;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One instance's part in the fleet. One thread drives it in <em>rounds</em>: {@link #notice}, publish that on the
 * control connection, look at the server, {@link #observe}.
 *
 * <p>The cap holds because <em>connections on the server + published permits ≤ budget</em>. An instance that wants
 * permits publishes them first, then reads everybody's, then counts the connections, and keeps only those that fit. Of
 * two that do so at once, at least one sees the other. A permit stays published until its connection is open, so
 * reading in that order misses neither. Nothing is ever assumed to have closed: a connection that outlives its
 * instance, or its close, is in the count.
 *
 * <p>Advisory locks were the alternative. They are per database, they say nothing of connections that outlive them,
 * and a frozen instance could hold the one that the others take turns at.
 */
public final class Membership {
    /** Permits beyond its connections, so that an instance can grow a little without waiting for a round. */
    private static final int SPARE = 2;

    /** Connections that are being replaced, and other applications' brief ones, should not make pools shed. */
    private static final Duration SMOOTHING = Duration.ofSeconds(1);

    private static final long FIRST_RETRY = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long LONGEST_RETRY_AFTER_LOSS = TimeUnit.SECONDS.toNanos(1);
    private static final long LONGEST_RETRY_FOR_ROOM = TimeUnit.SECONDS.toNanos(5);

    private final Quota quota = new Quota(new Shortage(
            Refusal.Kind.UNREACHABLE, "this instance has yet to join the fleet", "check the server", null));
    private final Peers peers = new Peers();
    private final RecentMax divisible = new RecentMax(SMOOTHING);
    private final RecentMax obtained = new RecentMax(SMOOTHING);
    private final Set<String> ownRoles = ConcurrentHashMap.newKeySet();
    private final SplittableRandom random;
    private final FleetBudget setting;

    private long joinedAt;
    private boolean served;
    private int instances;
    private int ownBudget;
    private int strays;
    private int target;
    private boolean contended;
    private int free;
    private Notice published = Notice.ARRIVING;
    private int connectionsPublished;
    private int proposal;
    private long noticeAt;
    private long roundEndedAt;
    private long pause;
    private long pauseWhenShort;
    private long retry = FIRST_RETRY;

    /** The seed is for the jitter that keeps instances out of step. */
    public Membership(FleetBudget setting, long seed) {
        this.setting = setting;
        random = new SplittableRandom(seed);
    }

    /** For the instance's {@link dev.headroom.core.admission.Admission}. */
    public Budget budget() {
        return quota;
    }

    /** Tells it of a role that the instance has logged in as. Any thread may call it. */
    public void uses(String role) {
        ownRoles.add(role);
    }

    /** A new control connection is open. */
    public void joined(long now) {
        peers.rejoined(now);
        joinedAt = now;
        served = false;
        target = 0;
        pause = 0;
        roundEndedAt = now;
    }

    /** Whether to start a round. Ask every few tens of milliseconds, and straight after a round. */
    public boolean isDue(long now) {
        long waited = now - roundEndedAt;
        if (waited >= pause) {
            return true;
        }
        if (waited < Pace.hurried(instances)) {
            return false;
        }
        Books books = quota.books();
        return books.starved()
                || (books.places() < target && (waited >= pauseWhenShort || closedSinceNotice(books) > 0))
                || (useful(books) > target && useful(books) > published.useful())
                || (contended && books.open() != published.open());
    }

    /** Starts a round. */
    public Notice notice(long now) {
        Books books = quota.books();
        proposal = Math.max(0, Math.min(target - books.places(), free + closedSinceNotice(books)));
        connectionsPublished = books.connections();
        noticeAt = now;
        List<String> roles = List.copyOf(ownRoles);
        roles.forEach(peers::addRole);
        published = new Notice(
                (published.beat() + 1) % Notice.BEATS,
                setting.isAuto() ? Math.min(Notice.MOST, ownBudget) : setting.connections(),
                setting.isAuto(),
                !served || isSettling(now),
                books.open(),
                books.dialling() + books.permits() + proposal,
                Math.min(Notice.MOST, books.wanted()),
                useful(books),
                Math.min(Notice.MOST, strays),
                roles.isEmpty() ? 0 : roles.get(random.nextInt(roles.size())).hashCode());
        return published;
    }

    /** Ends a round. */
    public Standing observe(Sighting sighting, long now) {
        peers.update(sighting, now);
        Survey survey = Survey.of(sighting, setting, peers, now);
        instances = sighting.members().size();
        ownBudget = survey.own();
        strays = survey.strays();
        int places = divisible.with(survey.forMembers(), now);
        int seats = Division.seats(Math.max(places, survey.forMembersAtMost()));
        Division division = Division.of(sighting, places, seats, peers, now);
        contended = division.contended();
        target = isSettling(now) ? Math.min(Division.FLOOR, division.share()) : division.share();

        int granted = settleProposal(survey, division);
        Books books = quota.books();
        quota.setLimit(Math.min(division.share(), obtained.with(books.places(), now)));
        schedule(books, granted, now);

        State state = books.places() > 0
                ? State.SERVING
                : division.seated() && survey.connections() <= survey.highest() ? State.WAITING : State.NO_ROOM;
        if (state == State.SERVING) {
            served = true;
            retry = FIRST_RETRY;
        }
        Standing standing = new Standing(
                state,
                instances,
                survey.budget(),
                ownBudget,
                survey.disputed(),
                survey.connections(),
                survey.certainStrays(),
                division.share(),
                division.work(),
                sighting.members().stream()
                        .mapToInt(member -> member.notice().wanted())
                        .sum());
        quota.explain(standing.asShortage());
        return standing;
    }

    /** The control connection has failed, or could not be opened. Returns the nanoseconds to wait before another. */
    public long lost(@Nullable Exception cause) {
        quota.trimTo(0);
        quota.explain(new Shortage(
                Refusal.Kind.UNREACHABLE,
                "this instance has no control connection, and may open no other until it has",
                "check that the server is running and can be reached",
                cause));
        return backOff(LONGEST_RETRY_AFTER_LOSS);
    }

    /** It was closed for want of room. Returns the nanoseconds to wait before another. */
    public long turnedAway() {
        return backOff(LONGEST_RETRY_FOR_ROOM);
    }

    /** Turns what fits of the proposal into permits, and returns how many that is. */
    private int settleProposal(Survey survey, Division division) {
        int clear = survey.clear() - peers.permitsOfVanished() + proposal;
        int available = clear - division.room();
        if (published.places() == proposal && clear > division.roomOwed()) {
            available = Math.max(1, available);
        }
        int granted = Math.max(0, Math.min(proposal, available));
        free = Math.max(0, available - granted);
        quota.renew(granted + Math.min(0, clear), noticeAt);
        quota.trimTo(target);
        return granted;
    }

    private void schedule(Books books, int granted, long now) {
        boolean lacking = books.places() < target;
        // A proposal that failed stands in others' way until it is withdrawn.
        boolean atOnce = granted < proposal || (lacking && free > 0 && proposal == 0);
        long round = Pace.round(instances);
        boolean returning = contended && books.places() < published.places();
        pause = atOnce ? 0 : jitter(returning ? Pace.hurried(instances) : round);
        // While it is short of its share and gets nowhere, it looks ever less often.
        pauseWhenShort = lacking && granted == 0
                ? Math.min(round, Math.max(Pace.hurried(instances), pauseWhenShort * 3 / 2))
                : 0;
        roundEndedAt = now;
    }

    /** Until the permits of any instance that vanished before it came have lapsed, it keeps to the floor. */
    private boolean isSettling(long now) {
        return now - joinedAt < Pace.PERMIT;
    }

    private int closedSinceNotice(Books books) {
        return Math.max(0, connectionsPublished - books.connections());
    }

    private static int useful(Books books) {
        return Math.min(Notice.MOST - SPARE, books.useful()) + SPARE;
    }

    private long backOff(long longest) {
        long wait = Math.min(retry, longest);
        retry = 2 * wait;
        return wait / 2 + random.nextLong(wait / 2);
    }

    private long jitter(long nanos) {
        return nanos - nanos / 10 + random.nextLong(nanos / 5);
    }
}
