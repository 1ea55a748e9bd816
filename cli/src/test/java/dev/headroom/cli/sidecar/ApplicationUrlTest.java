package dev.headroom.cli.sidecar;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.headroom.core.failover.Wanted;
import dev.headroom.core.settings.DatabaseUrl;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ApplicationUrlTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            postgres://a:p%40@db:1/s | postgres://a:p%40@db:1/s | postgres://a:p%40@PROXY/s
            postgres://a:p@q@[::1]/s | postgres://a:p@q@[::1]/s | postgres://a:p@q@PROXY/s
            postgis://a:p@db/s?pool=5&options=-c%20x%3D1 | postgres://a:p@db/s | postgis://a:p@PROXY/s?pool=5&options=-c%20x%3D1
            postgresql+psycopg://a:p@/s?host=/run&port=1 | postgres://a:p@/s?host=/run&port=1 | postgresql+psycopg://a:p@PROXY/s
            postgres://a:p@db/s?sslmode=verify-full&sslrootcert=c | postgres://a:p@db/s?sslmode=verify-full&sslrootcert=c | postgres://a:p@PROXY/s?sslmode=disable
            jdbc:postgresql://db/s?user=a&password=p&ssl=true&currentSchema=x | jdbc:postgresql://db/s?user=a&password=p&ssl=true | jdbc:postgresql://PROXY/s?user=a&password=p&currentSchema=x
            """)
    void theWayToTheServerGoesToTheProxyAndTheRestStays(String written, String forProxy, String forCommand) {
        var url = new ApplicationUrl("URL", Map.of("URL", written));

        assertThat(url.forProxy()).isEqualTo(forProxy);
        assertThat(url.forCommand("PROXY", List.of())).isEqualTo(forCommand);
    }

    @Test
    void libpqsVariablesFillTheGaps() {
        var url = new ApplicationUrl(
                "URL", Map.of("URL", "postgres://db/s", "PGSSLMODE", "require", "PGUSER", "a", "PGPASSWORD", "p &"));

        assertThat(url.forProxy()).isEqualTo("postgres://db/s?sslmode=require&user=a&password=p%20%26");
        assertThat(url.forCommand("PROXY", List.of())).isEqualTo("postgres://PROXY/s?sslmode=disable");
    }

    @Test
    void libpqsVariablesChooseAmongTheHosts() {
        var url = new ApplicationUrl(
                "URL",
                Map.of(
                        "URL",
                        "postgres://a:p@x,y/s",
                        "PGTARGETSESSIONATTRS",
                        "standby",
                        "PGLOADBALANCEHOSTS",
                        "random"));

        assertThat(DatabaseUrl.TYPE.parse(url.forProxy()).servers())
                .extracting("wanted", "spread")
                .containsExactly(Wanted.STANDBY, true);
    }

    @Test
    void withoutAPasswordThePortGetsOneThatOnlyTheCommandKnows() {
        var url = new ApplicationUrl("URL", Map.of("URL", "postgres://a@db/s"));

        assertThat(url.forProxy()).matches("postgres://a@db/s\\?password=.{36}");
        assertThat(url.forCommand("db", List.of())).isEqualTo(url.forProxy());
    }

    @Test
    void anErrorNamesTheVariableAndNotItsValue() {
        assertThatThrownBy(() -> new ApplicationUrl("URL", Map.of())).hasMessageStartingWith("URL is not set");
        assertThatThrownBy(() -> new ApplicationUrl("URL", Map.of("URL", "password=hunter2")))
                .hasMessageStartingWith("URL is not a URL")
                .hasMessageNotContaining("hunter2");
    }
}
