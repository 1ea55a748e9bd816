package dev.headroom.proxy;

import dev.headroom.core.admission.PoolStats;
import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.config.Transport;
import dev.headroom.proxy.io.Loops;
import dev.headroom.proxy.relay.Relay;
import dev.headroom.proxy.relay.Tuning;
import dev.headroom.proxy.state.Pin;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;

/** A running proxy. */
public final class Proxy implements AutoCloseable {
    private static final Duration DRAIN_DEADLINE = Duration.ofSeconds(10);
    private static final Duration HANG_UP_DEADLINE = Duration.ofSeconds(2);
    private static final Duration POLL = Duration.ofMillis(2);

    private final Loops loops;
    private final Relay relay;
    private final List<InetSocketAddress> addresses = new ArrayList<>();
    private final AtomicBoolean closed = new AtomicBoolean();

    private Proxy(ProxyConfig config, Tuning tuning) throws IOException {
        loops = new Loops(config.transport(), config.threads());
        relay = new Relay(config, tuning, loops);
    }

    /** Returns once it is listening. */
    public static Proxy start(ProxyConfig config) throws IOException {
        return start(config, Tuning.ADAPTIVE);
    }

    public static Proxy start(ProxyConfig config, Tuning tuning) throws IOException {
        Proxy proxy = new Proxy(config, tuning);
        try {
            for (InetSocketAddress address : config.listen()) {
                proxy.addresses.add(proxy.loops.listen(address, config.backlog(), proxy.relay::accept));
            }
        } catch (IOException e) {
            proxy.close();
            throw e;
        }
        return proxy;
    }

    public List<InetSocketAddress> addresses() {
        return List.copyOf(addresses);
    }

    public Transport transport() {
        return loops.transport();
    }

    /** The loaded tenants' pools, by name. */
    public Map<String, PoolStats> pools() {
        return relay.pools();
    }

    /** How many backends are pinned to their clients, by reason. */
    public Map<Pin, Integer> pins() {
        return relay.pins();
    }

    /**
     * Switches to another configuration.
     *
     * @throws IllegalArgumentException if a setting differs that needs a restart; nothing has changed then
     */
    public void reload(ProxyConfig next) {
        ProxyConfig running = relay.config();
        requireSame("proxy.listen", running.listen(), next.listen());
        requireSame("proxy.backlog", running.backlog(), next.backlog());
        requireSame("proxy.threads", running.threads(), next.threads());
        requireSame("proxy.transport", running.transport(), next.transport());
        relay.reconfigure(next);
    }

    private static void requireSame(String setting, Object running, Object next) {
        if (!running.equals(next)) {
            throw new IllegalArgumentException(setting + " cannot change without a restart");
        }
    }

    /** Stops listening, and closes each client between transactions or after ten seconds. */
    @Override
    public void close() {
        if (closed.getAndSet(true)) {
            return;
        }
        loops.stopListening();
        relay.drain();
        awaitNone(relay::clients, DRAIN_DEADLINE);
        relay.stop();
        awaitNone(relay::backends, HANG_UP_DEADLINE);
        loops.close();
    }

    private static void awaitNone(IntSupplier count, Duration patience) {
        long deadline = System.nanoTime() + patience.toNanos();
        while (count.getAsInt() > 0 && System.nanoTime() - deadline < 0) {
            LockSupport.parkNanos(POLL.toNanos());
        }
    }
}
