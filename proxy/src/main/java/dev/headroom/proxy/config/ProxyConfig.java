package dev.headroom.proxy.config;

import dev.headroom.core.admission.AdmissionLimits;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a running proxy needs, validated. Two that were read from unchanged files are equal.
 *
 * @param listen may be empty if there is a Unix socket
 * @param serverTls that of the server in database.url, if there is one; each {@link Target} has its own
 * @param acquireTimeout zero waits for ever
 * @param loginTimeout zero waits for ever
 * @param maxPreparedStatements how many each backend keeps, at least one
 * @param maxStatementBytes the longest Query or Parse message
 * @param source what to show, change or reload
 */
public record ProxyConfig(
        List<InetSocketAddress> listen,
        @Nullable UnixSocket unixSocket,
        int backlog,
        SocketOptions sockets,
        DnsOptions dns,
        int threads,
        Transport transport,
        AuthType authType,
        AuthPolicy auth,
        TlsOptions clientTls,
        TlsOptions serverTls,
        int maxClients,
        Duration loginTimeout,
        Duration acquireTimeout,
        int maxPreparedStatements,
        int maxStatementBytes,
        ClientRules clients,
        BackendRules backends,
        AdmissionLimits admission,
        Directory directory,
        Peering peering,
        ConsoleOptions console,
        HttpOptions http,
        LogOptions log,
        ProcessOptions process,
        Configuration source) {}
