package dev.headroom.jdbc.schedule;

import java.sql.SQLException;
import java.util.Collection;
import java.util.concurrent.CompletionStage;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** What the schedule needs of the pools. */
public interface Waker {
    /**
     * Loads a tenant for due work. It may block to find the tenant, but not to wait for a place.
     *
     * @param tenant null for the default tenant
     * @return the tenant's whole pool, once it is loaded
     */
    CompletionStage<DataSource> wake(@Nullable String tenant) throws SQLException;

    /** The named tenants that are loaded now, and so need no place. */
    Collection<String> loaded();
}
