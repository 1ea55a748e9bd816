package dev.headroom.sql.catalog;

import dev.headroom.sql.Access;
import dev.headroom.sql.Analysis;
import dev.headroom.sql.Effect;
import dev.headroom.sql.Effects;
import dev.headroom.sql.Hint;

/** What a kind of statement may do in one database, kept so that the catalog is searched once. Not thread-safe. */
public class Assessment {
    private static final Effects MAY_READ_SEQUENCE = Effects.of(Effect.READS_SEQUENCE, Effect.DYNAMIC, Effect.UNKNOWN);

    private final Analysis analysis;
    private long catalogVersion;
    private Effects reached = Effects.NONE;
    private Effects effects = Effects.NONE;
    private boolean covered;

    public Assessment(Analysis analysis) {
        this.analysis = analysis;
    }

    public final Analysis analysis() {
        return analysis;
    }

    /** Everything that it may do, as far as the catalog knew at the last {@link #update}. */
    public final Effects effects() {
        return effects;
    }

    /** The same, less what dynamic SQL is suspected of only because some name in the database hides it. */
    public final Effects reached() {
        return reached;
    }

    /** Whether the catalog has been checked since its names were first used. */
    final boolean isCovered() {
        return covered;
    }

    /**
     * Whether another's sequence values have to be forgotten before it runs. Within a transaction forgetting takes the
     * snapshot, which a LOCK TABLE must come before, so there a new name is a reason only in a query.
     */
    public final boolean mayReadSequence(boolean inTransaction) {
        return effects.hasAny(MAY_READ_SEQUENCE) || (!covered && (analysis.query() || !inTransaction));
    }

    /** Whether it provably has no effect, so that running it twice, or for nobody, does no harm. */
    public final boolean isPureRead() {
        return mayBePureRead(analysis) && covered && effects.isEmpty();
    }

    /** As far as the text alone tells. */
    public static boolean mayBePureRead(Analysis analysis) {
        return analysis.query() && analysis.access() == Access.READ && analysis.hint() != Hint.WRITE;
    }

    public final void update(CatalogCache cache) {
        Catalog catalog = cache.catalog();
        if (catalogVersion != catalog.version()) {
            catalogVersion = catalog.version();
            reached = catalog.reachedBy(analysis);
            effects = catalog.suspect(reached);
            covered = false;
        }
        covered = covered || cache.covers(analysis);
    }
}
