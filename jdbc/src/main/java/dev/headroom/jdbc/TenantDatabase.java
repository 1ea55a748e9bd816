package dev.headroom.jdbc;

import dev.headroom.core.settings.DriverUrl;
import dev.headroom.core.settings.InvalidValue;
import dev.headroom.core.settings.Settings;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A {@link TenantResolver}'s answer. Start from {@link #named} or {@link #at}.
 *
 * @param url null for the default tenant's server
 * @param database null for the URL's
 * @param credentials null for the URL's or, on the default tenant's server, for that tenant's
 * @param maxConnections null for the size that the settings give to named tenants
 * @param overrides turns the common settings into this tenant's
 */
public record TenantDatabase(
        @Nullable DriverUrl url,
        @Nullable String database,
        Credentials.@Nullable Source credentials,
        @Nullable Integer maxConnections,
        UnaryOperator<Settings> overrides) {

    public TenantDatabase {
        if (url == null && database == null) {
            throw new IllegalArgumentException("a tenant needs a database or a URL");
        }
        if (maxConnections != null && maxConnections < 1) {
            throw new IllegalArgumentException("a tenant's pool needs at least 1 connection, not " + maxConnections);
        }
    }

    /** A database on the default tenant's server, reached through the pooler if one is set. */
    public static TenantDatabase named(String database) {
        return new TenantDatabase(null, database, null, null, UnaryOperator.identity());
    }

    /** A database anywhere, reached at this very URL. The default tenant's credentials are never sent there. */
    public static TenantDatabase at(String url) {
        try {
            return new TenantDatabase(DriverUrl.of(url), null, null, null, UnaryOperator.identity());
        } catch (InvalidValue e) {
            throw new IllegalArgumentException("a tenant's URL " + e.getMessage(), e);
        }
    }

    public TenantDatabase withCredentials(String user, String password) {
        return withCredentials(() -> new Credentials(user, password));
    }

    public TenantDatabase withCredentials(Credentials.Source source) {
        return new TenantDatabase(url, database, source, maxConnections, overrides);
    }

    public TenantDatabase withMaxConnections(int connections) {
        return new TenantDatabase(url, database, credentials, connections, overrides);
    }
}
