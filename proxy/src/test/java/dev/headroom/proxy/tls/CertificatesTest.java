package dev.headroom.proxy.tls;

import static org.assertj.core.api.Assertions.assertThat;

import dev.headroom.proxy.rig.Pki;
import java.security.cert.X509Certificate;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CertificatesTest {
    @ParameterizedTest
    @CsvSource({
        "db.test, , , DB.test, true",
        "db.test, other.test, , db.test, false",
        "db.test, , 127.0.0.1, db.test, true",
        "*.db.test, , , a.db.test, true",
        "*.db.test, , , a.b.db.test, false",
        "*.db.test, , , db.test, false",
        "x, , ::1, 0:0:0:0:0:0:0:1, true",
        "127.0.0.1, db.test, , 127.0.0.1, true",
        "127.0.0.1, , 127.0.0.2, 127.0.0.1, false"
    })
    void aHostIsMatchedAsLibpqMatchesIt(String commonName, String dnsName, String address, String host, boolean matches)
            throws Exception {
        X509Certificate certificate = Pki.issue(Pki.AUTHORITY, commonName, builder -> {
                    if (dnsName != null) {
                        builder.addSanDnsName(dnsName);
                    }
                    return address == null ? builder : builder.addSanIpAddress(address);
                })
                .getCertificate();

        assertThat(Certificates.isFor(certificate, host)).isEqualTo(matches);
    }
}
