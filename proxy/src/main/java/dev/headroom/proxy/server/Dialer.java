package dev.headroom.proxy.server;

import dev.headroom.core.failover.HostList;
import dev.headroom.core.failover.TargetSessionAttrs;
import dev.headroom.fleet.ControlConnection;
import dev.headroom.fleet.Fleet;
import dev.headroom.fleet.locator.Locators;
import dev.headroom.fleet.locator.MonitorLogin;
import dev.headroom.fleet.locator.ReplicaSet;
import dev.headroom.fleet.locator.ServerAssignment;
import dev.headroom.fleet.locator.ServerAssignment.Eviction;
import dev.headroom.proxy.config.FleetLogin;
import dev.headroom.proxy.config.PoolMode;
import dev.headroom.proxy.config.Route;
import dev.headroom.proxy.config.Target;
import dev.headroom.proxy.io.LiveConfig;
import dev.headroom.proxy.io.LogText;
import dev.headroom.proxy.io.Loops;
import dev.headroom.proxy.tls.TlsContexts;
import dev.headroom.wire.auth.Secret;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What all connections to servers share: the addresses of hosts, the choice among them, secrets and TLS. Thread-safe. */
public final class Dialer {
    private static final Logger LOG = LoggerFactory.getLogger(Dialer.class);

    public final Keyring keyring = new Keyring();
    public final Resolver resolver;
    public final Locators locators;
    public final PeerCancels peers = new PeerCancels(this);
    final Loops loops;
    final LiveConfig config;
    private final AtomicBoolean toldOfSessionMode = new AtomicBoolean();
    private volatile Consumer<String> onHostMoved = host -> {};

    public Dialer(Loops loops, LiveConfig config) {
        this.loops = loops;
        this.config = config;
        resolver = new Resolver(
                Resolver::lookUp,
                loops.workers().names(),
                () -> config.get().dns(),
                System::nanoTime,
                host -> onHostMoved.accept(host));
        locators = new Locators(resolver::addressesOf);
        locators.configure(config.get().source().settings());
    }

    /** As the files were when they were last read. */
    public TlsContexts tls() {
        return config.tls();
    }

    /** The listener is told the name of each host that has lost an address. */
    public void onHostMoved(Consumer<String> listener) {
        onHostMoved = listener;
    }

    /** Asks for a server of the kind that the target wants. */
    public ServerAssignment assign(Target target, ServerSecret secret, Consumer<Eviction> onEviction) {
        return locators.assign(target.servers(), new ControlLogin(this, target, secret, Map.of()), onEviction);
    }

    /** For a look at a server, as this pool would log in. */
    public MonitorLogin monitorLogin(ServerLogin login) {
        return new ControlLogin(this, login.target(), keyring.forServer(login), Map.of());
    }

    /** Null unless the route's reads may go to replicas. */
    public @Nullable ReplicaSet replicasOf(Route route) {
        if (route.readFromReplicas() && route.mode() == PoolMode.SESSION) {
            if (toldOfSessionMode.compareAndSet(false, true)) {
                LOG.warn(
                        "read_from_replicas has no effect in session mode, as for {}: set pool_mode to transaction",
                        LogText.printable(route.tenant().toString()));
            }
            return null;
        }
        return route.readFromReplicas() ? locators.replicasOf(route.target().servers()) : null;
    }

    /** Waits for it. */
    public ControlConnection openFleetConnection(String applicationName) throws IOException {
        FleetLogin fleet = FleetLogin.of(config.get());
        ServerSecret secret = keyring.forServer(fleet.user(), Secret.NONE);
        ControlLogin login = new ControlLogin(this, fleet.target(), secret, Fleet.KEEPALIVES);
        HostList servers = fleet.target().servers();
        return servers.wanted() == TargetSessionAttrs.ANY
                ? ControlLink.open(login, null, applicationName)
                : locators.openControl(servers, login, applicationName);
    }
}
