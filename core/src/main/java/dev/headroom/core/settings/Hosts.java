package dev.headroom.core.settings;

import dev.headroom.core.settings.ValueType.Form;

/** The types of a PostgreSQL server's host and port. */
public final class Hosts {
    public static final ValueType<String> HOST = new ValueType<>(
            Form.PLAIN,
            "a host name, an IP address, or a socket directory that starts with / or @",
            Hosts::host,
            host -> host);
    public static final ValueType<Integer> PORT = ValueTypes.integer(1, 65_535);

    private Hosts() {}

    static String host(String host) {
        return host.startsWith("/") || host.startsWith("@") ? ValueTypes.wireText(host) : tcpHost(host);
    }

    private static String tcpHost(String host) {
        if (host.isEmpty()) {
            throw new InvalidValue("names no host");
        }
        if (!host.matches("[\\w.-]+|\\p{XDigit}*:\\p{XDigit}*:[\\p{XDigit}:.]*(%[\\w.-]+)?")) {
            throw new InvalidValue("has a host that is neither a name nor an IP address");
        }
        return host;
    }
}
