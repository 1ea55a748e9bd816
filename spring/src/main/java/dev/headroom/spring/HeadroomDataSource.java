package dev.headroom.spring;

import dev.headroom.core.admission.Lane;
import dev.headroom.core.settings.DatabaseUrl;
import dev.headroom.core.settings.DriverUrl;
import dev.headroom.core.settings.JdbcSettings;
import dev.headroom.jdbc.Credentials;
import dev.headroom.jdbc.Headroom;
import dev.headroom.jdbc.Tenant;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.postgresql.Driver;
import org.springframework.jdbc.datasource.AbstractDataSource;

/** Borrows from the {@link CurrentTenant}'s pool, in the lane of the current transaction. */
public final class HeadroomDataSource extends AbstractDataSource {
    private final Headroom pools;
    private final Credentials.Source login;

    HeadroomDataSource(Headroom pools, Credentials.Source login) {
        this.pools = pools;
        this.login = login;
    }

    @Override
    public Connection getConnection() throws SQLException {
        return lane().getConnection();
    }

    @Override
    public Connection getConnection(String user, String password) throws SQLException {
        return lane().getConnection(user, password);
    }

    private DataSource lane() throws SQLException {
        if (CurrentTenant.isStray()) {
            throw new SQLNonTransientException(
                    "the thread \"" + Thread.currentThread().getName()
                            + "\" has no tenant, and may be doing a tenant's work."
                            + " Wrap its task in CurrentTenant.carry, or use CurrentTenant.enter, with null for the default tenant.",
                    "55000");
        }
        String name = CurrentTenant.nameOrNull();
        Tenant tenant = name == null ? pools.defaultTenant() : pools.tenant(name);
        return TransactionLanes.current() == Lane.READ ? tenant.reads() : tenant.writes();
    }

    /** The default tenant's. Boot finds this and the next three by name, when Flyway or Liquibase has a login of its own. */
    public String getUrl() {
        DriverUrl url = pools.settings().get(JdbcSettings.URL);
        DatabaseUrl parsed = url.parsed();
        return parsed == null
                ? url.text()
                : parsed.withLogin(null, null).toString().replaceFirst("^postgres:", "jdbc:postgresql:");
    }

    public @Nullable String getUsername() throws IOException, SQLException {
        return login.current().user();
    }

    public @Nullable String getPassword() throws IOException, SQLException {
        return login.current().password();
    }

    public String getDriverClassName() {
        return Driver.class.getName();
    }
}
