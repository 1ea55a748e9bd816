package dev.headroom.jdbc;

import dev.headroom.fleet.Fleet;
import dev.headroom.jdbc.internal.queries.QueryTracker;
import dev.headroom.jdbc.internal.session.SequenceUsage;
import dev.headroom.jdbc.internal.threads.Clock;
import org.jspecify.annotations.Nullable;

/**
 * What all pools have in common.
 *
 * @param afterLoad run after a tenant may have been loaded
 * @param fleet null if there is no fleet budget, or this pool connects through a pooler
 */
record PoolContext(
        SlotConnections connections,
        Clock clock,
        Leaks leaks,
        QueryTracker queries,
        SequenceUsage sequences,
        Runnable afterLoad,
        @Nullable Fleet fleet) {}
