package dev.headroom.doctor.sample;

import org.jspecify.annotations.Nullable;

/** A pool's name. The role is null where roles share the pool. */
public record PoolId(String database, @Nullable String role) {
    @Override
    public String toString() {
        return role == null ? database : database + "/" + role;
    }
}
