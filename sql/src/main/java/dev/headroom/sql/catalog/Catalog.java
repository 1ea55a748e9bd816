package dev.headroom.sql.catalog;

import dev.headroom.sql.Effect;
import dev.headroom.sql.Effects;
import dev.headroom.sql.Reference;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What the names that clients have used in one database hid when they were last looked up. That is good enough to plan a
 * request by. What the request then did is for {@link VerifiedNames} to say. Thread-safe.
 */
public final class Catalog {
    private static final int MAX_SETTINGS = 500;
    private static final int BYTES_PER_OBJECT = 32;
    private static final int BYTES_PER_NAME = 120;

    /** Looking at the sequences then takes about a thousandth of one backend's time, however many there are. */
    private static final long INTERVAL_PER_SEQUENCE = TimeUnit.MICROSECONDS.toNanos(100);

    /** @param crowded so many schemas have one of that name that only those on the search path are looked at */
    record Resolution(List<CatalogObject> objects, boolean crowded) {}

    final CatalogCache cache;

    /** Whether it knows which tables a standby cannot read. Finding that out takes a walk through their partitions. */
    final boolean forReplicas;

    private final Object database;
    private final Set<String> plainSettings = ConcurrentHashMap.newKeySet();
    private final Set<String> customSettings = ConcurrentHashMap.newKeySet();
    private final Set<String> resetByRoutines = ConcurrentHashMap.newKeySet();
    private final Set<String> warnings = ConcurrentHashMap.newKeySet();
    private volatile boolean cachesSequences;
    private volatile long sequencesDueAt = System.nanoTime();

    Catalog(CatalogCache cache, Object database, boolean forReplicas) {
        this.cache = cache;
        this.forReplicas = forReplicas;
        this.database = List.of(database, forReplicas);
    }

    /** Null if the name has not been looked up. */
    @Nullable
    Effects hiddenBy(Reference name) {
        return cache.get(database, name, Effects.class);
    }

    /** @param varies it depends on the search path, so what other paths showed still holds */
    void learn(Reference name, Effects effects, boolean varies) {
        Effects known = hiddenBy(name);
        Effects next = known != null && varies ? known.with(effects) : effects;
        if (known == null || !known.isSameAs(next)) {
            cache.put(database, name, next, name.bytes() + BYTES_PER_NAME * next.countOfNames());
            if (known != null) {
                cache.advanceVersion();
            }
        }
        noteSettings(effects);
        if (effects.has(Effect.RESETS_UNSEEN)) {
            noteResets(effects);
        }
    }

    /** Takes the effects of a routine, or of the statement that defines one. */
    public void noteResets(Effects effects) {
        effects.resetSettings().forEach(setting -> addBounded(resetByRoutines, setting));
    }

    @Nullable
    Resolution resolution(Reference name) {
        return cache.get(database, name, Resolution.class);
    }

    void resolved(Reference name, Resolution resolution) {
        Resolution known = resolution(name);
        if (known == null ? resolution.crowded || !resolution.objects.isEmpty() : !known.equals(resolution)) {
            cache.put(database, name, resolution, name.bytes() + BYTES_PER_OBJECT * (1 + resolution.objects.size()));
        }
    }

    @Nullable
    Definition definition(CatalogObject object) {
        return cache.get(database, object, Definition.class);
    }

    void define(CatalogObject object, Definition definition) {
        cache.put(database, object, definition, definition.bytes());
    }

    /** Whether some sequence hands out blocks of values, which DISCARD SEQUENCES would waste. */
    public boolean cachesSequences() {
        return cachesSequences;
    }

    boolean areSequencesDue(long now) {
        return now - sequencesDueAt >= 0;
    }

    void sawSequences(long count, boolean cached, long now) {
        cachesSequences = cached;
        sequencesDueAt = now + count * INTERVAL_PER_SEQUENCE;
    }

    /** The settings that some routine in use resets, as {@link Effects#resetSettings} names them. */
    public Set<String> resetByRoutines() {
        return resetByRoutines;
    }

    /** PostgreSQL cannot list a session's custom settings, so these are what a search of one asks about. */
    public Set<String> customSettings() {
        return customSettings;
    }

    /** Remembers the custom settings that statements name. */
    public void noteSettings(Effects effects) {
        for (Set<String> names : List.of(effects.definedSettings(), effects.readSettings())) {
            names.stream().filter(Effects::isCustom).forEach(name -> addBounded(customSettings, name));
        }
    }

    /** Whether a setting has been seen to be one that anybody may change at any time. */
    public boolean isPlain(String setting) {
        return plainSettings.contains(setting);
    }

    public void learnPlain(String setting) {
        addBounded(plainSettings, setting);
    }

    /** Returns true only once for each subject. */
    boolean isNewWarning(String subject) {
        return warnings.size() < MAX_SETTINGS && warnings.add(subject);
    }

    private static void addBounded(Set<String> names, String name) {
        if (!names.contains(name)) {
            if (names.size() >= MAX_SETTINGS) {
                names.clear();
            }
            names.add(name);
        }
    }
}
