package dev.headroom.proxy.relay.survey;

import dev.headroom.proxy.config.Route;
import dev.headroom.proxy.stats.Traffic;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** What is kept about a database that clients have asked for. Unlike its pools, it lasts while the database is idle. */
public final class Account {
    public final String database;
    public final Traffic traffic;

    /** The latest login's route, for each role that has served it. */
    final Map<String, Route> routes = new ConcurrentHashMap<>();

    // Guarded by the lock of Accounts.
    int clients;
    long leftAt;

    Account(String database, int loops) {
        this.database = database;
        traffic = new Traffic(loops);
    }

    public void served(Route route) {
        routes.put(route.target().role(), route);
    }
}
