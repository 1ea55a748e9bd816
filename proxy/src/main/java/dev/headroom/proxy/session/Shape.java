package dev.headroom.proxy.session;

import dev.headroom.core.queries.Query;
import dev.headroom.core.running.RunRecord;
import dev.headroom.sql.Analysis;
import dev.headroom.sql.catalog.Assessment;
import org.jspecify.annotations.Nullable;

/** What one event loop knows of a kind of statement in one tenant's database. */
final class Shape extends Assessment {
    /** Its text for the statistics, once a {@link StatementReader} has worked that out. */
    @Nullable
    Query query;

    final RunRecord record = new RunRecord();

    private final ReadHistory history = new ReadHistory();
    private @Nullable ShapeTemplates templates;
    private boolean parses;

    Shape(Analysis analysis) {
        super(analysis);
    }

    ReadHistory history() {
        return history;
    }

    ShapeTemplates templates(long now) {
        if (templates == null) {
            templates = new ShapeTemplates(now);
        }
        return templates;
    }

    /** Whether PostgreSQL has accepted a Parse of this shape. */
    boolean parses() {
        return parses;
    }

    void parsed() {
        parses = true;
    }
}
