package dev.headroom.jdbc.internal.pool;

/** Names a pool. A tenant that is called "platform" is not the platform pool. */
public record PoolName(Kind kind, String name) {
    public enum Kind {
        DEFAULT,
        NAMED,
        PLATFORM
    }

    /** Whether it is outside the residency limit. */
    boolean isExempt() {
        return kind != Kind.NAMED;
    }

    @Override
    public String toString() {
        return name;
    }
}
