package dev.headroom.proxy.tls;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One side's TLS settings, with the contents of their files.
 *
 * @param side how the names of its settings begin
 * @param accepting whether this side is the one that is connected to
 * @param authorities null for the ones that the Java runtime trusts
 * @param protocols of TLSv1, TLSv1.1, TLSv1.2 and TLSv1.3
 * @param ciphers in OpenSSL's syntax, for TLS 1.2 and earlier
 * @param curves empty for the usual ones
 */
record TlsMaterial(
        String side,
        boolean accepting,
        Check check,
        @Nullable Pem certificate,
        @Nullable Pem key,
        @Nullable Pem authorities,
        Set<String> protocols,
        @Nullable String ciphers,
        List<String> curves) {

    /** What is asked of the other side's certificate. */
    enum Check {
        NOTHING,
        /** A client needs none, and one that is not valid counts as none. */
        IF_SHOWN,
        CHAIN,
        CHAIN_AND_NAME
    }
}
