package dev.headroom.jdbc.internal.handle;

import java.sql.SQLException;
import java.sql.Statement;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.postgresql.copy.CopyOperation;

/** What a borrower has opened and not closed. Nothing blocks under its lock. */
final class OpenResources {
    /** Most borrowers have one statement open at a time, and so never need the set. */
    private @Nullable Statement latest;

    private @Nullable Set<Statement> earlier;
    private @Nullable CopyOperation copy;

    synchronized <S extends Statement> S add(S statement) {
        if (latest != null) {
            if (earlier == null) {
                earlier = Collections.newSetFromMap(new IdentityHashMap<>());
            }
            earlier.add(latest);
        }
        latest = statement;
        return statement;
    }

    synchronized void remove(Statement statement) {
        if (latest == statement) {
            latest = null;
        } else if (earlier != null) {
            earlier.remove(statement);
        }
    }

    /** Whether nothing else is open. */
    synchronized boolean holdsOnly(@Nullable Statement statement) {
        return latest == statement && earlier == null && copy == null;
    }

    synchronized void copying(CopyOperation operation) {
        copy = operation;
    }

    /** Returns false if the connection cannot be used again. */
    boolean close() {
        Statement last;
        List<Statement> others;
        CopyOperation lastCopy;
        synchronized (this) {
            last = latest;
            others = earlier == null ? List.of() : List.copyOf(earlier);
            lastCopy = copy;
        }
        // An unfinished copy holds the driver's lock, for which anything else would wait for ever.
        if (lastCopy != null && lastCopy.isActive()) {
            return false;
        }
        try {
            if (last != null) {
                last.close();
            }
            for (Statement statement : others) {
                statement.close();
            }
            return true;
        } catch (SQLException | RuntimeException e) {
            return false;
        }
    }
}
