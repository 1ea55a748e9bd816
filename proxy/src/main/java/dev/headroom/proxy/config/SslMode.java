package dev.headroom.proxy.config;

/** How much TLS is asked for, weakest first. */
public enum SslMode {
    DISABLE,
    ALLOW,
    PREFER,
    REQUIRE,
    VERIFY_CA,
    VERIFY_FULL;

    public boolean atLeast(SslMode other) {
        return compareTo(other) >= 0;
    }
}
