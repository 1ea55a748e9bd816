package dev.headroom.proxy.relay;

import dev.headroom.proxy.config.Route;
import dev.headroom.proxy.stats.Traffic;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** What is kept about a database that clients have asked for. Unlike its pools, it lasts while the database is idle. */
final class Account {
    final String database;
    final Traffic traffic;

    /** The latest login's route, for each role that has served it. */
    final Map<String, Route> routes = new ConcurrentHashMap<>();

    // Guarded by the lock of Accounts.
    int clients;
    long leftAt;

    Account(String database, int loops) {
        this.database = database;
        traffic = new Traffic(loops);
    }

    void served(Route route) {
        routes.put(route.target().role(), route);
    }
}
