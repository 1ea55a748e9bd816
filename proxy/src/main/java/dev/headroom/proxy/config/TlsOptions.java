package dev.headroom.proxy.config;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * TLS towards clients, or towards PostgreSQL. It names files and does not hold their contents.
 *
 * @param protocols by Java's names, such as TLSv1.3, oldest first
 * @param ciphers for TLS 1.2 and older, in OpenSSL's syntax; null for the library's own choice
 * @param tls13Ciphers empty for the library's own choice
 * @param curve for key exchange, by OpenSSL's name; null for the library's own choice
 * @param channelBinding only towards PostgreSQL
 */
public record TlsOptions(
        SslMode mode,
        @Nullable Path keyFile,
        @Nullable Path certFile,
        @Nullable Path caFile,
        List<String> protocols,
        @Nullable String ciphers,
        List<String> tls13Ciphers,
        @Nullable String curve,
        ChannelBinding channelBinding) {}
