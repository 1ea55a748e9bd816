package dev.headroom.proxy.config;

import dev.headroom.core.replicas.Replica;
import org.jspecify.annotations.Nullable;

/**
 * Names a pool.
 *
 * @param database the name that clients ask for
 * @param role set when each role has a pool of its own, as under a pgbouncer.ini
 * @param replica set for a pool that takes some of the tenant's reads there
 */
public record TenantId(
        String database, @Nullable String role, @Nullable Replica replica) {
    public TenantId(String database, @Nullable String role) {
        this(database, role, null);
    }

    /** The same tenant's pool on a replica, or with null on the primary. */
    public TenantId on(@Nullable Replica server) {
        return new TenantId(database, role, server);
    }

    @Override
    public String toString() {
        return database + (role == null ? "" : "/" + role) + (replica == null ? "" : "@" + replica);
    }
}
