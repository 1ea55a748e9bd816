package dev.headroom.core.queries;

import java.util.Arrays;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One thread's figures since they were last {@linkplain #flush flushed}. A statement counts in two entries of its caller: one for its
 * query, and one for all its tags together. Entries for each pair of those would be too many. Not thread-safe.
 *
 * <p>Between two requests the processor's cache goes cold, and an entry with its histograms is a dozen misses. So a
 * request only fills in a note, and the notes are added to their entries many at a time.
 */
public final class QueryRecorder {
    private static final int MAX_BYTES = 2 << 20;

    /** An entry with histograms of a usual width. */
    private static final int BYTES_PER_ENTRY = 1000;

    private static final int FIRST_CAPACITY = 64;
    private static final int NOTES = 128;
    private static final int TICKS_PER_FLUSH = 5;

    private static final class Entry {
        final long key;
        final Caller caller;

        /** Null in a query's entry. */
        final @Nullable Tags tags;

        final QueryTotals totals = new QueryTotals();
        boolean changed;

        Entry(long key, Caller caller, @Nullable Tags tags) {
            this.key = key;
            this.caller = caller;
            this.tags = tags;
        }
    }

    final QueryStatistics statistics;

    /** As of the last tick, so that a request reads nothing that other threads share. */
    private long longHoldNanos;

    /** Open addressing, and never more than half full. */
    private @Nullable Entry[] entries = new Entry[FIRST_CAPACITY];

    private final QueryNote[] notes =
            Stream.generate(QueryNote::new).limit(NOTES).toArray(QueryNote[]::new);
    private int noted;
    private int ticks;
    private int size;
    private int bytes;

    public QueryRecorder(QueryStatistics statistics) {
        this.statistics = statistics;
        longHoldNanos = statistics.longHolds.thresholdNanos();
    }

    /** A request has waited this long, and been given no connection. */
    public void refused(Caller caller, Query query, Tags tags, long waitedNanos) {
        note(caller, query, tags, query).refusedAfter(StatementTimer.micros(waitedNanos));
    }

    /** A call that was a whole transaction, and that has been answered without an error. */
    public void ran(Caller caller, Query query, Tags tags, long waitNanos, long runNanos, long chargedNanos) {
        query.accept();
        note(caller, query, tags, query)
                .ran(1, false, StatementTimer.micros(runNanos), StatementTimer.micros(chargedNanos), false)
                .waited(StatementTimer.micros(waitNanos));
    }

    /** Whether a hold of this length is logged. */
    public boolean isLong(long heldNanos) {
        return heldNanos >= longHoldNanos;
    }

    /** To be filled in at once, and not kept. */
    QueryNote note(Caller caller, Query query, Tags tags, Query first) {
        if (noted == NOTES) {
            addNotes();
        }
        return notes[noted++].reset(caller, query, tags, first);
    }

    private void addNotes() {
        for (int i = 0; i < noted; i++) {
            QueryNote note = notes[i];
            QueryTotals ofQuery = totals(note, null);
            ofQuery.describe(note.query);
            note.addTo(ofQuery);
            note.addTo(totals(note, note.tags));
        }
        noted = 0;
    }

    private QueryTotals totals(QueryNote note, @Nullable Tags tags) {
        long key = tags == null
                ? Hashes.mix(note.caller.hash, note.query.id())
                : Hashes.mix(~note.caller.hash, tags.hash());
        Entry entry = entries[indexOf(key)];
        if (entry == null) {
            entry = insert(new Entry(key, note.caller, tags));
            bytes += BYTES_PER_ENTRY + (tags == null ? note.query.bytes() : tags.bytes());
        }
        entry.changed = true;
        return entry.totals;
    }

    private int indexOf(long key) {
        int mask = entries.length - 1;
        int index = (int) key & mask;
        for (Entry entry = entries[index]; entry != null && entry.key != key; entry = entries[index]) {
            index = (index + 1) & mask;
        }
        return index;
    }

    private Entry insert(Entry entry) {
        if (bytes > MAX_BYTES) {
            addEntries();
            Arrays.fill(entries, null);
            size = 0;
            bytes = 0;
        } else if (2 * size >= entries.length) {
            @Nullable Entry[] smaller = entries;
            entries = new Entry[2 * smaller.length];
            for (Entry moved : smaller) {
                if (moved != null) {
                    entries[indexOf(moved.key)] = moved;
                }
            }
        }
        entries[indexOf(entry.key)] = entry;
        size++;
        return entry;
    }

    /** To be called about once a second. A flush has a cost for each entry, so most calls make none. */
    public void tick() {
        longHoldNanos = statistics.longHolds.thresholdNanos();
        if (++ticks >= TICKS_PER_FLUSH) {
            flush();
        }
    }

    /** Adds its figures to the statistics, and starts again from zero. */
    public void flush() {
        ticks = 0;
        addNotes();
        addEntries();
    }

    private void addEntries() {
        for (Entry entry : entries) {
            if (entry != null && entry.changed) {
                statistics.add(entry.caller, entry.tags, entry.totals);
                entry.totals.clear();
                entry.changed = false;
            }
        }
    }
}
