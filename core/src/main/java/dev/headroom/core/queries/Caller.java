package dev.headroom.core.queries;

import org.jspecify.annotations.Nullable;

/** Whose statements they are. */
public final class Caller {
    /** The tenant's name. */
    public final String database;

    /** The tenant's role, where each role has a pool of its own. */
    public final @Nullable String role;

    /** Whom the client logged in as. */
    public final String user;

    public final String application;

    /** Of all that the statistics tell apart. */
    final long hash;

    public Caller(String database, @Nullable String role, String user, String application) {
        this.database = database;
        this.role = role;
        this.user = user;
        this.application = application;
        hash = Hashes.mix(Hashes.mix(Hashes.mix(Hashes.SEED, database), role == null ? "" : role), application);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Caller caller && hash == caller.hash && user.equals(caller.user);
    }

    @Override
    public int hashCode() {
        return Long.hashCode(hash) ^ user.hashCode();
    }
}
