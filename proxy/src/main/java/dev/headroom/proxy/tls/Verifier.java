package dev.headroom.proxy.tls;

import io.netty.internal.tcnative.CertificateVerifier;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/** Judges the other side's chain. BoringSSL calls it within a step of the handshake, on that step's thread. */
final class Verifier extends CertificateVerifier {
    private static final ThreadLocal<@Nullable String> OBJECTION = new ThreadLocal<>();

    private final @Nullable X509TrustManager trust;
    private final boolean ofClients;
    private final boolean lenient;

    /**
     * With nobody to trust, it accepts anything.
     *
     * @param lenient an objection does not end the handshake
     */
    Verifier(@Nullable X509TrustManager trust, boolean ofClients, boolean lenient) {
        this.lenient = lenient;
        this.trust = trust;
        this.ofClients = ofClients;
    }

    /** Why this thread's last step turned a chain down, if it did. */
    static @Nullable String takeObjection() {
        String objection = OBJECTION.get();
        OBJECTION.remove();
        return objection;
    }

    @Override
    public int verify(long ssl, byte[][] encoded, String keyExchange) {
        if (trust == null) {
            return X509_V_OK;
        }
        try {
            X509Certificate[] chain = new X509Certificate[encoded.length];
            for (int i = 0; i < chain.length; i++) {
                chain[i] = Certificates.parse(encoded[i]);
            }
            // Java does not look at the dates of a certificate that is itself among the trusted ones.
            chain[0].checkValidity();
            if (ofClients) {
                trust.checkClientTrusted(chain, "UNKNOWN");
            } else {
                trust.checkServerTrusted(chain, "UNKNOWN");
            }
            return X509_V_OK;
        } catch (CertificateException | RuntimeException e) {
            Throwable root = e;
            while (root.getCause() != null) {
                root = root.getCause();
            }
            OBJECTION.set(String.valueOf(root.getMessage()));
            return lenient ? X509_V_OK : X509_V_ERR_CERT_UNTRUSTED;
        }
    }
}
