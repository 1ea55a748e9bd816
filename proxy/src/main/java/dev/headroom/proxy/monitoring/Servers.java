package dev.headroom.proxy.monitoring;

import dev.headroom.core.failover.Host;
import dev.headroom.proxy.admin.ProxyStatus;
import dev.headroom.proxy.config.DatabaseRow;
import dev.headroom.proxy.config.Directory;
import dev.headroom.proxy.config.Route;
import dev.headroom.proxy.config.Target;
import dev.headroom.proxy.pool.ServerPool;
import dev.headroom.proxy.pool.Tenants;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The servers that the proxy depends on: those in its configuration, and those that tenants have lately led to. A
 * stopped server's tenants are unloaded at once, so the loaded ones would not do. One thread uses it at a time.
 */
final class Servers {
    /**
     * @param roleKnown whether the target's role is one that a client has used, and not a stand-in
     * @param connections the backends that are open to it, or being opened
     */
    record Server(Target target, boolean roleKnown, int connections) {
        List<Host> hosts() {
            return target.servers().hosts();
        }

        Server with(Server other) {
            return new Server(
                    roleKnown ? target : other.target, roleKnown || other.roleKnown, connections + other.connections);
        }
    }

    private record Use(Target target, long at) {}

    private final ProxyStatus status;
    private final Tenants tenants;
    private final Map<List<Host>, Server> configured = new LinkedHashMap<>();
    private final Map<List<Host>, Use> used = new HashMap<>();
    private @Nullable Directory directory;

    Servers(ProxyStatus status, Tenants tenants) {
        this.status = status;
        this.tenants = tenants;
    }

    /** Those in use come first. */
    Collection<Server> list() {
        followConfiguration();
        long now = System.nanoTime();
        Map<List<Host>, Server> servers = new LinkedHashMap<>();
        for (ServerPool pool : tenants.pools()) {
            Server server = new Server(pool.target(), true, pool.isReplica() ? 0 : pool.ids.size());
            servers.merge(server.hosts(), server, Server::with);
        }
        servers.forEach((hosts, server) -> used.put(hosts, new Use(server.target, now)));
        used.entrySet()
                .removeIf(use ->
                        !configured.containsKey(use.getKey()) && now - use.getValue().at > Series.LENGTH.toNanos());
        used.forEach((hosts, use) -> servers.putIfAbsent(hosts, new Server(use.target, true, 0)));
        configured.forEach(servers::putIfAbsent);
        return servers.values();
    }

    @SuppressWarnings("ReferenceEquality") // Each reload brings a new object.
    private void followConfiguration() {
        Directory latest = status.config().directory();
        if (latest == directory) {
            return;
        }
        directory = latest;
        used.clear();
        configured.clear();
        Stream.concat(latest.databases().stream().map(DatabaseRow::name), Stream.of("*"))
                .filter(name -> !name.equals(Directory.CONSOLE))
                .forEach(name -> {
                    Route route = latest.route(name, latest.unlisted("headroom", null));
                    if (route != null) {
                        Server server = new Server(route.target(), false, 0);
                        configured.putIfAbsent(server.hosts(), server);
                    }
                });
    }
}
