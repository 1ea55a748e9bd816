package dev.headroom.sql.catalog;

import dev.headroom.sql.Effect;
import dev.headroom.sql.Effects;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Set;

/** The statements that a session has run since it was last examined, and all that they may have done. */
public class Ledger {
    private static final int SHORT_LIST = 16;
    /** Some 50,000 ordinary statements. */
    private static final int MAX_BYTES = 24 << 20;

    private static final int BYTES_PER_STATEMENT = 200;

    private final ArrayList<Assessment> statements = new ArrayList<>();
    private final Set<Long> laterShapes = new HashSet<>();
    private Effects effects = Effects.NONE;
    private long bytes;
    private boolean covered = true;
    private boolean erred;

    public final void add(Assessment statement) {
        effects = effects.with(statement.effects());
        covered &= statement.isCovered();
        if (statement.analysis().names().length == 0 || isListed(statement)) {
            return;
        }
        if (bytes < MAX_BYTES) {
            statements.add(statement);
            bytes += BYTES_PER_STATEMENT + statement.analysis().bytes();
        } else if (!statement.isCovered()) {
            add(Effects.of(Effect.UNKNOWN));
        }
    }

    private boolean isListed(Assessment statement) {
        int listed = statements.size();
        for (int i = 0; i < Math.min(listed, SHORT_LIST); i++) {
            if (statements.get(i) == statement) {
                return true;
            }
        }
        return listed >= SHORT_LIST
                && bytes < MAX_BYTES
                && !laterShapes.add(statement.analysis().shape());
    }

    public final void add(Effects more) {
        effects = effects.with(more);
    }

    /** Roughly the memory that it takes. */
    public final long bytes() {
        return bytes;
    }

    public final void erred() {
        erred = true;
    }

    public final Effects effects() {
        return effects;
    }

    /** If not, some of what was sent may have been undone, or never run. */
    public final boolean allTookEffect() {
        return !erred && !effects.has(Effect.ROLLS_BACK);
    }

    /** Whether the catalog matters at all. */
    private boolean usesNames() {
        return !statements.isEmpty();
    }

    /** Whether the catalog has to be checked before the effects can be trusted. */
    public final boolean outrunsCatalog() {
        return !covered || effects.has(Effect.DEFINES);
    }

    /** Whether the caller is to check the catalog now, because it must or because a check is due. */
    public final boolean claimCatalogCheck(CatalogCache cache) {
        return usesNames()
                && (cache.catalog() == Catalog.UNREAD
                        || outrunsCatalog()
                        || cache.claimCheckAfter(effects, System.nanoTime()));
    }

    /** Takes in what a catalog that has just been checked says. */
    public final void reconsider(CatalogCache cache) {
        if (!covered && effects.has(Effect.DROPS)) {
            // What a name stood for when it was used may be gone.
            add(Effects.of(Effect.DYNAMIC));
        }
        for (Assessment statement : statements) {
            if (!erred) {
                cache.cover(statement.analysis());
            }
            statement.update(cache);
            add(statement.effects());
        }
    }

    public void clear() {
        if (statements.size() > SHORT_LIST) {
            laterShapes.clear();
            statements.clear();
            statements.trimToSize();
        }
        statements.clear();
        bytes = 0;
        effects = Effects.NONE;
        covered = true;
        erred = false;
    }
}
