package dev.headroom.proxy.relay;

import java.util.List;

/** The event loops that serve a tenant, by index. */
record Placement(List<Integer> loops) {
    /** Clients are numbered in order of arrival, which deals them out evenly. */
    int loopFor(int client) {
        return loops.get(loops.size() == 1 ? 0 : client % loops.size());
    }
}
