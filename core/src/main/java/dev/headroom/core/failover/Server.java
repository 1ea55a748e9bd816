package dev.headroom.core.failover;

import org.jspecify.annotations.Nullable;

/**
 * One address of a host.
 *
 * @param address an IP address, or null if the host has none that is known
 */
public record Server(Host host, @Nullable String address) {
    @Override
    public String toString() {
        return host + (address == null || address.equals(host.name()) ? "" : " at " + address);
    }
}
