package dev.headroom.jdbc;

import dev.headroom.core.replicas.Replica;
import org.jspecify.annotations.Nullable;

/** Names a pool. A tenant that is called "platform" is not the platform pool. One on a replica takes some of its tenant's reads. */
record PoolName(Kind kind, String name, @Nullable Replica replica) {
    static final PoolName PLATFORM = new PoolName(Kind.PLATFORM, "platform");

    enum Kind {
        DEFAULT,
        NAMED,
        PLATFORM
    }

    PoolName(Kind kind, String name) {
        this(kind, name, null);
    }

    /** The same tenant's pool on a replica, or with null on the primary. */
    PoolName on(@Nullable Replica server) {
        return new PoolName(kind, name, server);
    }

    /** Whether it is outside the residency limit. */
    boolean isExempt() {
        return kind != Kind.NAMED || replica != null;
    }

    @Override
    public String toString() {
        return replica == null ? name : name + "@" + replica;
    }
}
