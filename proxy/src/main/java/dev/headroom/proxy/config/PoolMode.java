package dev.headroom.proxy.config;

/** How long a client keeps a backend. */
public enum PoolMode {
    SESSION,
    TRANSACTION,
    STATEMENT
}
