package dev.headroom.core.settings;

import dev.headroom.core.settings.ValueType.Form;

/** The types of a PostgreSQL server's host and port. */
public final class Hosts {
    public static final ValueType<String> HOST =
            new ValueType<>(Form.PLAIN, "one host name or IP address", Hosts::tcpHost, ValueTypes::quote);
    public static final ValueType<Integer> PORT = ValueTypes.integer(1, 65_535);

    static final String SEVERAL = "names several hosts, which is not supported yet";

    private Hosts() {}

    static String tcpHost(String host) {
        if (host.isEmpty() || host.startsWith("/") || host.startsWith("@")) {
            throw new InvalidValue("names no TCP host, and Unix sockets are not supported yet");
        }
        if (host.contains(",")) {
            throw new InvalidValue(SEVERAL);
        }
        if (!host.matches("[\\w.-]+|\\p{XDigit}*:\\p{XDigit}*:[\\p{XDigit}:.]*(%[\\w.-]+)?")) {
            throw new InvalidValue("has a host that is neither a name nor an IP address");
        }
        return host;
    }
}
