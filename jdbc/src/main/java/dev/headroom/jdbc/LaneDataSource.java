package dev.headroom.jdbc;

import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * One lane of one pool. The lane decides only who waits, never what a statement may do.
 *
 * <p>Borrowing fails with {@link PoolSaturatedException}, {@link DatabaseUnavailableException} or {@link
 * UnknownTenantException}, or at once with the server's own SQLState if it rejects the login.
 */
public interface LaneDataSource extends DataSource {
    /**
     * Runs one statement that returns rows, and commits it. The connection is back in the pool before the mapper sees
     * the first row, so the mapper may be slow, or borrow again.
     *
     * @param parameters one for each {@code ?}, bound as {@link java.sql.PreparedStatement#setObject} does
     */
    <T extends @Nullable Object> List<T> query(String sql, Row.Mapper<T> mapper, @Nullable Object... parameters)
            throws SQLException;
}
