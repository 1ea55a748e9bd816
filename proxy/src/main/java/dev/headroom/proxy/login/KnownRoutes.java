package dev.headroom.proxy.login;

import dev.headroom.proxy.config.Directory;
import dev.headroom.proxy.config.Route;
import dev.headroom.proxy.config.User;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Working a route out would be half of what a login allocates, and each client would keep a copy. Thread-safe. */
public final class KnownRoutes {
    private static final int MAX_ROUTES = 1000;

    private record Wish(String database, User user) {}

    private final Map<Wish, Route> routes = new HashMap<>();
    private @Nullable Directory source;

    /** As {@link Directory#route(String, User)}. */
    @SuppressWarnings("ReferenceEquality") // Each reload brings a new object.
    public synchronized @Nullable Route find(Directory directory, String database, User user) {
        if (directory != source || routes.size() >= MAX_ROUTES) {
            source = directory;
            routes.clear();
        }
        return routes.computeIfAbsent(new Wish(database, user), unused -> directory.route(database, user));
    }
}
