package dev.headroom.jdbc;

import java.sql.SQLException;
import java.util.Optional;

/**
 * Says where a tenant's data is. It is asked each time that the tenant is loaded, on the thread that wants the first
 * connection, while any others that want one wait.
 */
@FunctionalInterface
public interface TenantResolver {
    /** Empty if there is no such tenant, which becomes an {@link UnknownTenantException}. */
    Optional<TenantDatabase> resolve(String tenant) throws SQLException;
}
