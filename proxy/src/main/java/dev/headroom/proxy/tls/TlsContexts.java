package dev.headroom.proxy.tls;

import dev.headroom.proxy.config.FileStamps;
import dev.headroom.proxy.config.ProxyConfig;
import dev.headroom.proxy.config.SslMode;
import dev.headroom.proxy.config.TlsOptions;
import dev.headroom.proxy.tls.TlsMaterial.Check;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** TLS for both sides, from the files as they were at one reload. Thread-safe. */
public final class TlsContexts {
    private static final Logger LOG = LoggerFactory.getLogger(TlsContexts.class);
    private static final long DATES_INTERVAL = TimeUnit.MINUTES.toNanos(1);

    private static final String SERVER_SIDE = "server_tls";

    static final Set<String> TLS13_CIPHERS =
            Set.of("TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256");

    public final FileStamps files = new FileStamps();

    private final @Nullable TlsContext forClients;
    private final @Nullable TlsContext forHttp;
    private final Map<TlsOptions, TlsContext> forServers = new ConcurrentHashMap<>();
    private final Set<String> logged = ConcurrentHashMap.newKeySet();
    private volatile long datesCheckedAt = System.nanoTime();

    /**
     * Reads and checks the files. With nothing to check, as by default, the library is left for the first server that
     * turns out to speak TLS.
     *
     * @throws IllegalArgumentException naming what is wrong
     */
    public TlsContexts(ProxyConfig config) {
        TlsOptions clients = config.clientTls();
        TlsOptions servers = config.serverTls();
        TlsOptions http = config.http().tls();
        String side = "client_tls";
        try {
            forClients = clients.mode() == SslMode.DISABLE ? null : new TlsContext(material(clients, side));
            side = "http.tls";
            forHttp = http.mode() == SslMode.DISABLE ? null : new TlsContext(material(http, side));
            side = SERVER_SIDE;
            if (servers.mode() != SslMode.DISABLE) {
                TlsMaterial material = material(servers, side);
                if (servers.mode().atLeast(SslMode.REQUIRE)
                        || material.certificate() != null
                        || material.ciphers() != null
                        || !material.curves().isEmpty()) {
                    forServers.put(servers, new TlsContext(material));
                }
            }
        } catch (SSLException e) {
            throw new IllegalArgumentException(side + ": " + e.getMessage(), e);
        }
    }

    /** Says which certificates have expired, or are not valid yet. */
    public List<String> dateWarnings() {
        return contexts()
                .flatMap(context -> context.validity.warnings(Instant.now()).stream())
                .distinct()
                .toList();
    }

    /** When the certificates in use run out, by the setting that names them. Of several, the first to do so counts. */
    public Map<String, Instant> expiries() {
        Map<String, Instant> expiries = new TreeMap<>();
        contexts()
                .forEach(context -> context.validity
                        .expiries()
                        .forEach((setting, at) ->
                                expiries.merge(setting, at, BinaryOperator.minBy(Comparator.naturalOrder()))));
        return expiries;
    }

    private Stream<TlsContext> contexts() {
        return Stream.concat(Stream.of(forClients, forHttp).filter(Objects::nonNull), forServers.values().stream());
    }

    /** Logs each of the {@link #dateWarnings} once. */
    public void warnOfDates() {
        dateWarnings().stream().filter(logged::add).forEach(LOG::warn);
    }

    /** A certificate can expire while it is in use. */
    public void warnOfDatesIfDue(long now) {
        if (now - datesCheckedAt >= DATES_INTERVAL) {
            datesCheckedAt = now;
            warnOfDates();
        }
    }

    /** Null if clients get no TLS. */
    public @Nullable TlsContext forClients() {
        return forClients;
    }

    /** Null if the HTTP server has no TLS. */
    public @Nullable TlsContext forHttp() {
        return forHttp;
    }

    /** May read files and load the library, so it does not belong on an event loop. */
    public synchronized TlsContext forServer(TlsOptions options) throws SSLException {
        TlsContext context = forServers.get(options);
        if (context == null) {
            context = new TlsContext(material(options, SERVER_SIDE));
            forServers.put(options, context);
        }
        return context;
    }

    private TlsMaterial material(TlsOptions options, String side) throws SSLException {
        boolean accepting = !side.equals(SERVER_SIDE);
        if (!options.tls13Ciphers().isEmpty()
                && options.protocols().contains("TLSv1.3")
                && !options.tls13Ciphers().containsAll(TLS13_CIPHERS)) {
            throw new SSLException("failed to set the TLSv1.3 cipher suites: BoringSSL always allows AES-128-GCM,"
                    + " AES-256-GCM and ChaCha20, so tls13_ciphers must name all three or be empty");
        }
        if (accepting && options.certFile() == null) {
            throw new SSLException("sslmode needs a cert_file and a key_file");
        }
        Check check = check(options, accepting);
        // Anybody can get a certificate from a public authority, if only for a name of their own.
        if (check == Check.CHAIN && options.caFile() == null) {
            throw new SSLException("this sslmode needs a ca_file");
        }
        return new TlsMaterial(
                side,
                accepting,
                check,
                read(options.certFile()),
                read(options.keyFile()),
                check == Check.NOTHING ? null : read(options.caFile()),
                Set.copyOf(options.protocols()),
                options.ciphers(),
                options.curve() == null ? List.of() : List.of(options.curve().split("[:,]", -1)));
    }

    private static Check check(TlsOptions options, boolean accepting) {
        if (options.mode().atLeast(SslMode.VERIFY_CA)) {
            return accepting || options.mode() == SslMode.VERIFY_CA ? Check.CHAIN : Check.CHAIN_AND_NAME;
        }
        return accepting && options.caFile() != null ? Check.IF_SHOWN : Check.NOTHING;
    }

    private @Nullable Pem read(@Nullable Path file) throws SSLException {
        return file == null ? null : Pem.read(files.note(file));
    }
}
