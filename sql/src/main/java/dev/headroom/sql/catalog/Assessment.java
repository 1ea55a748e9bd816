package dev.headroom.sql.catalog;

import dev.headroom.sql.Analysis;
import dev.headroom.sql.Effects;

/** What a kind of statement may do in one database, kept so that the catalog is searched once. Not thread-safe. */
public class Assessment {
    private final Analysis analysis;
    private long catalogVersion;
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

    /** Whether the catalog has been checked since its names were first used. */
    public final boolean isCovered() {
        return covered;
    }

    public final void update(CatalogCache cache) {
        Catalog catalog = cache.catalog();
        if (catalogVersion != catalog.version()) {
            catalogVersion = catalog.version();
            effects = catalog.effectsOf(analysis);
            covered = false;
        }
        covered = covered || cache.covers(analysis);
    }
}
