package dev.headroom.core.failover;

import org.jspecify.annotations.Nullable;

/** @param address one of the host's IP addresses, or null if it has none that is known */
public record Server(Host host, @Nullable String address) {
    @Override
    public String toString() {
        return host + (address == null || address.equals(host.name()) ? "" : " at " + address);
    }
}
