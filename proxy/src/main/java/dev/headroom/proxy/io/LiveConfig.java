package dev.headroom.proxy.io;

import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.tls.TlsContexts;
import java.util.function.Supplier;

/** The configuration that is in force, with its TLS files read and its socket options given to the loops. Any thread may ask. */
public final class LiveConfig implements Supplier<ProxyConfig> {
    private final Loops loops;
    private volatile TlsContexts tls;
    private volatile ProxyConfig config;

    /** Throws as {@link #switchTo} does. */
    public LiveConfig(Loops loops, ProxyConfig first) {
        this.loops = loops;
        switchTo(first);
    }

    /** Throws IllegalArgumentException if it cannot be used, and has changed nothing then. */
    public void switchTo(ProxyConfig next) {
        TlsContexts contexts = new TlsContexts(next);
        loops.configure(next.sockets());
        loops.memory().setLimit(next.clients().maxMemoryBytes());
        tls = contexts;
        config = next;
    }

    @Override
    public ProxyConfig get() {
        return config;
    }

    public TlsContexts tls() {
        return tls;
    }
}
