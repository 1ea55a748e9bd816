package dev.headroom.jdbc.internal.session;

import dev.headroom.sql.catalog.CatalogCache;
import dev.headroom.sql.catalog.CatalogSql;
import java.sql.SQLException;

/** What the connections of one pool know of their database. Thread-safe. */
public final class Knowledge {
    final CatalogCache catalog = new CatalogCache();

    final SequenceHabit sequences;

    private final Runnable onMisjudged;

    /** The callback runs when statements that were taken for plain may have left state on any of the connections. */
    public Knowledge(SequenceHabit sequences, Runnable onMisjudged) {
        this.sequences = sequences;
        this.onMisjudged = onMisjudged;
    }

    /** Brings the catalog up to date, on a connection that is between transactions. */
    void refresh(OwnStatements session) throws SQLException {
        long startedAt = System.nanoTime();
        if (!catalog.isUnread()
                && catalog.confirm(session.ask(CatalogSql.fingerprint()), startedAt, System.nanoTime())) {
            return;
        }
        startedAt = System.nanoTime();
        if (catalog.replace(session.ask(CatalogSql.snapshot(session.serverVersion())), startedAt)) {
            onMisjudged.run();
        }
    }
}
