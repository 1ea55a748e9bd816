package dev.headroom.proxy.state;

import dev.headroom.sql.Access;
import dev.headroom.sql.Analysis;
import dev.headroom.sql.Effect;
import dev.headroom.sql.Effects;
import dev.headroom.sql.catalog.Catalog;
import dev.headroom.sql.catalog.CatalogCache;

/** What one event loop knows of a kind of statement in one tenant's database. */
public final class Shape {
    private final Analysis analysis;
    private final TrackRecord record = new TrackRecord();
    private long catalogVersion;
    private Effects effects = Effects.NONE;
    private boolean covered;
    private boolean parses;

    Shape(Analysis analysis) {
        this.analysis = analysis;
    }

    public Analysis analysis() {
        return analysis;
    }

    public TrackRecord record() {
        return record;
    }

    /** Everything that it may do, as far as the catalog knew at the last {@link #update}. */
    public Effects effects() {
        return effects;
    }

    /** Whether the catalog has been checked since its names were first used. */
    public boolean isCovered() {
        return covered;
    }

    /** Whether PostgreSQL has accepted a Parse of this shape. */
    public boolean parses() {
        return parses;
    }

    public void parsed() {
        parses = true;
    }

    /** A SELECT of a function that writes is a write. */
    public Access access() {
        return analysis.access() == Access.READ && effects.has(Effect.WRITES) ? Access.WRITE : analysis.access();
    }

    public void update(CatalogCache cache) {
        Catalog catalog = cache.catalog();
        if (catalogVersion != catalog.version()) {
            catalogVersion = catalog.version();
            effects = catalog.effectsOf(analysis);
            covered = false;
        }
        covered = covered || cache.covers(analysis);
    }
}
