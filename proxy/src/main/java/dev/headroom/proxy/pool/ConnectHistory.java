package dev.headroom.proxy.pool;

import dev.headroom.core.admission.OpenFailure;
import dev.headroom.core.admission.Slot;
import dev.headroom.core.failover.Host;
import dev.headroom.core.failover.HostList;
import dev.headroom.fleet.locator.ServerAssignment;
import dev.headroom.fleet.locator.ServerAssignment.Eviction;
import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.config.Target;
import dev.headroom.proxy.server.Dialer;
import dev.headroom.proxy.server.ServerLogin;
import dev.headroom.proxy.server.ServerSecret;
import dev.headroom.wire.auth.Secret;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What the attempts to open one pool's backends learn from each other: whose turn it is among the hosts, and what has just failed. Thread-safe. */
final class ConnectHistory {
    /** A rejected login, or a mismatch of TLS. It stands until server_login_retry has passed, or the configuration or the secret is another. */
    record Failure(OpenFailure kind, Exception cause, ProxyConfig config, Secret secret, long at) {}

    /** How long a host that gave no answer is tried last. */
    private static final long SHUNNED = TimeUnit.SECONDS.toNanos(10);

    private final Dialer dialer;
    private final Tenant tenant;
    private final Map<ServerLogin, Failure> failures = new HashMap<>();
    private final Map<Host, Long> silentAt = new HashMap<>();
    private final Map<Slot<PooledConnection>, ServerAssignment> assignments = new ConcurrentHashMap<>();
    private List<Host> hosts = List.of();
    private int first;

    ConnectHistory(Tenant tenant) {
        this.tenant = tenant;
        dialer = tenant.tenants.dialer;
    }

    /** For a target that wants a certain kind of server. It lasts until the slot is {@linkplain #gone gone}. */
    ServerAssignment assign(Slot<PooledConnection> slot, Target target, ServerSecret secret) {
        ServerAssignment assignment = dialer.assign(target, secret, eviction -> evict(slot, eviction));
        assignments.put(slot, assignment);
        return assignment;
    }

    private void evict(Slot<PooledConnection> slot, Eviction eviction) {
        if (!slot.isRetired()) {
            tenant.retarget();
        }
        PooledConnection backend = slot.connectionIfOpen();
        if (backend != null) {
            backend.leaveServer(eviction);
        }
    }

    void gone(Slot<PooledConnection> slot) {
        ServerAssignment assignment = assignments.remove(slot);
        if (assignment != null) {
            assignment.release();
        }
    }

    /** In the order in which a new connection tries them. */
    synchronized List<Host> nextHosts(HostList servers) {
        if (!hosts.equals(servers.hosts())) {
            hosts = servers.hosts();
            first = 0;
        }
        List<Host> order = new ArrayList<>(hosts);
        Collections.rotate(order, -first);
        if (servers.spread()) {
            first = (first + 1) % hosts.size();
        }
        silentAt.values().removeIf(at -> System.nanoTime() - at >= SHUNNED);
        order.sort(Comparator.comparing(silentAt::containsKey));
        return order;
    }

    /** Where hosts do not take turns, new connections stay with one that works and leave one that does not. */
    synchronized void tried(HostList servers, Host host, boolean worked) {
        if (!servers.spread() && hosts.contains(host)) {
            first = (hosts.indexOf(host) + (worked ? 0 : 1)) % hosts.size();
        }
    }

    synchronized void shun(Host silent) {
        silentAt.put(silent, System.nanoTime());
    }

    synchronized void rejected(ServerLogin login, Secret secret, OpenFailure kind, Exception cause) {
        failures.values().removeIf(failure -> !stands(failure));
        failures.put(login, new Failure(kind, cause, tenant.config(), secret, System.nanoTime()));
    }

    synchronized @Nullable Failure recentFailure(ServerLogin login) {
        Failure failure = failures.get(login);
        return failure != null
                        && stands(failure)
                        && failure.secret.equals(dialer.keyring.forServer(login).known())
                ? failure
                : null;
    }

    @SuppressWarnings("ReferenceEquality") // Each reload brings a new object.
    private boolean stands(Failure failure) {
        return failure.config == tenant.config()
                && System.nanoTime() - failure.at
                        < failure.config.backends().loginRetry().toNanos();
    }

    synchronized void forgetFailures() {
        failures.clear();
    }
}
