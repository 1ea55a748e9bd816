package dev.headroom.proxy.relay;

import dev.headroom.proxy.config.ProxyConfig;

/** Hears what happens to a running proxy, whether a signal or the console caused it. Never called on an event loop. */
public interface Lifecycle {
    Lifecycle UNWATCHED = new Lifecycle() {};

    default void reloading() {}

    /** Follows every reload, failed or not, and every SET. */
    default void configured(ProxyConfig running) {}

    /** The first shutdown has begun. */
    default void stopping() {}
}
