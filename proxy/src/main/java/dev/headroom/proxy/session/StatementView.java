package dev.headroom.proxy.session;

import dev.headroom.core.queries.Caller;
import dev.headroom.core.queries.Query;
import dev.headroom.core.queries.QueryFilter;
import dev.headroom.core.queries.Tags;

/**
 * The statement for which a client holds a backend or waits for one, at one moment.
 *
 * @param query the one that it runs or waits with, or ran last, or that pinned the backend
 * @param first the one that began its transaction, which is the one that a throttle can hold up
 */
public record StatementView(Caller caller, Query query, Tags tags, Query first, Tags firstTags) {
    boolean matches(QueryFilter filter) {
        return filter.matches(caller, query, tags) || filter.matches(caller, first, firstTags);
    }
}
