package dev.headroom.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.headroom.core.settings.DriverUrl;
import dev.headroom.jdbc.internal.session.Address;
import java.util.Map;
import org.junit.jupiter.api.Test;

class AddressTest {
    @Test
    void libpqsWordsBecomeTheDrivers() {
        Address address = address("postgres://ann@one:7,two:7/shop?sslrootcert=system&application_name=web");

        assertThat(address.serverUrl()).isEqualTo("jdbc:postgresql://one:7,two:7/");
        assertThat(address.properties())
                .containsEntry("ApplicationName", "web")
                .containsEntry("sslmode", "verify-full")
                .containsEntry("sslfactory", "org.postgresql.ssl.DefaultJavaSSLFactory")
                .doesNotContainKey("sslrootcert");
    }

    @Test
    void theAuthoritiesThatAUrlNamesAreNeverIgnored() {
        assertThat(address("postgres://one/shop?sslmode=require&sslrootcert=ca.crt")
                        .properties())
                .containsEntry("sslmode", "verify-ca");
        assertThat(address("jdbc:postgresql://one/shop?sslrootcert=system").properties())
                .containsEntry("sslmode", "verify-full")
                .doesNotContainKey("sslrootcert");
        assertThatThrownBy(() -> address("postgres://one/shop?sslmode=prefer&sslrootcert=system"))
                .hasMessageContaining("needs sslmode=verify-full");
        assertThatThrownBy(() -> address("postgres://one/shop?sslrootcert=system&sslcert=ann.crt"))
                .hasMessageContaining("cannot show sslcert");
    }

    @Test
    void oneRolesPasswordIsNeverSentForAnother() {
        Address address = address("postgres://ann:secret@one/shop");

        assertThat(address.withLogin("ann", null).properties()).containsEntry("password", "secret");
        assertThat(address.withLogin("bob", null).properties()).doesNotContainKey("password");
    }

    private static Address address(String url) {
        return Address.of(DriverUrl.of(url), Map.of()).orElseThrow();
    }
}
