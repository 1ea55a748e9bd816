package dev.headroom.proxy.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.settings.SettingsException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigurationTest {
    private static final String URL = "postgres://app:hunter2@db:5433/shop?application_name=web";

    @TempDir
    Path directory;

    private static Configuration fromUrl(String... overrides) {
        return Configuration.load(null, Map.of("DATABASE_URL", URL), List.of(overrides));
    }

    private static Route route(ProxyConfig config, String database, String user) {
        return config.directory().route(database, config.directory().user(user));
    }

    @Test
    void sessionModeHasNoWriteReserve() {
        Route route = route(fromUrl("proxy.pool_mode=session").proxy(), "shop", "app");

        assertThat(route.limits().writeReservePercent()).isZero();
    }

    @Test
    void trustAcceptsAnyNameAndKeepsTheSecretsItKnows() {
        Directory users = fromUrl("proxy.auth_type=trust").proxy().directory();

        assertThat(users.user("stranger")).isEqualTo(new User("stranger", null, null));
        assertThat(users.user("app").secret()).isEqualTo("hunter2");
    }

    @Test
    void usersComeFromTheAuthFileTheUrlAndTheirTables() throws IOException {
        Files.writeString(directory.resolve("users.txt"), "\"app\" \"old\"\n\"report\" \"r\"\n\"job\" \"old\"\n");
        Path file = Files.writeString(directory.resolve("headroom.toml"), """
                database.url = "%s"
                proxy.auth_file = "users.txt"
                users.report.lane = "read"
                users.job.password = "new"
                users.idle.lane = "write"
                """.formatted(URL));

        Configuration configuration = Configuration.load(file, Map.of(), List.of());

        Directory users = configuration.proxy().directory();
        assertThat(users.user("app")).isEqualTo(new User("app", "hunter2", null));
        assertThat(users.user("report")).isEqualTo(new User("report", "r", Lane.READ));
        assertThat(users.user("job")).isEqualTo(new User("job", "new", null));
        assertThat(users.user("idle")).isNull();
        assertThat(configuration.notices())
                .containsExactly(file + ":5: user \"idle\" cannot log in: it has no password.");
    }

    @ParameterizedTest
    @CsvSource({
        "postgres://app@db/shop",
        "postgres://db/shop",
        "postgres://app:md50123456789abcdef0123456789abcdef@db/shop"
    })
    void startUpFailsIfNobodyHasAUsablePassword(String url) {
        assertThatThrownBy(() -> fromUrl("database.url=" + url))
                .isInstanceOf(SettingsException.class)
                .hasMessageContainingAll("Nobody could log in", "[users.NAME]", "proxy.auth_type=trust");
    }

    @Test
    void databaseUrlIsReadOnlyWhenThereIsNoFile() throws IOException {
        Path file = Files.writeString(directory.resolve("headroom.toml"), "");

        assertThatThrownBy(() -> Configuration.load(file, Map.of("DATABASE_URL", URL), List.of()))
                .hasMessageContainingAll("database.url is not set", "HEADROOM_DATABASE_URL");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0                           | ["127.0.0.1:0"]
            [::1]:7000, 127.0.0.1:7001  | ["[::1]:7000", "127.0.0.1:7001"]
            127.0.0.1:1, *:1, [::]:1, 2 | ["0.0.0.0:1", "127.0.0.1:2"]
            """)
    void listensOnEachAddressOnce(String written, String effective) {
        assertThat(fromUrl("proxy.listen=" + written).effective())
                .anyMatch(line ->
                        line.key().equals("proxy.listen") && line.value().equals(effective));
    }

    @ParameterizedTest
    @CsvSource({"''", "127.0.0.1", "127.0.0.1:65536", "::1:6432", "':6432'"})
    void refusesAnAddressThatIsNotHostAndPort(String written) {
        assertThatThrownBy(() -> fromUrl("proxy.listen=" + written))
                .hasMessageContainingAll("--set: proxy.listen = \"" + written + "\"", "HOST:PORT");
    }

    @Test
    void nothingThatCanBePrintedHoldsASecret() {
        Configuration configuration = fromUrl("users.bob.password=hunter2");

        assertThat(configuration.effective() + " " + configuration.proxy()).doesNotContain("hunter2");
    }
}
