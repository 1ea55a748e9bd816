package dev.headroom.doctor.rules;

import dev.headroom.doctor.rules.Queue.Moment;
import dev.headroom.doctor.rules.Stalls.Stall;
import dev.headroom.doctor.sample.Holder;
import dev.headroom.doctor.sample.ServerSample.Session;
import dev.headroom.doctor.sample.ServerSample.State;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a pool's backends were doing while others waited for them: the pooler's view, joined to the server's by pid. */
final class Occupancy {
    /** Every transaction is idle between its statements. This is more than a round trip. */
    private static final Duration DAWDLING = Duration.ofMillis(50);

    /** Backends that do no work are to blame when they are this much of those that are held. */
    private static final double TO_BLAME = 1 / 3.0;

    final Stalls idle;
    final Stalls locked;
    final Stalls pinned;
    final Stalls running;

    private final int samples;
    private final boolean dawdles;
    private int sightings;
    private int lookedFor;
    private int found;

    Occupancy(Queue queue) {
        samples = queue.moments.size();
        idle = new Stalls(samples);
        locked = new Stalls(samples);
        pinned = new Stalls(samples);
        running = new Stalls(samples);
        // PgBouncer times a state to the second, but its totals show short pauses too.
        dawdles = queue.window.traffic(queue.id.database()).meanPause().compareTo(DAWDLING.dividedBy(2)) >= 0;
        for (Moment moment : queue.moments) {
            Map<Integer, Session> sessions = moment.server() == null ? Map.of() : Stalls.byPid(moment.server());
            for (Holder holder : moment.pool().holders()) {
                Session session = sessions.get(holder.pid());
                boolean same = session != null && session.role().equals(holder.role());
                sightings++;
                lookedFor += moment.server() == null ? 0 : 1;
                found += same ? 1 : 0;
                sort(holder, same ? session : null, sessions);
            }
        }
    }

    private void sort(Holder holder, @Nullable Session session, Map<Integer, Session> sessions) {
        if (session != null && session.state() == State.LOCKED) {
            locked.add(Stall.of(holder, session.duration(), Stalls.blockerOf(session, sessions)));
        } else if (session != null && session.state() == State.IDLE_IN_TRANSACTION) {
            addIdle(holder, session.duration());
        } else if (holder.state() == Holder.State.IDLE_IN_TRANSACTION) {
            addIdle(holder, holder.duration());
        } else {
            (holder.state() == Holder.State.PINNED ? pinned : running).add(Stall.of(holder, holder.duration(), null));
        }
    }

    private void addIdle(Holder holder, Duration duration) {
        if (dawdles || duration.compareTo(DAWDLING) >= 0) {
            idle.add(Stall.of(holder, duration, null));
        }
    }

    /** Locks come first among equals, since that finding also names an idle transaction that they wait for. */
    Optional<Stalls> culprit() {
        double stalled = idle.average() + locked.average() + pinned.average();
        if (stalled == 0 || stalled < TO_BLAME * sightings / samples) {
            return Optional.empty();
        }
        return Optional.of(Collections.max(List.of(locked, idle, pinned), Comparator.comparingDouble(Stalls::average)));
    }

    /** Whether the server that was sampled is some other than this pool's. */
    boolean isElsewhere() {
        return found < lookedFor / 2.0;
    }
}
