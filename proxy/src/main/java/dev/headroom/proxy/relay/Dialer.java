package dev.headroom.proxy.relay;

import dev.headroom.core.admission.OpenFailure;
import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.config.Target;
import dev.headroom.wire.auth.Secret;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What one tenant's dials learn from each other: whose turn it is among the hosts, and what has just failed. Thread-safe. */
final class Dialer {
    /** It stands until server_login_retry has passed, or the configuration or the secret is another. */
    record Failure(OpenFailure kind, Exception cause, ProxyConfig config, Secret secret, long at) {}

    private final Relay relay;
    private final Map<Login, Failure> failures = new HashMap<>();
    private List<String> hosts = List.of();
    private int first;

    Dialer(Relay relay) {
        this.relay = relay;
    }

    /** Those of the latest dial. */
    synchronized List<String> hosts() {
        return hosts;
    }

    /** In the order in which a new connection tries them. */
    synchronized List<String> nextHosts(Target target) {
        if (!hosts.equals(target.hosts())) {
            hosts = target.hosts();
            first = 0;
        }
        List<String> order = new ArrayList<>(hosts);
        Collections.rotate(order, -first);
        if (target.roundRobin()) {
            first = (first + 1) % hosts.size();
        }
        return order;
    }

    /** Where hosts do not take turns, new connections stay with one that works and leave one that does not. */
    synchronized void tried(Target target, String host, boolean worked) {
        if (!target.roundRobin() && hosts.contains(host)) {
            first = (hosts.indexOf(host) + (worked ? 0 : 1)) % hosts.size();
        }
    }

    synchronized void failed(Login login, Secret secret, OpenFailure kind, Exception cause) {
        failures.values().removeIf(failure -> !stands(failure));
        failures.put(login, new Failure(kind, cause, relay.config(), secret, System.nanoTime()));
    }

    synchronized @Nullable Failure recentFailure(Login login) {
        Failure failure = failures.get(login);
        return failure != null && stands(failure) && failure.secret.equals(relay.logins.keyring.forServer(login))
                ? failure
                : null;
    }

    @SuppressWarnings("ReferenceEquality") // Each reload brings a new object.
    private boolean stands(Failure failure) {
        return failure.config == relay.config()
                && System.nanoTime() - failure.at
                        < failure.config.backends().loginRetry().toNanos();
    }

    synchronized void forgetFailures() {
        failures.clear();
    }
}
