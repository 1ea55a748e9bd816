package dev.headroom.proxy.config;

import dev.headroom.core.admission.AdmissionLimits;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;

/**
 * Everything that a running proxy needs, validated.
 *
 * @param acquireTimeout zero waits for ever
 * @param loginTimeout zero waits for ever
 * @param maxPreparedStatements how many each backend keeps, at least one
 * @param maxStatementBytes the longest Query or Parse message
 */
public record ProxyConfig(
        List<InetSocketAddress> listen,
        int backlog,
        int threads,
        Transport transport,
        AuthType authType,
        int maxClients,
        Duration loginTimeout,
        Duration acquireTimeout,
        int maxPreparedStatements,
        int maxStatementBytes,
        AdmissionLimits admission,
        Directory directory) {}
