package dev.headroom.jdbc.internal.handle;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;

/** What a borrower may have set on a plain statement that has not run yet. */
record StatementProperties(
        int type,
        int concurrency,
        int holdability,
        int fetchSize,
        int fetchDirection,
        int maxRows,
        int maxFieldSize,
        int timeoutSeconds,
        boolean poolable,
        boolean closeOnCompletion) {

    static StatementProperties of(Statement statement) throws SQLException {
        return new StatementProperties(
                statement.getResultSetType(),
                statement.getResultSetConcurrency(),
                statement.getResultSetHoldability(),
                statement.getFetchSize(),
                statement.getFetchDirection(),
                statement.getMaxRows(),
                statement.getMaxFieldSize(),
                statement.getQueryTimeout(),
                statement.isPoolable(),
                statement.isCloseOnCompletion());
    }

    Statement create(Connection connection) throws SQLException {
        Statement statement = connection.createStatement(type, concurrency, holdability);
        statement.setFetchSize(fetchSize);
        statement.setFetchDirection(fetchDirection);
        statement.setMaxRows(maxRows);
        statement.setMaxFieldSize(maxFieldSize);
        statement.setQueryTimeout(timeoutSeconds);
        statement.setPoolable(poolable);
        if (closeOnCompletion) {
            statement.closeOnCompletion();
        }
        return statement;
    }
}
