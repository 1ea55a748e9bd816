package dev.headroom.proxy.server;

import dev.headroom.core.metrics.Metric;
import dev.headroom.core.metrics.Sink;

/** The metrics of passwords and certificates. */
public final class CredentialMetrics {
    private static final Metric EXPIRY = Metric.gauge(
            "proxy.certificate.expiry.timestamp.seconds",
            "When the certificates that a setting names run out.",
            "setting");
    private static final Metric PREVIOUS_LOGINS =
            Metric.counter("proxy.previous.password.logins", "Clients that logged in with a previous password.");

    private CredentialMetrics() {}

    public static void read(Dialer dialer, Sink sink) {
        dialer.keyring.passwords.read(sink);
        sink.count(PREVIOUS_LOGINS, dialer.keyring.previousLogins.sum());
        dialer.tls().expiries().forEach((setting, at) -> sink.count(EXPIRY, at.getEpochSecond(), setting));
    }
}
