package dev.headroom.sql.catalog;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * What has been read from the catalogs of all databases, within one bound on memory. It outlasts their pools. Nothing here
 * is believed until a {@link Lookup} has found the same version, so losing an entry costs only time. Thread-safe.
 *
 * <p>Entries are kept in two generations. One that is used moves to the younger, and when that is full the older goes.
 */
public final class CatalogCache {
    private static final long BYTES_PER_GENERATION = 4 << 20;
    private static final int BYTES_PER_ENTRY = 100;

    private record Key(Object database, Class<?> type, Object item) {}

    private record Entry(Object value, int bytes) {}

    final StatelessCode stateless;

    private final AtomicLong time = new AtomicLong();
    private final AtomicLong version = new AtomicLong();
    private volatile Map<Key, Entry> younger = new ConcurrentHashMap<>();
    private volatile Map<Key, Entry> older = Map.of();
    private long bytes;

    public CatalogCache(StatelessCode stateless) {
        this.stateless = stateless;
    }

    /** Takes a key that is equal for all pools that lead to the same database. */
    public Catalog of(Object database, boolean forReplicas) {
        return new Catalog(this, database, forReplicas);
    }

    /** A count that orders the reading of definitions and the start of transactions. */
    long time() {
        return time.get();
    }

    long advanceTime() {
        return time.incrementAndGet();
    }

    /** Changes when a name turns out to hide something else than was thought. */
    long version() {
        return version.get();
    }

    void advanceVersion() {
        version.incrementAndGet();
    }

    <T> @Nullable T get(Object database, Object item, Class<T> type) {
        Key key = new Key(database, type, item);
        Entry entry = younger.get(key);
        if (entry == null) {
            entry = older.get(key);
            if (entry == null) {
                return null;
            }
            put(key, entry, false);
        }
        return type.cast(entry.value);
    }

    void put(Object database, Object item, Object value, int valueBytes) {
        put(new Key(database, value.getClass(), item), new Entry(value, BYTES_PER_ENTRY + valueBytes), true);
    }

    private synchronized void put(Key key, Entry entry, boolean replace) {
        if (entry.bytes > BYTES_PER_GENERATION || (!replace && younger.containsKey(key))) {
            return;
        }
        if (bytes + entry.bytes > BYTES_PER_GENERATION) {
            older = younger;
            younger = new ConcurrentHashMap<>();
            bytes = 0;
        }
        Entry replaced = younger.put(key, entry);
        bytes += entry.bytes - (replaced == null ? 0 : replaced.bytes);
    }
}
