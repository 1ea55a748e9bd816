package dev.headroom.proxy.config;

/** Whether a SCRAM login to PostgreSQL is tied to its TLS connection. */
public enum ChannelBinding {
    DISABLE,
    PREFER,
    REQUIRE
}
