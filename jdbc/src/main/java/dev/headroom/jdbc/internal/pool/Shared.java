package dev.headroom.jdbc.internal.pool;

import java.util.function.Consumer;

/**
 * What all pools have in common.
 *
 * @param watchers told after a tenant may have been loaded or dropped
 */
record Shared(Links links, Clock clock, Leaks leaks, Consumer<PoolName> watchers) {}
