package dev.headroom.sql.catalog;

import dev.headroom.sql.Access;
import dev.headroom.sql.Analysis;
import dev.headroom.sql.Effect;
import dev.headroom.sql.Effects;
import dev.headroom.sql.Hint;
import dev.headroom.sql.Reference;
import java.util.concurrent.TimeUnit;

/** What a kind of statement is expected to do in one database, kept so that its names are sought once. Not thread-safe. */
public class Assessment {
    private static final Effects MAY_READ_SEQUENCE = Effects.of(Effect.READS_SEQUENCE, Effect.DYNAMIC, Effect.UNKNOWN);

    private static final Effects LEAVE_RESULT = Effects.of(Effect.CATALOG_WAS_READ, Effect.REPLACED);
    private static final long KEPT_ON_PRIMARY = TimeUnit.SECONDS.toNanos(10);

    private final Analysis analysis;
    private boolean failedOnReplica;
    private long failedAt;
    private long cacheVersion;
    private Effects effects;
    private boolean covered;

    public Assessment(Analysis analysis) {
        this.analysis = analysis;
        effects = analysis.effects();
    }

    public final Analysis analysis() {
        return analysis;
    }

    /** What its text shows and what its names hid, as of the last {@link #update}. */
    public final Effects effects() {
        return effects;
    }

    /** A SELECT of a function that writes is a write. */
    public final Access access() {
        Access declared = analysis().access();
        return declared == Access.READ && effects().has(Effect.WRITES) ? Access.WRITE : declared;
    }

    /** Whether each of its names has been looked up at some time. */
    public final boolean isCovered() {
        return covered;
    }

    /**
     * Whether another's sequence values have to be forgotten before it runs. Within a transaction forgetting takes the
     * snapshot, which a LOCK TABLE must come before, so there a new name is a reason only in a query.
     */
    public final boolean mayReadSequence(boolean inTransaction) {
        return effects.hasAny(MAY_READ_SEQUENCE) || (!covered && (analysis.query() || !inTransaction));
    }

    /** Whether it has no effect, unless something that it uses has changed since it was last looked up. */
    public final boolean isPureRead() {
        return mayBePureRead(analysis) && covered && effects.isEmpty();
    }

    /** Whether it only reads, uses some name, and has no hint that it is for a write. */
    public final boolean readsData() {
        return access() == Access.READ
                && analysis.hint() != Hint.WRITE
                && !analysis.references().isEmpty();
    }

    /** Whether a replica would answer it as the primary does. One with no name in it, such as SELECT 1, may be a test of the primary. */
    public final boolean suitsReplica(long now) {
        return isPureRead()
                && !effects.has(Effect.NEEDS_PRIMARY)
                && readsData()
                && !(failedOnReplica && now - failedAt < KEPT_ON_PRIMARY);
    }

    /** The same for what a check has shown that statements did. */
    public static boolean suitedReplica(Effects checked) {
        return checked.without(LEAVE_RESULT).isEmpty() && !checked.has(Effect.NEEDS_PRIMARY);
    }

    /** It stays on the primary for a while, and so does not run twice each time. */
    public final void failedOnReplica(long now) {
        failedOnReplica = true;
        failedAt = now;
    }

    /** As far as the text alone tells. */
    public static boolean mayBePureRead(Analysis analysis) {
        return analysis.query() && analysis.access() == Access.READ && analysis.hint() != Hint.WRITE;
    }

    public final void update(Catalog catalog) {
        if (!covered || cacheVersion != catalog.cache.version()) {
            reassess(catalog);
        }
    }

    final void reassess(Catalog catalog) {
        cacheVersion = catalog.cache.version();
        effects = analysis.effects();
        covered = true;
        for (Reference name : analysis.references()) {
            Effects hidden = catalog.hiddenBy(name);
            covered &= hidden != null;
            effects = hidden == null ? effects : effects.with(hidden);
        }
    }
}
