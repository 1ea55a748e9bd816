package dev.headroom.proxy.config;

import org.jspecify.annotations.Nullable;

/**
 * Names a pool.
 *
 * @param database the name that clients ask for
 * @param role set when each role has a pool of its own, as under a pgbouncer.ini
 */
public record TenantId(String database, @Nullable String role) {
    @Override
    public String toString() {
        return role == null ? database : database + "/" + role;
    }
}
