package dev.headroom.jdbc.internal.handle;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Finds the connections of one {@link MovingConnection}. */
public interface ReadRouter {
    /** A connection in autocommit on a replica that has all that this statement must see. Null if it has to run on the primary. */
    @Nullable
    BorrowedConnection replicaFor(String sql, boolean inTransaction);

    /** The last connection from {@link #replicaFor} has answered. */
    void answered();

    /** It has given this error instead. */
    void failed(String sql, @Nullable String sqlState);

    /** It has shown that the statement needs a real transaction. */
    void keepOnPrimary(String sql);

    /** Blocks until the statement may run on the primary without going back in time. Returns whether it is a read. */
    boolean beforePrimary(String sql, boolean hasSnapshot);

    /** Whether the pool's transactions are known to see one snapshot throughout. */
    boolean keepsSnapshotsByDefault();

    BorrowedConnection borrowPrimary() throws SQLException;
}
