package dev.headroom.proxy.tls;

import org.jspecify.annotations.Nullable;

/**
 * What a handshake has established.
 *
 * @param description protocol and cipher, such as "TLSv1.3/TLS_AES_128_GCM_SHA256"
 * @param namesProtocol whether both sides named PostgreSQL's protocol by ALPN
 * @param commonName of the other side's certificate, if that was verified
 * @param endPoint the hash of the accepting side's certificate, to which SCRAM can bind
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record TlsPeer(
        String description, boolean namesProtocol, @Nullable String commonName, byte @Nullable [] endPoint) {}
