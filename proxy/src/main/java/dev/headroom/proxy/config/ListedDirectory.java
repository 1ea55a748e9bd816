package dev.headroom.proxy.config;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The directory that a configuration lists.
 *
 * @param users those who may log in
 * @param anyUser whether other names may too
 */
record ListedDirectory(Map<String, User> users, boolean anyUser, Map<String, Database> databases) implements Directory {
    @Override
    public @Nullable User user(String name) {
        User user = users.get(name);
        return user == null && anyUser ? new User(name, null, null) : user;
    }

    @Override
    public @Nullable Route route(String database, User user) {
        Database listed = databases.getOrDefault(database, databases.get(Database.ANY));
        return listed == null ? null : listed.route(database, user);
    }
}
