package dev.headroom.proxy;

import dev.headroom.core.admission.PoolStats;
import dev.headroom.proxy.admin.Administration;
import dev.headroom.proxy.admin.CredentialWatch;
import dev.headroom.proxy.admin.Lifecycle;
import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.config.RouteFinder;
import dev.headroom.proxy.config.Transport;
import dev.headroom.proxy.config.Tuning;
import dev.headroom.proxy.config.UnixSocket;
import dev.headroom.proxy.handover.HandOver;
import dev.headroom.proxy.handover.ProxyParts;
import dev.headroom.proxy.io.LiveConfig;
import dev.headroom.proxy.io.LocalSockets;
import dev.headroom.proxy.io.Loops;
import dev.headroom.proxy.login.Logins;
import dev.headroom.proxy.monitoring.Monitoring;
import dev.headroom.proxy.pool.Pin;
import dev.headroom.proxy.pool.Tenants;
import dev.headroom.proxy.server.Dialer;
import dev.headroom.proxy.session.Clients;
import dev.headroom.proxy.session.Shutdown;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A running proxy: its layers, put together. Any thread may call it. */
public final class Proxy implements AutoCloseable {
    private final Loops loops;
    private final LiveConfig live;
    private final Dialer dialer;
    private final Tenants tenants;
    private final Clients clients;
    private final Logins logins;
    private final Administration admin;
    private final HandOver handOver;
    private final List<InetSocketAddress> addresses = new ArrayList<>();
    private volatile @Nullable InetSocketAddress httpAddress;
    private volatile CompletableFuture<Void> ended;

    private Proxy(ProxyConfig first, Tuning tuning, Lifecycle lifecycle, RouteFinder routes) throws IOException {

        loops = new Loops(first.transport(), first.threads());
        try {
            live = new LiveConfig(loops, first);
            dialer = new Dialer(loops, live);
            tenants = new Tenants(live, tuning, loops, dialer, routes, Clients.LAYER);
        } catch (IllegalArgumentException e) {
            loops.close();
            throw new IOException(e.getMessage(), e);
        }
        clients = new Clients(live, tuning, loops, tenants);
        logins = new Logins(live, loops, dialer, tenants, clients);
        admin = new Administration(live, loops, dialer, tenants, clients, logins, lifecycle);
        handOver = new HandOver(new ProxyParts(
                live, loops, new LocalSockets(loops), dialer, tenants, clients, logins, admin, lifecycle));
        ended = admin.shutdown.ended().thenRun(dialer.keyring.passwords::close);
        if (tenants.fleet != null) {
            tenants.fleet.start();
        }
    }

    /** Returns once it is listening. */
    public static Proxy start(ProxyConfig config) throws IOException {
        return start(config, Tuning.ADAPTIVE);
    }

    public static Proxy start(ProxyConfig config, Tuning tuning) throws IOException {
        return start(config, tuning, Lifecycle.UNWATCHED, RouteFinder.NONE);
    }

    public static Proxy start(ProxyConfig config, Lifecycle lifecycle, RouteFinder routes) throws IOException {
        return start(config, Tuning.ofProcess(), lifecycle, routes);
    }

    private static Proxy start(ProxyConfig config, Tuning tuning, Lifecycle lifecycle, RouteFinder routes)
            throws IOException {
        Proxy proxy = new Proxy(config, tuning, lifecycle, routes);
        try {
            lifecycle.beforeListening();
            proxy.clients.descriptors.start(config);
            proxy.handOver.prepare();
            proxy.listen(config, lifecycle.replacesAnother());
        } catch (IOException e) {
            proxy.close();
            throw e;
        }
        return proxy;
    }

    private void listen(ProxyConfig config, boolean replacesAnother) throws IOException {
        live.tls().warnOfDates();
        new CredentialWatch(live, loops, dialer.keyring.passwords, admin.reloader).start();
        for (InetSocketAddress address : config.listen()) {
            addresses.add(loops.listen(address, config.backlog(), logins));
        }
        UnixSocket socket = config.unixSocket();
        if (socket != null) {
            int port = socket.port() != 0 ? socket.port() : addresses.get(0).getPort();
            loops.listen(socket, port, config.backlog(), replacesAnother, logins);
        }
        InetSocketAddress http = config.http().listen();
        if (http != null) {
            Monitoring monitoring = new Monitoring(loops, dialer, tenants, clients, logins.failures, admin, http);
            httpAddress = monitoring.address();
            ended = ended.thenRun(monitoring::close);
        }
    }

    /**
     * Follows the start of a proxy that {@linkplain Lifecycle#predecessorName replaces another}. Until then it does not
     * accept on that one's sockets.
     *
     * @return false if the other cannot hand its clients over, and has to be stopped
     */
    public boolean takeOver() {
        return handOver.takeOver();
    }

    public List<InetSocketAddress> addresses() {
        return List.copyOf(addresses);
    }

    /** Null unless {@code http.listen} is set. */
    public @Nullable InetSocketAddress httpAddress() {
        return httpAddress;
    }

    public Transport transport() {
        return loops.transport();
    }

    /** The loaded tenants' pools, by name. */
    public Map<String, PoolStats> pools() {
        Map<String, PoolStats> stats = new HashMap<>();
        tenants.admission.pools().forEach(pool -> stats.put(pool.name(), pool.stats()));
        return stats;
    }

    /** How many backends are pinned to their clients, by reason. */
    public Map<Pin, Integer> pins() {
        return admin.status.pins();
    }

    /**
     * Switches to another configuration.
     *
     * @throws IllegalArgumentException if a setting differs that needs a restart; nothing has changed then
     */
    public void reload(ProxyConfig next) {
        admin.reloader.switchTo(next);
    }

    /** Reads the configuration's files again. Returns false, having logged why, if the running one stays. */
    public boolean reload() {
        return admin.reloader.reload();
    }

    /** Requests wait from now on, and backends close as they are released. Returns false if that was so already. */
    public boolean pause() {
        return admin.setPaused(true);
    }

    /** Returns false if it was not paused, or is shutting down. */
    public boolean resume() {
        return admin.setPaused(false);
    }

    /** Does not wait for the {@linkplain #ended end}. A less patient form overtakes one that is under way. */
    public void shutdown(Shutdown form) {
        handOver.stop(form);
        admin.shutdown.begin(form);
    }

    /** A process that has handed over, and stays for its TLS clients, is not. */
    public boolean isShuttingDown() {
        return admin.shutdown.hasBegun() && !handOver.isOnlyRelaying();
    }

    /** Completes when a shutdown has closed everything, whoever asked for it. */
    public CompletableFuture<Void> ended() {
        return ended.copy();
    }

    /** {@linkplain Shutdown#DRAIN Drains}, and waits for the end. */
    @Override
    public void close() {
        shutdown(Shutdown.DRAIN);
        ended().join();
    }
}
