package dev.headroom.core.failover;

/**
 * One entry in a list of hosts.
 *
 * @param name a name, an address without brackets, or a socket directory that starts with / or @
 */
public record Host(String name, int port) {
    public boolean isSocket() {
        return name.startsWith("/") || name.startsWith("@");
    }

    /** As a URL has it, with brackets around an IPv6 address. */
    public String bracketedName() {
        return name.contains(":") && !isSocket() ? "[" + name + "]" : name;
    }

    @Override
    public String toString() {
        return bracketedName() + ":" + port;
    }
}
