package dev.headroom.jdbc.internal.session;

import dev.headroom.sql.catalog.Catalog;
import dev.headroom.sql.catalog.CatalogCache;
import dev.headroom.sql.catalog.CatalogSql;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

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
        Catalog known = catalog.catalog();
        if (known != Catalog.UNREAD
                && known.fingerprint()
                        .equals(session.ask(CatalogSql.fingerprint()).get(0).get(0))) {
            catalog.unchanged(startedAt, System.nanoTime());
            return;
        }
        startedAt = System.nanoTime();
        List<List<@Nullable String>> rows = session.ask(CatalogSql.snapshot(session.serverVersion()));
        if (catalog.replace(new Catalog(String.valueOf(rows.get(0).get(0)), rows.subList(1, rows.size())), startedAt)) {
            onMisjudged.run();
        }
    }
}
