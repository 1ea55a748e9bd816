package dev.headroom.jdbc;

import dev.headroom.core.admission.PoolStats;
import java.util.Optional;

/** A name for one pool. It holds nothing: the first borrow loads the tenant, and so does the first after an unload. */
public interface Tenant {
    /** For the default tenant, the name of its database. */
    String name();

    /** Draws on the whole pool. Use it too for the reads that a write needs, and for background work. */
    LaneDataSource writes();

    /** Never holds the write reserve. Under {@code database.read_from_replicas} its pure reads may run on a replica. */
    LaneDataSource reads();

    /** Empty while the tenant is not loaded. */
    Optional<PoolStats> stats();

    /** Where new connections go. Empty while the tenant is not loaded. */
    Optional<TenantLocation> location();

    /** Closes idle connections now and borrowed ones on their return, so that later borrowers get new ones. */
    void retireConnections();
}
