package dev.headroom.spring;

import dev.headroom.core.settings.DatabaseUrl;
import dev.headroom.core.settings.DriverUrl;
import dev.headroom.core.settings.JdbcSettings;
import dev.headroom.jdbc.Credentials;
import java.util.Objects;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import org.postgresql.Driver;

/** The default tenant's login. As under HikariCP, what the URL says beats the user and password beside it. */
final class DefaultTenantLogin implements Credentials.Source {
    private final Credentials written;

    DefaultTenantLogin(HeadroomProperties properties) {
        Credentials inUrl = inUrl(properties.settings().get(JdbcSettings.URL));
        BootLogin login = properties.login();
        written = new Credentials(either(inUrl.user(), login.user()), either(inUrl.password(), login.password()));
    }

    @Override
    public Credentials current() {
        return written;
    }

    private static Credentials inUrl(DriverUrl url) {
        DatabaseUrl parsed = url.parsed();
        if (parsed != null) {
            return new Credentials(parsed.user(), parsed.password());
        }
        // With these as its defaults, the driver looks in no password file.
        Properties unset = new Properties();
        unset.setProperty("user", "");
        unset.setProperty("password", "");
        Properties read = Objects.requireNonNullElse(Driver.parseURL(url.text(), unset), unset);
        return new Credentials(read.getProperty("user"), read.getProperty("password"));
    }

    private static @Nullable String either(@Nullable String first, @Nullable String second) {
        return first == null || first.isEmpty() ? second : first;
    }
}
