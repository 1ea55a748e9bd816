package dev.headroom.core.running;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Asks one server which of its processes compute and which wait, since no timing can tell a busy processor from a lock, a disk or
 * pg_sleep. It asks only while slow reads run, on a connection that a client has just given back. A role sees the processes of its
 * own sessions. Thread-safe.
 *
 */
public final class WaitEvents {
    /** Goes first, in the same transaction: a client's SET ROLE would hide the login's own sessions. */
    public static final String AS_LOGIN_ROLE = "SELECT WHERE pg_catalog.set_config('role', 'none', true) IS NULL";

    /** Parallel workers stand for their leader. A process that waits for its client has nothing of ours to run. */
    public static final String QUERY = "SELECT coalesce(leader_pid, pid)::pg_catalog.text,"
            + " (wait_event_type IS NULL OR wait_event_type OPERATOR(pg_catalog.=) 'LWLock')::pg_catalog.text,"
            + " ((pg_catalog.clock_timestamp() OPERATOR(pg_catalog.-) query_start) OPERATOR(pg_catalog.>) '5 ms')::pg_catalog.text"
            + " FROM pg_catalog.pg_stat_get_activity(NULL) WHERE state IS NOT NULL"
            + " AND pid OPERATOR(pg_catalog.<>) pg_catalog.pg_backend_pid()"
            + " AND coalesce(wait_event, '') OPERATOR(pg_catalog.<>) 'ClientRead'";

    /**
     * One answer.
     *
     * @param computing for each process that runs a statement, whether it was on a processor or in line for one
     * @param longComputing those that were, in a statement that is not quick
     */
    record Sample(Map<Integer, Boolean> computing, Set<Integer> longComputing) {}

    private static final long OFTEN = TimeUnit.MILLISECONDS.toNanos(50);
    private static final long SELDOM = TimeUnit.MILLISECONDS.toNanos(500);

    /** The answer's cost grows with the server's connections. This keeps it to a fiftieth of one process's time. */
    private static final int INTERVAL_PER_ANSWER = 50;

    private final RunningLimit limit;
    private volatile boolean wanted;
    private volatile long dueAt;

    // Guarded by this object's lock, under which no other is taken.
    private boolean everAsked;
    private long lastAskedAt;
    private long slowSeenAt;

    WaitEvents(RunningLimit limit) {
        this.limit = limit;
    }

    /**
     * Whether the caller is to ask now, on the connection that it is giving back. As a rule this reads one field.
     *
     * @param afterSlowRead such a connection is preferred, as its role can see the others that run slow reads
     */
    public boolean claim(boolean afterSlowRead, long now) {
        return wanted && now - dueAt >= (afterSlowRead ? 0 : OFTEN) && take(now);
    }

    private synchronized boolean take(long now) {
        boolean free = wanted;
        wanted = false;
        everAsked = true;
        lastAskedAt = now;
        return free;
    }

    /** Takes the rows of {@link #QUERY}, as text. */
    public void answered(List<? extends List<? extends @Nullable String>> rows, long askedAt, long now) {
        Sample sample = new Sample(new HashMap<>(), new HashSet<>());
        for (List<? extends @Nullable String> row : rows) {
            int pid = Integer.parseInt(String.valueOf(row.get(0)));
            boolean computing = "true".equals(row.get(1));
            sample.computing().merge(pid, computing, Boolean::logicalOr);
            if (computing && "true".equals(row.get(2))) {
                sample.longComputing().add(pid);
            }
        }

        limit.sampled(sample, askedAt, now);
    }

    /** Takes whether a slow read is running, whether a fresh answer could change much, and what an answer costs. */
    synchronized void tick(boolean slowReadRuns, boolean urgent, long answerNanos, long now) {
        if (slowReadRuns) {
            slowSeenAt = now;
            long interval = Math.max(urgent ? OFTEN : SELDOM, Math.min(SELDOM, INTERVAL_PER_ANSWER * answerNanos));
            if (!wanted && (!everAsked || now - lastAskedAt >= interval)) {
                dueAt = now;
                wanted = true;
            }
        } else if (wanted && now - slowSeenAt > SELDOM) {
            wanted = false;
        }
    }
}
