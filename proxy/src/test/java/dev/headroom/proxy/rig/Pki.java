package dev.headroom.proxy.rig;

import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.function.UnaryOperator;
import javax.net.ssl.SSLContext;

/** Certificates, made afresh for each run. */
public final class Pki {
    public static final X509Bundle AUTHORITY = authority("Test authority");
    public static final X509Bundle OTHER_AUTHORITY = authority("Other authority");
    public static final X509Bundle LOOPBACK = loopback(AUTHORITY);

    private Pki() {}

    private static CertificateBuilder named(String commonName) {
        return new CertificateBuilder()
                .subject("CN=" + commonName)
                .notBefore(Instant.now().minus(Duration.ofDays(2)))
                .notAfter(Instant.now().plus(Duration.ofDays(2)));
    }

    private static X509Bundle authority(String name) {
        try {
            return named(name).setIsCertificateAuthority(true).buildSelfSigned();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    public static X509Bundle loopback(X509Bundle issuer) {
        return issue(issuer, "server", builder -> builder.addSanIpAddress("127.0.0.1"));
    }

    public static X509Bundle issue(X509Bundle issuer, String commonName) {
        return issue(issuer, commonName, builder -> builder);
    }

    public static X509Bundle issue(X509Bundle issuer, String commonName, UnaryOperator<CertificateBuilder> more) {
        try {
            return more.apply(named(commonName)).buildIssuedBy(issuer);
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    /** Writes NAME.crt and NAME.key, and returns the first. */
    public static Path write(Path directory, String name, X509Bundle bundle) throws IOException {
        Files.writeString(directory.resolve(name + ".key"), bundle.getPrivateKeyPEM());
        return Files.writeString(directory.resolve(name + ".crt"), bundle.getCertificatePathPEM());
    }

    /** Trusts one authority, and shows a certificate unless that is null. */
    public static SSLContext context(X509Bundle trusted, X509Bundle own) throws Exception {
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(
                own == null ? null : own.toKeyManagerFactory().getKeyManagers(),
                trusted.toTrustManagerFactory().getTrustManagers(),
                null);
        return context;
    }
}
