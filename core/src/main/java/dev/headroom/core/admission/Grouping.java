package dev.headroom.core.admission;

import java.util.List;

/** Which groups a connection counts in. It is asked under a lock, so it must not block or call back in. */
@FunctionalInterface
public interface Grouping<K> {
    /** The groups of a connection that is logged in as {@code key}. */
    List<Group> groupsOf(K tenant, Object key);
}
