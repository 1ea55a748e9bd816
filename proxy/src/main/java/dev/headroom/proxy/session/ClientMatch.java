package dev.headroom.proxy.session;

import dev.headroom.core.queries.QueryFilter;
import dev.headroom.core.queries.Tags;

/** How a client stands to a {@link QueryFilter}. */
public enum ClientMatch {
    NONE,
    /** It matches, and has no request under way and no transaction open. */
    IDLE,
    IDLE_IN_TRANSACTION,
    /** It matches, and its request is waiting or running. */
    BUSY;

    /** Called on the client's loop. A client between transactions has no statement to match, unless it is pinned. */
    public static ClientMatch of(ClientConnection connection, QueryFilter filter) {
        if (!(connection.handler() instanceof Session session) || session.isClosed()) {
            return NONE;
        }
        StatementView statement = session.queries.view();
        if (statement != null
                ? !statement.matches(filter)
                : !filter.matches(session.queries.caller(), null, Tags.NONE)) {
            return NONE;
        }
        return switch (TimeoutCheck.phase(session)) {
            case IDLE -> IDLE;
            case IDLE_IN_TRANSACTION -> IDLE_IN_TRANSACTION;
            case WAITING, RUNNING -> BUSY;
        };
    }
}
