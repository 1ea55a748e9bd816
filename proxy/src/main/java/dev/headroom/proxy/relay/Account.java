package dev.headroom.proxy.relay;

import dev.headroom.proxy.config.PoolMode;
import dev.headroom.proxy.config.Route;
import dev.headroom.proxy.stats.Traffic;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** What is kept about a database that clients have asked for. Unlike its pools, it lasts while the database is idle. */
final class Account {
    final String database;
    final Traffic traffic;

    /** The roles that have served it, each with the mode of its latest login. */
    final Map<String, PoolMode> roles = new ConcurrentHashMap<>();

    // Guarded by the lock of Accounts.
    int clients;
    long leftAt;

    Account(String database, int loops) {
        this.database = database;
        traffic = new Traffic(loops);
    }

    void served(Route route) {
        roles.put(route.target().role(), route.mode());
    }
}
