package dev.headroom.sql.catalog;

import static java.util.Objects.requireNonNull;

import dev.headroom.sql.Analysis;
import dev.headroom.sql.Effect;
import dev.headroom.sql.Effects;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A tenant's latest {@link Catalog}, and when to check it again: after a statement that uses a name for the first time
 * or defines one, after one that runs a routine as often as a budget allows, and otherwise once a second while there is
 * traffic. Thread-safe.
 */
public final class CatalogCache {
    private static final long MIN_INTERVAL = TimeUnit.SECONDS.toNanos(1);
    private static final long MAX_INTERVAL = TimeUnit.SECONDS.toNanos(10);

    /** A huge catalog is checked less often, so that checks take at most this part of one backend's time. */
    private static final int INTERVAL_PER_CHECK_TIME = 20;

    /** The checks that follow routines take at most this part of one backend's time, but for a burst. */
    private static final int EAGER_INTERVAL_PER_CHECK_TIME = 100;

    private static final long EAGER_BURST = TimeUnit.SECONDS.toNanos(5);

    private static final int MAX_NAMES = 20_000;

    private final Set<Long> checkedNames = ConcurrentHashMap.newKeySet();
    private final Set<String> plainSettings = ConcurrentHashMap.newKeySet();
    private final AtomicLong nextCheck = new AtomicLong(System.nanoTime());
    private volatile Catalog catalog = Catalog.UNREAD;
    private volatile long freshUntil = System.nanoTime();
    private volatile long checkTime;
    private final AtomicLong eagerSpentUntil = new AtomicLong(System.nanoTime());
    private long readAt;

    public Catalog catalog() {
        return catalog;
    }

    /** Whether each function and relation in a statement is known to be older than the catalog. */
    public boolean covers(Analysis analysis) {
        for (long name : analysis.objectNames()) {
            if (!checkedNames.contains(name)) {
                return false;
            }
        }
        return true;
    }

    /** Whether a setting has been seen to be one that anybody may change at any time. */
    public boolean isPlain(String setting) {
        return plainSettings.contains(setting);
    }

    public void learnPlain(String setting) {
        if (plainSettings.size() > MAX_NAMES) {
            plainSettings.clear();
        }
        plainSettings.add(setting);
    }

    /** Returns true to one caller each time that the periodic check is due. */
    public boolean claimCheck(long now) {
        long due = nextCheck.get();
        return now - due >= 0 && nextCheck.compareAndSet(due, now + MIN_INTERVAL);
    }

    /** Whether a transaction with these effects is to be followed by a check, though the catalog covers its names. */
    boolean claimCheckAfter(Effects effects, long now) {
        return claimCheck(now) || (effects.has(Effect.RUNS_ROUTINE) && claimEagerCheck(now));
    }

    private boolean claimEagerCheck(long now) {
        long price = checkTime * EAGER_INTERVAL_PER_CHECK_TIME;
        if (eagerSpentUntil.get() - now > EAGER_BURST) {
            return false;
        }
        eagerSpentUntil.updateAndGet(until -> now + Math.max(0, until - now) + price);
        return true;
    }

    /** Whether a check has succeeded lately. */
    public boolean isFresh(long now) {
        return now - freshUntil < 0;
    }

    /** Whether there is no catalog yet whose fingerprint could be compared. */
    public boolean isUnread() {
        return catalog == Catalog.UNREAD;
    }

    /** Takes the rows of {@link CatalogSql#fingerprint}. Returns false if the catalog has to be read again. */
    public boolean confirm(List<List<@Nullable String>> rows, long startedAt, long now) {
        if (!catalog.fingerprint().equals(fingerprintIn(rows))) {
            return false;
        }
        checkTime = now - startedAt;
        long interval = Math.max(MIN_INTERVAL, Math.min(MAX_INTERVAL, checkTime * INTERVAL_PER_CHECK_TIME));
        checked(startedAt + interval);
        return true;
    }

    private static String fingerprintIn(List<List<@Nullable String>> rows) {
        return requireNonNull(rows.get(0).get(0));
    }

    private void checked(long goodUntil) {
        nextCheck.set(goodUntil);
        freshUntil = goodUntil;
    }

    /**
     * Takes the rows of {@link CatalogSql#snapshot}. Returns whether statements that were taken on trust may have left
     * state on backends.
     */
    public boolean replace(List<List<@Nullable String>> rows, long startedAt) {
        return install(new Catalog(fingerprintIn(rows), rows.subList(1, rows.size())), startedAt);
    }

    private synchronized boolean install(Catalog fresh, long startedAt) {
        Catalog older = catalog;
        if (older != Catalog.UNREAD && startedAt - readAt <= 0) {
            return false;
        }
        catalog = fresh;
        readAt = startedAt;
        checked(startedAt + MIN_INTERVAL);
        return older != Catalog.UNREAD && fresh.revealsState(older, checkedNames);
    }

    /** The statement succeeded, so its names existed, and the catalog has been checked since. */
    void cover(Analysis analysis) {
        if (checkedNames.size() > MAX_NAMES) {
            checkedNames.clear();
        }
        for (long name : analysis.objectNames()) {
            checkedNames.add(name);
        }
    }
}
