package dev.headroom.proxy.tls;

import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** The dates of one side's certificates. One that is out of date is still used, since not every peer checks it. */
final class Validity {
    private final TlsMaterial material;
    private final List<X509Certificate> own;
    private final List<X509Certificate> authorities;

    Validity(TlsMaterial material) throws SSLException {
        this.material = material;
        own = material.certificate() == null
                ? List.of()
                : material.certificate().certificates();
        authorities = material.authorities() == null
                ? List.of()
                : material.authorities().certificates();
    }

    /** A bundle often has old authorities among the others, so it is amiss only if none is valid. */
    List<String> warnings(Instant now) {
        String side = material.side();
        List<String> warnings = new ArrayList<>();
        for (X509Certificate certificate : own) {
            String fault = fault(certificate, now);
            if (fault != null) {
                warnings.add("%s_cert_file %s: %s. %s will refuse to connect. Replace the file."
                        .formatted(
                                side,
                                material.certificate(),
                                fault,
                                material.accepting() ? "Clients that check it" : "A server that checks it"));
            }
        }
        if (!authorities.isEmpty() && authorities.stream().allMatch(authority -> fault(authority, now) != null)) {
            warnings.add("%s_ca_file %s has no valid authority: %s. Replace the file."
                    .formatted(side, material.authorities(), fault(authorities.get(0), now)));
        }
        return warnings;
    }

    /** A chain ends with the first of its certificates, and a bundle of authorities with the last. */
    Map<String, Instant> expiries() {
        Map<String, Instant> expiries = new HashMap<>();
        own.stream()
                .map(Validity::end)
                .min(Comparator.naturalOrder())
                .ifPresent(at -> expiries.put(material.side() + "_cert_file", at));
        authorities.stream()
                .map(Validity::end)
                .max(Comparator.naturalOrder())
                .ifPresent(at -> expiries.put(material.side() + "_ca_file", at));
        return expiries;
    }

    @SuppressWarnings("JavaUtilDate") // Certificates have no other kind.
    private static Instant end(X509Certificate certificate) {
        return certificate.getNotAfter().toInstant();
    }

    @SuppressWarnings("JavaUtilDate") // Certificates have no other kind.
    private static @Nullable String fault(X509Certificate certificate, Instant now) {
        Instant from = certificate.getNotBefore().toInstant();
        Instant until = end(certificate);
        if (!now.isBefore(from) && !now.isAfter(until)) {
            return null;
        }
        return "the certificate of " + certificate.getSubjectX500Principal()
                + (now.isBefore(from) ? " is not valid before " + from : " expired at " + until);
    }
}
